// Atomics and barriers. An atomic is first planned (which cell, of which type, with which of Metal's functions) and
// then written. In Metal the cell's type decides whether min and max are signed; in SPIR-V the opcode does.
#include "translator/reference/lowering.h"

enum { NATIVE_TEXTURE_ATOMICS = 30100 };

static const char compare_exchange[] = "compare_exchange_weak";

static const char *operation_name(Lowering *lowering, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpAtomicLoad: return "load";
    case SpvOpAtomicStore: return "store";
    case SpvOpAtomicExchange: return "exchange";
    case SpvOpAtomicCompareExchange: return compare_exchange;
    case SpvOpAtomicIIncrement:
    case SpvOpAtomicIAdd:
    case SpvOpAtomicFAddEXT: return "fetch_add";
    case SpvOpAtomicIDecrement:
    case SpvOpAtomicISub: return "fetch_sub";
    case SpvOpAtomicSMin:
    case SpvOpAtomicUMin:
    case SpvOpAtomicFMinEXT: return "fetch_min";
    case SpvOpAtomicSMax:
    case SpvOpAtomicUMax:
    case SpvOpAtomicFMaxEXT: return "fetch_max";
    case SpvOpAtomicAnd: return "fetch_and";
    case SpvOpAtomicOr: return "fetch_or";
    case SpvOpAtomicXor: return "fetch_xor";
    default: lowering_lack(lowering, instruction);
    }
}

static const char *row_pitch(Lowering *lowering, const Texel *texel) {
    lowering_declare(lowering,
                     lowering_format(lowering,
                                     "constant uint _given_alignment [[function_constant(%u)]];\n"
                                     "constant uint _row_alignment = is_function_constant_defined(_given_alignment) ? "
                                     "_given_alignment : %uu;\n\n"
                                     "// Texels from one row to the next, in the buffer behind a texture.\n"
                                     "static inline uint row_pitch(uint width) {\n"
                                     "    uint slack = _row_alignment / 4u - 1u;\n"
                                     "    return (width + slack) & ~slack;\n"
                                     "}",
                                     options_get(lowering->options, OPTION_R32UI_ALIGNMENT_CONSTANT),
                                     options_get(lowering->options, OPTION_R32UI_ALIGNMENT)));
    return lowering_format(lowering, "row_pitch(%s.get_width())", texel->texture);
}

// Slices, faces and layers follow each other in the backing buffer, as rows do.
static const char *backing_index(Lowering *lowering, const Atomic *atomic) {
    const Texel *texel = &atomic->texel;
    const char *plane = texel->z ? texel->z : texel->face ? texel->face : texel->layer;
    if (texel->face && texel->layer)
        plane = lowering_format(lowering, "(%s * 6u + %s)", texel->layer, texel->face);
    const char *row = texel->y ? texel->y : plane;
    if (texel->y && plane)
        row = lowering_format(lowering, "(%s * %s.get_height() + %s)", plane, texel->texture, texel->y);
    return row ? lowering_format(lowering, "%s * %s + %s", atomic->pitch, row, texel->x) : texel->x;
}

static void plan_texel(Lowering *lowering, Atomic *atomic, const SpirvInstruction *pointer) {
    bool emulated = lowering->version < NATIVE_TEXTURE_ATOMICS;
    Texel *texel = &atomic->texel;
    *texel = image_texel(lowering, OPERAND(pointer, image), OPERAND(pointer, coordinate), 0, emulated);
    if (OPERAND(lowering_definition(lowering, texel->image), ms))
        lowering_decline(lowering, "Metal has no atomics on multisampled textures");
    atomic->space = type_space(lowering, SpvStorageClassStorageBuffer);
    if (emulated) {
        atomic->backing = image_handle(lowering, OPERAND(pointer, image), PART_COMPANION);
        if (texel->y || texel->layer)
            atomic->pitch = row_pitch(lowering, texel);
    } else if (texel->face) {
        lowering_require(lowering, 40000, "atomics on cube textures");
    }
}

// Floats go through their bits, but for the addition that Metal has.
static LaneKind cell_kind(Lowering *lowering, const Atomic *atomic, LaneKind declared) {
    switch (atomic->instruction->opcode) {
    case SpvOpAtomicSMin:
    case SpvOpAtomicSMax: return LANE_SIGNED;
    case SpvOpAtomicUMin:
    case SpvOpAtomicUMax: return LANE_UNSIGNED;
    case SpvOpAtomicFAddEXT:
        return lowering->version >= 30000 && space_is_device(atomic->space) ? LANE_FLOAT : LANE_UNSIGNED;
    default: return declared == LANE_FLOAT ? LANE_UNSIGNED : declared;
    }
}

