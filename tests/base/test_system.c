// Files, child processes and text encodings.
#include "base/process.h"
#include "base/unicode.h"
#include "tests/unit.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static int open_arena(void **state) {
    static Arena arena;
    *state = &arena;
    return 0;
}

static int close_arena(void **state) {
    arena_free(*state);
    return 0;
}

static void files_are_written_listed_and_removed(void **state) {
    Arena *arena = *state;
    const char *folder = file_temporary_folder(arena, NULL);
    assert_true(file_make_folder(arena_format(arena, "%s/b/c/", folder), NULL));
    const char *deep = arena_format(arena, "%s/b/c/deep", folder), *top = arena_format(arena, "%s/a", folder);
    assert_true(file_write(deep, "one", 3, NULL) && file_write(top, "", 0, NULL));
    assert_true(file_write(arena_format(arena, "%s/.hidden", folder), "", 0, NULL));
    Strings paths = {0};
    assert_true(file_list(arena, folder, true, &paths, NULL));
    assert_int_equal(paths.count, 2);
    assert_string_equal(paths.items[0], top);
    assert_string_equal(paths.items[1], deep);

    Bytes bytes;
    Error error;
    assert_true(file_read(arena, deep, 3, &bytes, NULL));
    assert_string_equal(bytes.data, "one");
    assert_false(file_read(arena, deep, 2, &bytes, &error));
    assert_non_null(strstr(error.message, "limit of 2 bytes"));
    assert_false(file_read(arena, "/dev/zero", 100000, &bytes, NULL));
    assert_false(file_make_folder(arena_format(arena, "%s/under", top), &error));
    assert_non_null(strstr(error.message, "Not a directory"));
    assert_true(file_remove(folder, NULL));
    assert_false(file_exists(folder));
}

static void a_failed_write_keeps_the_old_content(void **state) {
    Arena *arena = *state;
    const char *folder = file_temporary_folder(arena, NULL), *path = arena_format(arena, "%s/kept", folder);
    assert_true(file_write(path, "old", 3, NULL));
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    bool written = file_write(path, "new and longer", 14, NULL);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(written);
    Bytes bytes;
    assert_true(file_read(arena, path, 100, &bytes, NULL));
    assert_string_equal(bytes.data, "old");
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(folder), 0); // no draft is left
}

static ProcessResult shell(Arena *arena, const char *script, Bytes input, double timeout) {
    ProcessRequest request = {(const char *[]){"sh", "-c", script, NULL}, (const char *[]){"HOME=elsewhere", NULL},
                              input, timeout};
    ProcessResult result;
    assert_true(process_run(arena, &request, &result, NULL));
    return result;
}

static void a_process_gives_its_streams_and_its_end(void **state) {
    Arena *arena = *state;
    Bytes large = {arena_alloc(arena, 1 << 20), 1 << 20};
    ProcessResult result = shell(arena, "cat; echo $HOME >&2; exit 3", large, 0);
    assert_int_equal(result.output.size, large.size);
    assert_string_equal(result.errors.data, "elsewhere\n");
    assert_int_equal(result.status, 3);
    assert_int_equal(shell(arena, "kill -TERM $$", (Bytes){0}, 0).signal, SIGTERM);
    assert_true(shell(arena, "sleep 600", (Bytes){0}, 0.05).timed_out);
    assert_false(shell(arena, "sleep 600 & true", (Bytes){0}, 300).timed_out);

    Error error;
    assert_false(process_run(arena, &(ProcessRequest){(const char *[]){"no-such-program", NULL}}, &result, &error));
    assert_string_equal(error.message, "cannot run no-such-program: No such file or directory");
}

static void quoted_words_come_back_unchanged(void **state) {
    Arena *arena = *state;
    static const char *const samples[] = {"plain", "", "two words", "it's", "$(date) `x` \\ \"*\"", "line\nend", "~"};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        const char *quoted = process_quote(arena, samples[i]);
        assert_string_equal(shell(arena, arena_format(arena, "printf %%s %s", quoted), (Bytes){0}, 0).output.data,
                            samples[i]);
        Strings words = {0};
        assert_true(process_split(arena, quoted, &words, NULL));
        assert_int_equal(words.count, 1);
        assert_string_equal(words.items[0], samples[i]);
    }
}

static void only_harmless_text_is_printable(void **state) {
    assert_string_equal(unicode_printable(*state, "größer\t最\n"), "größer\t最\n");
    assert_string_equal(unicode_printable(*state, "\x1b[0m\r\xc2\x9b\xe2\x80\xae"),
                        "\\x1b[0m\\x0d\\xc2\\x9b\\xe2\\x80\\xae");
    assert_string_equal(unicode_valid(*state, "\x1b\xc0\xaf\xed\xa0\x80\xe2"), "\x1b\\xc0\\xaf\\xed\\xa0\\x80\\xe2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_written_listed_and_removed),
        cmocka_unit_test(a_failed_write_keeps_the_old_content),
        cmocka_unit_test(a_process_gives_its_streams_and_its_end),
        cmocka_unit_test(quoted_words_come_back_unchanged),
        cmocka_unit_test(only_harmless_text_is_printable),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
