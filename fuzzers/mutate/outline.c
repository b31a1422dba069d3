// The operator that turns a span of code into a function of its own.
//
// What the span takes from outside becomes a parameter, or is made again in the callee. A callee may assume that its
// parameters overlap neither each other nor the variables that it names, so each variable reaches it in one way only.
#include "fuzzers/mutate/operators.h"

#include "fuzzers/mutate/span.h"
#include "spirv/grammar.h"

typedef struct {
    Mutation *mutation;
    Span span;
    bool passes_globals;
    uint32_t lone_pointer; // the only pointer that the span takes from outside, or 0
    uint32_t pointer_count;
    bool failed;
    Words outer; // ids of the caller
    Words inner; // what stands for each in the callee
    Words arguments;
    SpirvInstructions parameters;
    SpirvInstructions prelude; // the callee's first instructions
} Outline;

static bool is_inside(const Outline *outline, uint32_t id) {
    uint32_t position = analysis_facts(&outline->mutation->analysis, id)->position;
    return position >= outline->span.first && position < outline->span.end;
}

static void count_pointer(Outline *outline, uint32_t id) {
    if (!is_inside(outline, id) && spirv_pointer_type(outline->mutation->module, id) && id != outline->lone_pointer)
        outline->lone_pointer = outline->pointer_count++ ? 0 : id;
}

static uint32_t pass(Outline *outline, const SpirvInstruction *value) {
    SpirvModule *module = outline->mutation->module;
    SpirvInstruction *parameter = spirv_make(module, SpvOpFunctionParameter, value->type, NULL, 0);
    vector_push(module->arena, &outline->parameters, parameter);
    vector_push(module->arena, &outline->arguments, value->id);
    return parameter->id;
}

static void bring(uint32_t *id, void *context);

static uint32_t make_again(Outline *outline, const SpirvInstruction *value) {
    SpirvModule *module = outline->mutation->module;
    SpirvInstruction *copy = spirv_copy(module, value);
    spirv_visit_ids(module, copy, bring, outline);
    vector_push(module->arena, &outline->prelude, copy);
    return copy->id;
}

// Whether a pointer to global memory of this kind may be an argument. Only variable pointers allow most of them.
static bool may_pass(const Outline *outline, const SpirvInstruction *pointer) {
    Mutation *mutation = outline->mutation;
    bool variable_pointers = (mutation->allowed & FEATURE(VARIABLE_POINTER)) != 0;
    bool whole = pointer->opcode == SpvOpVariable;
    if (!outline->passes_globals || !analysis_facts(&mutation->analysis, pointer->id)->root ||
        (!whole && (pointer->id != outline->lone_pointer || !site_can_vary(mutation->module, pointer->id))))
        return false;
    switch (spirv_storage_class(mutation->module, pointer->id)) {
    case SpvStorageClassUniformConstant: return true;
    case SpvStorageClassPrivate: return whole;
    case SpvStorageClassWorkgroup: return whole || variable_pointers;
    case SpvStorageClassStorageBuffer: return !whole && variable_pointers;
    default: return false;
    }
}

static uint32_t bring_pointer(Outline *outline, const SpirvInstruction *pointer) {
    Mutation *mutation = outline->mutation;
    SpvStorageClass storage = spirv_storage_class(mutation->module, pointer->id);
    bool derived = family_of(pointer->opcode) == FAMILY_POINTER || pointer->opcode == SpvOpCopyObject;
    if (may_pass(outline, pointer) && mutation_percent(mutation, 70))
        return pass(outline, pointer);
    if (pointer->opcode == SpvOpVariable && storage != SpvStorageClassFunction)
        return pointer->id;
    if (storage == SpvStorageClassPhysicalStorageBuffer && (!derived || mutation_percent(mutation, 30)))
        return pass(outline, pointer);
    if (derived)
        return make_again(outline, pointer);
    outline->failed |= pointer->opcode != SpvOpVariable && pointer->opcode != SpvOpFunctionParameter;
    return pass(outline, pointer);
}

