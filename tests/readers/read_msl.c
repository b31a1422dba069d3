// Any text as the translation of a seed module, which the input names in its first line: "// NAME".
// The modules in ./modules, if there is such a folder, count as seeds.
#include "oracles/oracle.h"
#include "spirv/load.h"
#include "tests/readers/target.h"
#include "translator/options.h"

#include <assert.h>

static Arena lasting;
static Strings paths;
static Vector(const SpirvModule *) modules;

static const SpirvModule *named_module(const char *text) {
    if (paths.count == 0) {
        spirv_find_modules(&lasting, SOURCE_DIR "/corpus/seeds", &paths, NULL);
        if (file_is_folder("modules"))
            spirv_find_modules(&lasting, "modules", &paths, NULL);
        for (uint32_t i = 0; i < paths.count; i++)
            vector_push(&lasting, &modules, spirv_load(&lasting, paths.items[i], NULL, NULL));
    }
    assert(modules.count);
    for (uint32_t i = 0; i < paths.count; i++)
        if (memmem(text, strcspn(text, "\n"), strrchr(paths.items[i], '/') + 1,
                   strlen(strrchr(paths.items[i], '/') + 1)))
            return modules.items[i];
    return modules.items[0];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    const char *msl = arena_string(&arena, (const char *)data, size);
    Options options = {0};
    const SpirvModule *module = named_module(msl);
    options_set(&options, OPTION_VERSION, 30200);
    options_from_module(module, &options, NULL);
    OracleResult result = {0};
    oracle_judge(&arena,
                 &(OracleRequest){module, .target = options_target(&arena, &options), .msl = msl,
                                  .solver_seconds = READER_SOLVER_SECONDS},
                 &result);
    assert(!verdict_is_finding(result.verdict) || (result.kind && result.key.text && result.message));
    arena_free(&arena);
    return 0;
}