static void check_expressible(Lowering *lowering, const Atomic *atomic, Numeric declared) {
    SpvOp opcode = atomic->instruction->opcode;
    if (!space_is_device(atomic->space) && strcmp(atomic->space, "threadgroup") != 0)
        lowering_decline(lowering, "Metal has no atomics in the %s address space", atomic->space);
    if (atomic->texel.texture && !atomic->backing && declared.kind == LANE_FLOAT)
        lowering_decline(lowering, "Metal has no atomics on float textures");
    if (declared.width == 32)
        return;
    if (declared.width != 64 || (opcode != SpvOpAtomicUMin && opcode != SpvOpAtomicUMax) ||
        !space_is_device(atomic->space))
        lowering_decline(lowering, "Metal has only 32-bit atomics, and 64-bit unsigned min and max on device memory");
    lowering_require(lowering, 20400, "64-bit atomics");
}

static Atomic plan(Lowering *lowering, const SpirvInstruction *instruction) {
    Atomic atomic = {.instruction = instruction, .operation = operation_name(lowering, instruction)};
    atomic.operand = HAS_OPERAND(instruction, value) ? OPERAND(instruction, value) : 0;
    atomic.comparator = HAS_OPERAND(instruction, comparator) ? OPERAND(instruction, comparator) : 0;
    const SpirvInstruction *pointer = spirv_origin(lowering->module, OPERAND(instruction, pointer));
    if (pointer->opcode == SpvOpImageTexelPointer) {
        plan_texel(lowering, &atomic, pointer);
    } else {
        Place place = place_of(lowering, pointer->id);
        atomic.address = place_address(lowering, place);
        atomic.space = place.space;
    }
    Numeric declared = type_numeric(lowering, spirv_pointee(lowering->module, pointer->id));
    check_expressible(lowering, &atomic, declared);
    atomic.cell = (Numeric){cell_kind(lowering, &atomic, declared.kind), declared.width, 1};
    atomic.guarded = lowering_guards_writes(lowering) && instruction->opcode != SpvOpAtomicLoad;
    return atomic;
}

// The texture, with the element type that the operation needs.
static const char *typed_texture(Lowering *lowering, const Atomic *atomic) {
    const Texel *texel = &atomic->texel;
    if (image_element(lowering, texel->image).kind == atomic->cell.kind)
        return texel->texture;
    lowering_declare(lowering, "// The same texture with the other signedness.\n"
                               "template <typename Wanted, typename Given>\n"
                               "static inline Wanted texture_as(Given given) {\n"
                               "    return reinterpret_cast<thread const Wanted&>(given);\n"
                               "}");
    return lowering_format(lowering, "texture_as<%s>(%s)",
                           image_texture_name(lowering, texel->image, atomic->cell, false), texel->texture);
}

// Texture atomics take and give four lanes, of which the first counts.
static const char *texture_call(Lowering *lowering, const Atomic *atomic, const char *operation, const char *expected,
                                const char *value) {
    const char *position = texel_position(lowering, &atomic->texel);
    const char *lanes = value ? lowering_format(lowering, "%s4(%s)", numeric_name(lowering, atomic->cell), value) : "";
    const char *head = lowering_format(lowering, "%s.atomic_%s", typed_texture(lowering, atomic), operation);
    if (expected)
        return lowering_format(lowering, "%s(%s, &%s, %s)", head, position, expected, lanes);
    if (!value)
        return lowering_format(lowering, "%s(%s).x", head, position);
    if (strcmp(operation, "store") == 0)
        return lowering_format(lowering, "%s(%s, %s)", head, lanes, position);
    return lowering_format(lowering, "%s(%s, %s)%s", head, position, lanes, atomic->cell.width == 32 ? ".x" : "");
}

// A call of one of Metal's atomic functions. `expected` and `value` are NULL where it takes none.
static const char *call(Lowering *lowering, const Atomic *atomic, const char *operation, const char *expected,
                        const char *value) {
    if (!atomic->address)
        return texture_call(lowering, atomic, operation, expected, value);
    Text text = {lowering->arena};
    text_format(&text, "atomic_%s_explicit((%s%s atomic_%s*)%s", operation,
                lowering->is_volatile && !strstr(atomic->space, "volatile") ? "volatile " : "", atomic->space,
                numeric_name(lowering, atomic->cell), atomic->address);
    if (expected)
        text_format(&text, ", &%s", expected);
    if (value)
        text_format(&text, ", %s", value);
    text_append(&text, expected ? ", memory_order_relaxed, memory_order_relaxed)" : ", memory_order_relaxed)");
    return text_string(&text);
}

