// Any bytes as a module: the loader, what runs before validation, and for a valid module the SPIR-V front end.
#include "base/unicode.h"
#include "oracles/oracle.h"
#include "spirv/grammar.h"
#include "spirv/source.h"
#include "spirv/tools.h"
#include "tests/readers/target.h"
#include "translator/options.h"

#include <assert.h>

static void touch(uint32_t *id, void *context) {
    *(uint32_t *)context += *id;
}

static void exercise(Arena *arena, SpirvModule *module) {
    Words words = spirv_write(arena, spirv_clone(arena, module));
    const SpirvModule *again = spirv_read(arena, words.items, words.count * sizeof *words.items, NULL);
    assert(again && again->instructions.count == module->instructions.count);
    uint32_t sum = 0;
    for (uint32_t i = 0; i < module->instructions.count; i++)
        spirv_visit_ids(module, module->instructions.items[i], touch, &sum);

    Error error;
    Options options = {0};
    if (options_from_module(module, &options, &error) && spirv_entry_point(module, NULL, &error) &&
        spirv_validate(module, NULL))
        oracle_sample(arena,
                      &(OracleRequest){module, .target = options_target(arena, &options),
                                       .solver_seconds = READER_SOLVER_SECONDS},
                      sum, &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Bytes bytes = {arena_string(&arena, (const char *)data, size), size}, text = bytes;
    // GLSL and HLSL are read by another program.
    bool is_source = unicode_decode(&arena, &text, NULL) && spirv_source_language(text.data, "input");
    Error error = {""};
    SpirvModule *module =
        is_source ? NULL : spirv_load_bytes(&arena, bytes, "input", &(LoadSettings){.unguarded = true}, &error);
    assert(is_source || module || *unicode_printable(&arena, error.message));
    if (module)
        exercise(&arena, module);
    arena_free(&arena);
    return 0;
}
