// The reference translator as a back end. lowering.h describes how it works, and faults.c how it is made to go wrong.
#include "translator/reference/reference.h"

#include "spirv/grammar.h"
#include "translator/adapter.h"
#include "translator/reference/faults.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Translator translator;
    const Fault *fault;
    char name[96];
} Reference;

static void lower_module(Lowering *lowering, const char *entry) {
    Error error;
    fault_edit_module(lowering);
    lowering->entry = spirv_entry_point(lowering->module, entry, &error);
    if (!lowering->entry)
        lowering_decline(lowering, "%s", error.message);
    SpvExecutionModel model = OPERAND(lowering->entry, execution_model);
    if (model != SpvExecutionModelGLCompute && model != SpvExecutionModelFragment && model != SpvExecutionModelVertex)
        lowering_decline(lowering, "the reference translator lacks the %s stage",
                         spirv_enumerant_name("ExecutionModel", model));
    lowering->stage = model;
    option_check_all(lowering);
    lowering_index(lowering);
    image_find_depths(lowering);
    flow_function(lowering, OPERAND(lowering->entry, entry_point));
    type_finish(lowering);

    Text msl = {lowering->arena};
    text_append(&msl, "#include <metal_stdlib>\n\nusing namespace metal;\n\n");
    text_append(&msl, text_string(&lowering->declarations));
    text_append(&msl, text_string(&lowering->functions));
    lowering->translation->msl = fault_edit_declarations(lowering, text_string(&msl));
}

static void translate(Translator *self, Arena *arena, const SpirvModule *module, const char *entry,
                      const Options *options, Translation *translation) {
    translation_promise(translation);
    translation->target.has_row_alignment_constant = true;
    Lowering lowering = {.arena = arena,
                         .module = module,
                         .options = options,
                         .fault = ((Reference *)self)->fault,
                         .translation = translation,
                         .target = &translation->target,
                         .version = options_get(options, OPTION_VERSION),
                         .declarations = {arena},
                         .functions = {arena}};
    if (!setjmp(lowering.escape))
        lower_module(&lowering, entry);
}

static void close_reference(Translator *self) {
    free(self);
}

const ReferenceFault *reference_fault(uint32_t index) {
    const Fault *fault = fault_at(index);
    return fault ? &fault->description : NULL;
}

Translator *reference_open(const char *fault, Error *error) {
    uint32_t index = 0;
    while (fault && fault_at(index) && strcmp(fault_at(index)->description.name, fault) != 0)
        index++;
    if (fault && !fault_at(index)) {
        error_set(error, "the reference translator has no fault named '%s' (`mslfuzz --list-faults` lists them)",
                  fault);
        return NULL;
    }
    Reference *reference = calloc(1, sizeof *reference);
    if (!reference) {
        error_set(error, "out of memory");
        return NULL;
    }
    snprintf(reference->name, sizeof reference->name, "reference%s%s", fault ? ":" : "", fault ? fault : "");
    reference->translator = (Translator){reference->name, translate, close_reference};
    reference->fault = fault ? fault_at(index) : NULL;
    return &reference->translator;
}