static void define_result(Lowering *lowering, const Atomic *atomic, const char *old) {
    line_define(lowering,
                numeric_reinterpret(lowering, old, atomic->cell, type_numeric(lowering, atomic->instruction->type)));
}

// Metal's compare-exchange may fail although the cell matched. Only a failure that shows another value is real.
static void write_compare_exchange(Lowering *lowering, const Atomic *atomic) {
    const char *comparator = value_as(lowering, atomic->comparator, atomic->cell.kind);
    const char *value = value_as(lowering, atomic->operand, atomic->cell.kind);
    const char *seen = name_fresh(lowering, "seen");
    const char *type =
        lowering_format(lowering, "%s%s", numeric_name(lowering, atomic->cell), atomic->address ? "" : "4");
    const char *lane = atomic->address ? seen : lowering_format(lowering, "%s.x", seen);
    line_add(lowering, "%s %s;", type, seen);
    line_open(lowering, "do");
    line_add(lowering, "%s = %s(%s);", seen, type, comparator);
    line_close(lowering, lowering_format(lowering, " while (!%s && %s == %s);",
                                         call(lowering, atomic, compare_exchange, seen, value), lane, comparator));
    define_result(lowering, atomic, lane);
}

// Float arithmetic that Metal has no atomic for: exchange the bits until no other invocation comes between.
static void write_float_loop(Lowering *lowering, const Atomic *atomic) {
    const char *operand = value_of(lowering, atomic->operand);
    const char *seen = name_fresh(lowering, "seen");
    SpvOp opcode = atomic->instruction->opcode;
    const char *updated = opcode == SpvOpAtomicFAddEXT
                              ? lowering_format(lowering, "as_type<uint>(as_type<float>(%s) + %s)", seen, operand)
                              : lowering_format(lowering, "as_type<uint>(%s(as_type<float>(%s), %s))",
                                                opcode == SpvOpAtomicFMinEXT ? "fmin" : "fmax", seen, operand);
    line_add(lowering, "uint %s = %s;", seen, call(lowering, atomic, "load", NULL, NULL));
    line_open(lowering,
              lowering_format(lowering, "while (!%s)", call(lowering, atomic, compare_exchange, seen, updated)));
    line_close(lowering, "");
    define_result(lowering, atomic, seen);
}

static void write_operation(Lowering *lowering, const Atomic *atomic) {
    SpvOp opcode = atomic->instruction->opcode;
    bool is_float_arithmetic =
        opcode == SpvOpAtomicFAddEXT || opcode == SpvOpAtomicFMinEXT || opcode == SpvOpAtomicFMaxEXT;
    if (atomic->comparator) {
        write_compare_exchange(lowering, atomic);
        return;
    }
    if (is_float_arithmetic && atomic->cell.kind != LANE_FLOAT) {
        write_float_loop(lowering, atomic);
        return;
    }
    const char *value = atomic->operand ? value_as(lowering, atomic->operand, atomic->cell.kind) : NULL;
    if (opcode == SpvOpAtomicIIncrement || opcode == SpvOpAtomicIDecrement)
        value = atomic->cell.kind == LANE_SIGNED ? "1" : "1u";
    if (atomic->cell.width == 64) // these give no result
        line_add(lowering, "%s;", call(lowering, atomic, opcode == SpvOpAtomicUMin ? "min" : "max", NULL, value));
    else if (opcode == SpvOpAtomicStore)
        line_add(lowering, "%s;", call(lowering, atomic, atomic->operation, NULL, value));
    else
        define_result(lowering, atomic, call(lowering, atomic, atomic->operation, NULL, value));
}

static void write_atomic(Lowering *lowering, const SpirvInstruction *instruction) {
    Atomic atomic = plan(lowering, instruction);
    fault_edit_atomic(lowering, &atomic);
    if (atomic.backing)
        atomic.address = lowering_format(lowering, "&%s[%s]", atomic.backing, backing_index(lowering, &atomic));
    if (atomic.texel.texture && lowering->writes_images)
        texel_fence(lowering, &atomic.texel);
    if (!atomic.guarded) {
        write_operation(lowering, &atomic);
        return;
    }
    bool has_result = instruction->id && atomic.cell.width == 32;
    if (has_result)
        line_declare(lowering);
    line_open_guard(lowering);
    write_operation(lowering, &atomic);
    if (has_result) {
        line_else(lowering);
        define_result(lowering, &atomic, call(lowering, &atomic, "load", NULL, NULL));
    }
    line_close(lowering, "");
}