static uint32_t bring_value(Outline *outline, const SpirvInstruction *value) {
    Mutation *mutation = outline->mutation;
    if (spirv_pointer_type(mutation->module, value->id))
        return bring_pointer(outline, value);
    if (value->opcode == SpvOpConstantComposite && spirv_opcode_of(mutation->module, value->type) == SpvOpTypeArray &&
        mutation_is_copyable(mutation, value->type, 0) && !(mutation->analysis.features & FEATURE(GATHER)) &&
        mutation_percent(mutation, 50)) // its offsets are constants
        return pass(outline, value);
    if (value->opcode == SpvOpFunction ||
        analysis_facts(&mutation->analysis, value->id)->position < mutation->analysis.code_start)
        return value->id;
    if (analysis_is_own_index(&mutation->analysis, value->id))
        return make_again(outline, spirv_origin(mutation->module, value->id));
    if (mutation_is_copyable(mutation, value->type, 0))
        return pass(outline, value);
    const SpirvInstruction *type = spirv_definition(mutation->module, value->type);
    if (value->opcode == SpvOpLoad && type->opcode >= SpvOpTypeImage && type->opcode <= SpvOpTypeSampledImage)
        return make_again(outline, value);
    outline->failed = true;
    return value->id;
}

static void bring(uint32_t *id, void *context) {
    Outline *outline = context;
    SpirvModule *module = outline->mutation->module;
    if (is_inside(outline, *id))
        return;
    for (uint32_t i = 0; i < outline->outer.count; i++) {
        if (outline->outer.items[i] == *id) {
            *id = outline->inner.items[i];
            return;
        }
    }
    uint32_t inner = bring_value(outline, spirv_definition(module, *id));
    vector_push(module->arena, &outline->outer, *id);
    vector_push(module->arena, &outline->inner, inner);
    *id = inner;
}

// Shortens the span until at most one value, and no pointer, leaves it. Returns that value, or 0.
static uint32_t find_result(Mutation *mutation, Span *span) {
    uint32_t result = 0;
    for (uint32_t position = span->end; position-- > span->first;) {
        uint32_t id = analysis_at(&mutation->analysis, position)->id;
        if (!span_leaks(mutation, *span, position))
            continue;
        if (result || !mutation_is_copyable(mutation, spirv_type_of(mutation->module, id), 0)) {
            span->first = position + 1;
            break;
        }
        result = id;
    }
    return result;
}

// As glslang does: the caller copies the value into a variable, and passes that.
static void pass_by_variable(Outline *outline, Site *site, uint32_t number) {
    Mutation *mutation = outline->mutation;
    SpirvInstruction *load = outline->parameters.items[number];
    uint32_t variable = mutation_new_local(mutation, site->position, load->type, 0);
    SpirvInstruction *parameter = spirv_make(mutation->module, SpvOpFunctionParameter,
                                             spirv_definition(mutation->module, variable)->type, NULL, 0);
    site_store(site, variable, outline->arguments.items[number]);
    outline->arguments.items[number] = variable;
    outline->parameters.items[number] = parameter;
    load->opcode = SpvOpLoad;
    spirv_set_operands(mutation->module, load, SPIRV_WORDS(parameter->id));
    vector_insert(mutation->module->arena, &outline->prelude, 0, load);
}

static void settle_parameter(Outline *outline, Site *site, uint32_t number) {
    Mutation *mutation = outline->mutation;
    uint32_t argument = outline->arguments.items[number];
    const SpirvInstruction *pointer = spirv_pointer_type(mutation->module, argument);
    if (!pointer) {
        if (mutation_uses(mutation, FEATURE(LOCAL), 50) &&
            mutation_fits_variable(mutation, SpvStorageClassFunction, spirv_type_of(mutation->module, argument)))
            pass_by_variable(outline, site, number);
        return;
    }
    SpvStorageClass storage = OPERAND(pointer, storage_class);
    uint32_t parameter = outline->parameters.items[number]->id;
    const SpirvInstruction *held = spirv_definition(mutation->module, OPERAND(pointer, pointee));
    if (storage == SpvStorageClassPhysicalStorageBuffer)
        mutation_decorate(mutation, SPIRV_WORDS(parameter, SpvDecorationAliased));
    else if (held->opcode == SpvOpTypePointer && OPERAND(held, storage_class) == SpvStorageClassPhysicalStorageBuffer)
        mutation_decorate(mutation, SPIRV_WORDS(parameter, SpvDecorationAliasedPointer));
    if (storage == SpvStorageClassStorageBuffer ||
        (storage == SpvStorageClassWorkgroup && spirv_opcode_of(mutation->module, argument) != SpvOpVariable))
        mutation_require_variable_pointers(mutation);
}

