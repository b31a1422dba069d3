// Faults that edit a function's finished lines.
#include "translator/reference/faults.h"

// Replaces what lies from the first `start` to the end of the last `end`; with no `end`, the `start` alone.
static void replace(Lowering *lowering, Line *line, const char *start, const char *end, const char *replacement) {
    const char *first = strstr(line->text, start);
    if (!first)
        return;
    const char *rest = end ? NULL : first + strlen(start);
    for (const char *at = end ? strstr(first, end) : NULL; at; at = strstr(at + 1, end))
        rest = at + strlen(end);
    if (rest)
        line->text = lowering_format(lowering, "%.*s%s%s", (int)(first - line->text), line->text, replacement, rest);
}

static bool is_retry_test(const Line *line) {
    return line->source->opcode == SpvOpAtomicCompareExchange && strncmp(line->text, "} while", 7) == 0;
}

void fault_missing_retry(Lowering *lowering, Line *line) {
    if (is_retry_test(line))
        replace(lowering, line, " && ", ");", " && false);");
}

void fault_endless_retry(Lowering *lowering, Line *line) {
    if (is_retry_test(line))
        replace(lowering, line, " && ", ");", ");");
}

void fault_exchange_result(Lowering *lowering, Line *line) {
    const SpirvInstruction *source = line->source;
    if (source->opcode != SpvOpAtomicCompareExchange || line->declares != source->id)
        return;
    // The line before it is the retry test, which ends with the comparison.
    const char *comparison = strstr(line[-1].text, " && ") + strlen(" && ");
    replace(lowering, line, " = ", ";",
            lowering_format(lowering, " = %s(%s", type_name(lowering, source->type), comparison));
}

void fault_dropped_barrier(Lowering *lowering, Line *line) {
    (void)lowering;
    if (line->source->opcode == SpvOpControlBarrier)
        line->text = NULL;
}

void fault_narrowed_barrier(Lowering *lowering, Line *line) {
    if (line->source->opcode != SpvOpControlBarrier)
        return;
    replace(lowering, line, "mem_flags::mem_device | ", NULL, "");
    replace(lowering, line, "mem_flags::mem_device", NULL, "mem_flags::mem_threadgroup");
}

void fault_store_result(Lowering *lowering, Line *line) {
    if (line->source->opcode == SpvOpAtomicStore && strstr(line->text, "atomic_store_explicit"))
        line->text = lowering_format(lowering, "uint %s = %s", name_fresh(lowering, "stored"), line->text);
}

void fault_signed_coordinate(Lowering *lowering, Line *line) {
    if (spirv_is_atomic(line->source->opcode) && strstr(line->text, ".atomic_fetch_"))
        replace(lowering, line, "(uint2(uint(", NULL, "(int2(int(");
}

void fault_not_hoisted(Lowering *lowering, Line *line) {
    Words *hoisted = &lowering->function->hoisted;
    for (uint32_t i = 0; i < hoisted->count && spirv_is_atomic(line->source->opcode); i++) {
        if (hoisted->items[i] == line->source->id) {
            lowering->entities[line->source->id].hoisted = false;
            vector_remove(hoisted, i);
        }
    }
}

void fault_variable_not_passed(Lowering *lowering, Line *line) {
    if (line->source->opcode != SpvOpFunctionCall)
        return;
    const Needs *needs = &lowering->entities[OPERAND(line->source, function)].function->needs;
    for (uint32_t i = 0; i < needs->count; i++) {
        const SpirvInstruction *variable = lowering_definition(lowering, needs->items[i].variable);
        if (variable->opcode != SpvOpVariable || OPERAND(variable, storage_class) != SpvStorageClassWorkgroup)
            continue;
        const char *name = name_variable(lowering, variable->id);
        replace(lowering, line, lowering_format(lowering, ", %s,", name), NULL, ",");
        replace(lowering, line, lowering_format(lowering, ", %s)", name), NULL, ")");
        replace(lowering, line, lowering_format(lowering, "(%s, ", name), NULL, "(");
        replace(lowering, line, lowering_format(lowering, "(%s);", name), NULL, "();");
    }
}

void fault_glsl_function(Lowering *lowering, Line *line) {
    if (line->source->opcode == SpvOpAtomicAnd)
        replace(lowering, line, "atomic_fetch_and_explicit", NULL, "atomicAnd");
}

void fault_relaxed_atomic(Lowering *lowering, Line *line) {
    (void)lowering;
    if (spirv_is_atomic(line->source->opcode) && strstr(line->text, "atomic_thread_fence"))
        line->text = NULL;
}

void fault_fence_as_barrier(Lowering *lowering, Line *line) {
    if (line->source->opcode != SpvOpMemoryBarrier)
        return;
    replace(lowering, line, "atomic_thread_fence", NULL, "threadgroup_barrier");
    replace(lowering, line, ", memory_order_seq_cst", ");", ");");
}

void fault_dropped_texture_fence(Lowering *lowering, Line *line) {
    (void)lowering;
    if (strstr(line->text, ".fence();"))
        line->text = NULL;
}

void fault_swapped_halves(Lowering *lowering, Line *line) {
    if (line->source->opcode == SpvOpExtInst && strstr(line->text, "= float2(as_type<half2>("))
        replace(lowering, line, ";", NULL, ".yx;");
}

void fault_short_copy(Lowering *lowering, Line *line) {
    (void)lowering;
    if (line->source->opcode == SpvOpStore && strstr(line->text, ".at[1]") && !line->declares)
        line->text = NULL;
}

void fault_height_as_width(Lowering *lowering, Line *line) {
    if (line->source->opcode == SpvOpImageQuerySizeLod)
        replace(lowering, line, ".get_height(", NULL, ".get_width(");
}

void fault_quad_direction(Lowering *lowering, Line *line) {
    if (line->source->opcode == SpvOpGroupNonUniformQuadSwap)
        replace(lowering, line, "ushort(2u)", NULL, "ushort(1u)");
}

void fault_dropped_fallthrough(Lowering *lowering, Line *line) {
    bool is_label = text_starts_with(line->text, "case ") || text_starts_with(line->text, "default:");
    if (is_label && line[-1].depth == line->depth)
        line->text = lowering_format(lowering, "break; %s", line->text);
}

void fault_short_break(Lowering *lowering, Line *line) {
    if (text_starts_with(line->text, "_leave"))
        replace(lowering, line, "true", NULL, "false");
}
