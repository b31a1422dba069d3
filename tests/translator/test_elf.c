// Reading ELF files: this program's own, a damaged copy, and what is none.
#include "base/file.h"
#include "tests/unit.h"
#include "translator/elf.h"

#include <dlfcn.h>

static const char self[] = "/proc/self/exe";

static void a_function_is_found_in_its_section(void **state) {
    (void)state;
    Arena arena = {0};
    Dl_info place;
    assert_true(dladdr((void *)a_function_is_found_in_its_section, &place));
    uint64_t offset = (char *)a_function_is_found_in_its_section - (char *)place.dli_fbase;
    assert_string_equal(elf_function(&arena, self, offset + 1), __func__);
    ElfSection code = elf_section(self, ".text");
    assert_in_range(offset, code.address, code.address + code.size - 1);
    assert_int_equal(elf_section(self, ".tex").size, 0);
    arena_free(&arena);
}

static void what_cannot_be_read_holds_nothing(void **state) {
    (void)state;
    Arena arena = {0};
    Bytes program;
    assert_true(file_read(&arena, self, 1U << 30, &program, NULL));
    const char *folder = file_temporary_folder(&arena, NULL), *cut = arena_format(&arena, "%s/cut", folder);
    assert_true(file_write(cut, program.data, 4096, NULL));
    const char *const paths[] = {cut, folder, (SOURCE_DIR "/README.md"), "/dev/null", "/no/such/file"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_null(elf_function(&arena, paths[i], elf_section(self, ".text").address));
        assert_int_equal(elf_section(paths[i], ".text").size, 0);
        assert_false(elf_needs(&arena, paths[i]).sanitizers);
    }
    file_remove(folder, NULL);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_is_found_in_its_section),
        cmocka_unit_test(what_cannot_be_read_holds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