static const char *memory_flags(Lowering *lowering, uint32_t semantics) {
    static const struct {
        uint32_t mask;
        const char *name;
    } classes[] = {
        {SpvMemorySemanticsUniformMemoryMask, "mem_device"},
        {SpvMemorySemanticsWorkgroupMemoryMask, "mem_threadgroup"},
        {SpvMemorySemanticsImageMemoryMask, "mem_texture"},
    };
    Text text = {lowering->arena};
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (semantics & classes[i].mask)
            text_format(&text, "%smem_flags::%s", text.length ? " | " : "", classes[i].name);
    return text.length ? text_string(&text) : "mem_flags::mem_none";
}

static void write_fence(Lowering *lowering, uint32_t scope, uint32_t semantics) {
    line_add(lowering, "atomic_thread_fence(%s, memory_order_seq_cst, thread_scope_%s);",
             memory_flags(lowering, semantics),
             scope == SpvScopeWorkgroup  ? "threadgroup"
             : scope == SpvScopeSubgroup ? "simdgroup"
                                         : "device");
}

// Metal's atomics are relaxed, so a fence before one releases and a fence after it acquires.
static void lower_atomic(Lowering *lowering, const SpirvInstruction *instruction) {
    uint32_t scope = literal_value(lowering, instruction->operands[1]);
    uint32_t semantics = lowering->version >= 30200 ? literal_value(lowering, instruction->operands[2]) : 0;
    if (semantics & (SpvMemorySemanticsReleaseMask | SpvMemorySemanticsAcquireReleaseMask))
        write_fence(lowering, scope, semantics);
    write_atomic(lowering, instruction);
    if (semantics & (SpvMemorySemanticsAcquireMask | SpvMemorySemanticsAcquireReleaseMask))
        write_fence(lowering, scope, semantics);
}

// A barrier orders memory only for those who wait at it.
static void lower_control_barrier(Lowering *lowering, const SpirvInstruction *barrier) {
    uint32_t execution = literal_value(lowering, OPERAND(barrier, execution));
    uint32_t scope = literal_value(lowering, barrier->operands[1]);
    uint32_t semantics = literal_value(lowering, OPERAND(barrier, semantics));
    // An invocation that is a subgroup of its own waits for nobody.
    bool is_alone = execution == SpvScopeSubgroup && lowering->target->dispatch.subgroups == SUBGROUPS_SINGLE;
    if (is_alone && (scope == SpvScopeSubgroup || !semantics))
        return;
    if (execution == SpvScopeSubgroup)
        lowering_require_each(lowering, 20000, 10200, "barriers of a SIMD-group");
    line_add(lowering, "%s_barrier(%s);", execution == SpvScopeSubgroup ? "simdgroup" : "threadgroup",
             memory_flags(lowering, semantics));
    if (lowering->version >= 30200 && scope != execution && scope != SpvScopeSubgroup && scope != SpvScopeInvocation &&
        semantics)
        write_fence(lowering, scope, semantics);
}

// Before MSL 3.2 the only way to order memory is a barrier, which only a kernel has.
static void lower_memory_barrier(Lowering *lowering, const SpirvInstruction *barrier) {
    const char *flags = memory_flags(lowering, literal_value(lowering, OPERAND(barrier, semantics)));
    if (lowering->version < 30200 && lowering->stage == SpvExecutionModelGLCompute) {
        line_add(lowering, "threadgroup_barrier(%s);", flags);
        return;
    }
    lowering_require(lowering, 30200, "memory barriers outside kernels");
    write_fence(lowering, literal_value(lowering, OPERAND(barrier, scope)),
                literal_value(lowering, OPERAND(barrier, semantics)));
}

bool atomic_lower(Lowering *lowering) {
    const SpirvInstruction *instruction = lowering->instruction;
    switch (instruction->opcode) {
    case SpvOpControlBarrier: lower_control_barrier(lowering, instruction); return true;
    case SpvOpMemoryBarrier: lower_memory_barrier(lowering, instruction); return true;
    // A raster order group covers the whole shader.
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpEndInvocationInterlockEXT: return true;
    default:
        if (!spirv_is_atomic(instruction->opcode))
            return false;
        lower_atomic(lowering, instruction);
        return true;
    }
}
