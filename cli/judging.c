// Judging a file, as `check` and `confirm` do, and the lines that they print when there are many.
#include "cli/cli.h"

#include "base/clock.h"
#include "cli/pairing.h"

Strings cli_judged_paths(const Cli *cli) {
    Strings paths = cli_module_paths(cli);
    if (cli->metal && paths.count > 1 && !file_is_folder(cli->metal))
        cli_fail("--metal is the translation of one module, and %u were given; for several, give it a folder",
                 paths.count);
    pairing_warn(cli, paths);
    return paths;
}

static void refuse(Arena *arena, Loaded *loaded, const Error *error) {
    const char *named = arena_format(arena, "%s: ", loaded->file);
    size_t skip = strncmp(error->message, named, strlen(named)) == 0 ? strlen(named) : 0;
    loaded->refusal = arena_format(arena, "%s", error->message + skip);
    loaded->verdict = error->unsupported ? VERDICT_UNSUPPORTED : VERDICT_INVALID;
}

Loaded cli_load(const Cli *cli, Arena *arena, const char *path) {
    Error error;
    LoadSettings settings = cli->load;
    settings.worker_validates = true;
    EntryChoice choice = {cli->entry, cli->load.stage || !cli->metal ? cli->load.stage : pairing_dumped_stage(path)};
    Loaded loaded = {path, module_file_load(arena, path, &settings, &choice, &error)};
    if (loaded.module)
        loaded.entries = module_file_entry_points(arena, loaded.module, choice, &error);
    if (loaded.entries.count == 0)
        refuse(arena, &loaded, &error);
    if (cli->metal)
        pairing_load(cli, arena, &loaded);
    if (cli->metal && !loaded.refusal && loaded.entries.count > 1) {
        spirv_entry_point(loaded.module, choice.entry, &error);
        refuse(arena, &loaded, &error);
    }
    if (loaded.refusal)
        loaded.entries.count = 0;
    return loaded;
}

static int severity(Verdict verdict) {
    int status = verdict_exit_status(verdict);
    return status == EXIT_FINDING ? 4 : status == EXIT_USAGE ? 3 : status ? 2 : verdict == VERDICT_BOUNDED;
}

// Entry points of different stages may share a name.
static const SpirvModule *picking(Arena *arena, const SpirvModule *module, const char *name,
                                  const SpirvInstruction *entry) {
    return spirv_entry_point(module, name, NULL) ? module : spirv_isolate_entry_point(arena, module, entry);
}

Checked cli_judge(const Cli *cli, Arena *arena, Worker *worker, JudgeRequest request, const Loaded *loaded) {
    Checked checked = {loaded->file, loaded->module, .translator = cli->metal ? NULL : worker_translator_name(worker),
                       .metal = loaded->metal};
    request.msl = loaded->msl ? loaded->msl : request.msl;
    const char *failure = request.msl ? pairing_failure(arena, request.msl) : NULL;
    if (loaded->refusal || failure) {
        checked.judgement.result = loaded->refusal ? (OracleResult){loaded->verdict, .message = loaded->refusal}
                                                   : (OracleResult){VERDICT_DECLINED, .message = failure};
        return checked;
    }
    if (cli->metal && pairing_is_dumped(loaded->file))
        options_parse(&request.options, (const char *[]){"--preset", "moltenvk"}, 2, NULL);
    bool has_several = !spirv_entry_point(loaded->module, NULL, NULL);
    double start = clock_seconds();
    const SpirvInstruction *worst = NULL;
    for (uint32_t i = 0; i < loaded->entries.count; i++) {
        const SpirvInstruction *entry = loaded->entries.items[i];
        Arena scratch = {0};
        request.entry = has_several ? spirv_string(entry, 2) : NULL;
        request.module = picking(&scratch, loaded->module, request.entry, entry);
        request.validate &= i == 0;
        Judgement judgement;
        worker_judge(worker, arena, &request, &judgement);
        arena_free(&scratch);
        if (!worst || severity(judgement.result.verdict) > severity(checked.judgement.result.verdict)) {
            checked.judgement = judgement;
            checked.entry = request.entry;
            worst = entry;
        }
        if (judgement.result.verdict == VERDICT_INVALID)
            break;
    }
    checked.module = picking(arena, loaded->module, checked.entry, worst);
    checked.seconds = clock_seconds() - start;
    return checked;
}

void cli_print_counts(uint32_t modules, double seconds, const uint32_t counts[VERDICT_COUNT]) {
    cli_print("\n%u modules in %.1f s", modules, seconds);
    const char *separator = ": ";
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (counts[verdict]) {
            cli_print("%s%u %s", separator, counts[verdict], verdict_word(verdict));
            separator = ", ";
        }
    }
    cli_print("\n");
}
