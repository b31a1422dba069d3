// Look-ups in the module, giving up, and the lines and scopes of the function being written.
#include "translator/reference/lowering.h"

#include "spirv/grammar.h"
#include "spirv/newer.h"

enum { NESTING_LIMIT = 400 };

static void note_decoration(Lowering *lowering, SpvDecoration decoration) {
    lowering->is_volatile |= decoration == SpvDecorationVolatile;
    lowering->is_coherent |= decoration == SpvDecorationCoherent;
}

static bool has_all_offsets(const Lowering *lowering, const SpirvInstruction *structure) {
    uint32_t offsets = 0;
    SPIRV_FOR_EACH (i, marking, &lowering->index.annotations[structure->id], SpvOpMemberDecorate)
        offsets += OPERAND(marking, decoration) == SpvDecorationOffset;
    return offsets && offsets >= structure->count;
}

// The masks of memory operands start at `first`. A copy may have a second, which is not told from the literals and ids
// before it: a needless qualifier does no harm.
static void note_memory_operands(Lowering *lowering, const SpirvInstruction *instruction, uint32_t first) {
    uint32_t end = instruction->opcode == SpvOpCopyMemory ? instruction->count : first + 1;
    for (uint32_t i = first; i < end && i < instruction->count; i++)
        lowering->is_volatile |= instruction->operands[i] & SpvMemoryAccessVolatileMask;
}

void lowering_index(Lowering *lowering) {
    const SpirvModule *module = lowering->module;
    lowering->index = spirv_index(lowering->arena, module);
    lowering->flow = spirv_functions(lowering->arena, module);
    lowering->entities = arena_array(lowering->arena, Entity, module->definitions.count);
    // Those flags may forbid either liberty, and to do without is always allowed.
    bool has_flags = interface_has_mode(lowering, SPIRV_MODE_FAST_MATH_DEFAULT, SPIRV_MODE_FAST_MATH_DEFAULT);
    lowering->never_contracts = has_flags || lowering->target->dispatch.never_contracts;
    lowering->keeps_nans = has_flags || interface_has_mode(lowering, SpvExecutionModeSignedZeroInfNanPreserve,
                                                           SpvExecutionModeSignedZeroInfNanPreserve);
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        SpirvInstruction *instruction = module->instructions.items[i];
        switch (instruction->opcode) {
        case SpvOpDecorationGroup: lowering_lack(lowering, instruction);
        case SpvOpDemoteToHelperInvocationEXT: lowering->demotes = true; break;
        case SpvOpImageWrite: lowering->writes_images = true; break;
        case SpvOpTypeArray: literal_fix(lowering, OPERAND(instruction, length)); break;
        case SpvOpTypeStruct:
            lowering->entities[instruction->id].is_laid_out = has_all_offsets(lowering, instruction);
            break;
        case SpvOpDecorate: note_decoration(lowering, OPERAND(instruction, decoration)); break;
        case SpvOpMemberDecorate: note_decoration(lowering, OPERAND(instruction, decoration)); break;
        // That model says so access by access.
        case SpvOpMemoryModel:
            if (OPERAND(instruction, memory_model) == SpvMemoryModelVulkan)
                lowering->is_volatile = lowering->is_coherent = true;
            break;
        case SpvOpLoad: note_memory_operands(lowering, instruction, 1); break;
        case SpvOpStore:
        case SpvOpCopyMemory: note_memory_operands(lowering, instruction, 2); break;
        default: break;
        }
    }
}

void lowering_decline(Lowering *lowering, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(lowering->arena, format, arguments);
    va_end(arguments);
    *lowering->translation = (Translation){.status = TRANSLATION_DECLINED, .message = message};
    longjmp(lowering->escape, 1);
}

void lowering_lack(Lowering *lowering, const SpirvInstruction *instruction) {
    lowering_decline(lowering, "the reference translator lacks %s", spirv_opcode_name(instruction->opcode));
}

void lowering_require(Lowering *lowering, uint32_t version, const char *feature) {
    if (lowering->version < version)
        lowering_decline(lowering, "Metal has no %s before MSL %u.%u", feature, version / 10000, version / 100 % 100);
}

void lowering_require_each(Lowering *lowering, uint32_t macos, uint32_t ios, const char *feature) {
    lowering_require(lowering, lowering->target->ios ? ios : macos, feature);
}