static uint32_t add_function(Outline *outline, const SpirvInstructions *body, uint32_t type, uint32_t result) {
    SpirvModule *module = outline->mutation->module;
    Words signature = {0};
    vector_push(module->arena, &signature, type);
    for (uint32_t i = 0; i < outline->parameters.count; i++)
        vector_push(module->arena, &signature, outline->parameters.items[i]->type);
    uint32_t function_type = spirv_intern(module, SpvOpTypeFunction, 0, signature.items, signature.count);
    uint32_t function =
        spirv_append_new(module, SpvOpFunction, type, SPIRV_WORDS(SpvFunctionControlMaskNone, function_type));
    for (uint32_t i = 0; i < outline->parameters.count; i++)
        spirv_append(module, outline->parameters.items[i]);
    spirv_append(module, span_new_label(outline->mutation));
    for (uint32_t i = 0; i < outline->prelude.count; i++)
        spirv_append(module, outline->prelude.items[i]);
    for (uint32_t i = 0; i < body->count; i++)
        spirv_append(module, body->items[i]);
    spirv_append_new(module, result ? SpvOpReturnValue : SpvOpReturn, 0, &result, result != 0);
    spirv_append_new(module, SpvOpFunctionEnd, 0, NULL, 0);
    return function;
}

// Copies of the span's instructions, under the same ids, that use what the callee has.
static SpirvInstructions copy_body(Outline *outline) {
    Mutation *mutation = outline->mutation;
    SpirvModule *module = mutation->module;
    SpirvInstructions body = {0};
    for (uint32_t position = outline->span.first; position < outline->span.end; position++) {
        SpirvInstruction *original = analysis_at(&mutation->analysis, position);
        outline->passes_globals &= original->opcode != SpvOpFunctionCall;
        outline->failed |=
            mutation->analysis.points[position].fixed && !analysis_region(&mutation->analysis, position)->in_spin_loop;
        SPIRV_FOR_EACH_ID (id, module, original)
            count_pointer(outline, *id);
    }
    for (uint32_t position = outline->span.first; position < outline->span.end; position++) {
        SpirvInstruction *copy = arena_copy(module->arena, analysis_at(&mutation->analysis, position), sizeof *copy);
        spirv_set_operands(module, copy, copy->operands, copy->count);
        spirv_visit_ids(module, copy, bring, outline);
        vector_push(module->arena, &body, copy);
    }
    return body;
}

bool operator_outline(Mutation *mutation) {
    SpirvModule *module = mutation->module;
    Outline outline = {mutation};
    if (!span_pick(mutation, &outline.span))
        return false;
    uint32_t result = find_result(mutation, &outline.span);
    if (outline.span.first == outline.span.end || !mutation->analysis.points[outline.span.first].open)
        return false;
    Site site = site_at(mutation, outline.span.end);
    outline.passes_globals =
        (mutation->allowed & FEATURE(POINTER_PARAMETER)) && site_region(&site)->base == mutation->analysis.entry_block;
    SpirvInstructions body = copy_body(&outline);
    if (outline.failed)
        return false;
    for (uint32_t i = 0; i < outline.parameters.count; i++)
        settle_parameter(&outline, &site, i);
    uint32_t type = result ? spirv_definition(module, result)->type : spirv_intern(module, SpvOpTypeVoid, 0, NULL, 0);
    spirv_remove(module, spirv_position(module, analysis_at(&mutation->analysis, outline.span.first)), body.count);
    uint32_t function = add_function(&outline, &body, type, result);
    vector_insert(module->arena, &outline.arguments, 0, function);
    uint32_t call = site_emit(&site, SpvOpFunctionCall, type, outline.arguments.items, outline.arguments.count);
    if (result)
        span_replace_outside(mutation, outline.span, result, call);
    mutation->untidy = true;
    return true;
}
