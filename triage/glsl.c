#include "triage/glsl.h"

#include "base/text.h"
#include "reduce/fault.h"
#include "reduce/variants.h"
#include "spirv/source.h"
#include "spirv/tools.h"
#include "worker/module_file.h"

typedef struct {
    Arena *arena;
    Examiner examiner;
    const OracleResult *fault;
    const char *stage;
    const char *options;
    bool has_compiled;
    Error obstacle; // the latest, which matters if nothing has compiled
} Search;

// The text as it will be stored, if that shows the fault.
static const char *try_source(Search *search, const char *source) {
    Arena *arena = search->arena;
    for (int optimized = 0; optimized < 2; optimized++) {
        const char *text = arena_format(arena, MODULE_FILE_COMMENT " %s%s\n%s", optimized ? "--optimize " : "",
                                        search->options, source);
        const SpirvModule *module = module_file_parse(arena, (Bytes){text, strlen(text)}, "-", NULL,
                                                      &(EntryChoice){.stage = search->stage}, &search->obstacle);
        if (!module || !spirv_validate(module, &search->obstacle))
            return NULL;
        search->has_compiled = true;
        OracleResult result = fault_judge(arena, search->examiner.worker, module, search->examiner.strict, EFFORT_FULL);
        if (fault_is_same(&result, search->fault))
            return text;
    }
    return NULL;
}

// Nested expressions read best. But the decompiler has faults of its own in where it prints a load, and leaves out a
// value that is not used; with a variable for each value it does neither.
static const char *try_module(Search *search, const SpirvModule *module) {
    const char *found = NULL, *tried = "";
    for (int temporaries = 0; module && !found && temporaries < 2; temporaries++) {
        const char *source = translator_decompile(search->arena, module, temporaries, &search->obstacle);
        if (source && strcmp(source, tried) != 0)
            found = try_source(search, tried = source);
    }
    return found;
}

void glsl_add(Arena *arena, json_t *record, Examiner examiner, const SpirvModule *repro, const OracleResult *fault) {
    const SpirvInstruction *entry = spirv_entry_point(repro, NULL, NULL);
    Search search = {arena, examiner, fault, spirv_stage_name(OPERAND(entry, execution_model)),
                     record_text(record, "options")};
    const char *text = try_module(&search, repro);
    // A compiler folds the constants that the reducer left.
    if (!text && search.has_compiled)
        text = try_module(&search, variant_with_unknown_operands(arena, repro));
    if (text) {
        record_set(arena, record, "glsl", text);
        record_set(arena, record, "glsl_file", arena_format(arena, "repro.%s", search.stage));
    } else {
        record_set(arena, record, "glsl_message",
                   search.has_compiled ? "the repro, decompiled and compiled again, does not show the fault"
                                       : search.obstacle.message);
    }
}

// Anyone may have edited the record, and a path is made of this.
const char *glsl_file(const json_t *record) {
    const char *name = record_text(record, "glsl_file");
    SpvExecutionModel model;
    return text_starts_with(name, "repro.") && spirv_stage_model(name + strlen("repro."), &model, NULL) ? name : NULL;
}