void lowering_declare(Lowering *lowering, const char *text) {
    for (uint32_t i = 0; i < lowering->helpers.count; i++)
        if (strcmp(lowering->helpers.items[i], text) == 0)
            return;
    vector_push(lowering->arena, &lowering->helpers, text);
    text_format(&lowering->declarations, "%s\n\n", text);
}

void lowering_descend(Lowering *lowering) {
    if (++lowering->nesting > NESTING_LIMIT)
        lowering_decline(lowering, "the reference translator nests at most %d deep", NESTING_LIMIT);
}

void lowering_ascend(Lowering *lowering) {
    lowering->nesting--;
}

const char *lowering_format(Lowering *lowering, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *string = arena_vformat(lowering->arena, format, arguments);
    va_end(arguments);
    return string;
}

const SpirvInstruction *lowering_definition(Lowering *lowering, uint32_t id) {
    const SpirvInstruction *definition = spirv_definition(lowering->module, id);
    if (!definition)
        lowering_decline(lowering, "the module uses an id that it does not define");
    return definition;
}

const uint32_t *lowering_decoration(const Lowering *lowering, uint32_t id, SpvDecoration decoration) {
    return spirv_index_decoration(&lowering->index, id, SPIRV_NO_MEMBER, decoration);
}

void list_append(Text *list, const char *item) {
    text_append(list, list->length ? ", " : "");
    text_append(list, item);
}

static void push_line(Lowering *lowering, const char *text, uint32_t declares) {
    Function *function = lowering->function;
    vector_push(lowering->arena, &function->lines,
                (Line){text, function->scopes.count, declares, lowering->instruction});
}

void line_add(Lowering *lowering, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    push_line(lowering, arena_vformat(lowering->arena, format, arguments), 0);
    va_end(arguments);
}

static void open_scope(Lowering *lowering) {
    vector_push(lowering->arena, &lowering->function->scopes, ++lowering->serial);
}

void line_open(Lowering *lowering, const char *head) {
    line_add(lowering, "%s {", head);
    open_scope(lowering);
}

void line_close(Lowering *lowering, const char *tail) {
    lowering->function->scopes.count--;
    line_add(lowering, "}%s", tail);
}

void line_else(Lowering *lowering) {
    line_close(lowering, " else {");
    open_scope(lowering);
}

static const char *name_temporary(Lowering *lowering) {
    const Words *scopes = &lowering->function->scopes;
    Entity *entity = &lowering->entities[lowering->instruction->id];
    entity->depth = scopes->count;
    entity->scope = scopes->count ? vector_last(scopes) : 0;
    entity->name = lowering_format(lowering, "_%u", lowering->instruction->id);
    return entity->name;
}

const char *line_declare(Lowering *lowering) {
    push_line(lowering, NULL, lowering->instruction->id);
    return name_temporary(lowering);
}

void line_define(Lowering *lowering, const char *expression) {
    uint32_t id = lowering->instruction->id;
    const char *name = lowering->entities[id].name;
    if (name)
        line_add(lowering, "%s = %s;", name, expression);
    else
        push_line(lowering, lowering_format(lowering, "%s = %s;", name_temporary(lowering), expression), id);
}

const char *line_temporary(Lowering *lowering, uint32_t id) {
    Function *function = lowering->function;
    Entity *entity = &lowering->entities[id];
    if (!entity->name)
        lowering_decline(lowering, "Metal gives no result for this %s",
                         spirv_opcode_name(lowering_definition(lowering, id)->opcode));
    bool visible = entity->depth == 0 || (entity->depth <= function->scopes.count &&
                                          function->scopes.items[entity->depth - 1] == entity->scope);
    if (!visible && !entity->hoisted) {
        entity->hoisted = true;
        vector_push(lowering->arena, &function->hoisted, id);
    }
    return entity->name;
}

// OpKill returns from the shader, so only a demoted invocation runs on after discard_fragment().
bool lowering_guards_writes(const Lowering *lowering) {
    return lowering->demotes && options_get(lowering->options, OPTION_CHECK_DISCARDED_STORES);
}

bool line_open_guard(Lowering *lowering) {
    if (!lowering_guards_writes(lowering))
        return false;
    line_open(lowering, lowering_format(lowering, "if (!%s)", extra_use(lowering, EXTRA_HELPER)));
    return true;
}
