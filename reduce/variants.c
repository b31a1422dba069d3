#include "reduce/variants.h"

#include "reduce/hazards.h"
#include "reduce/passes.h"
#include "spirv/tools.h"

const AtomicVariant variant_atomics[VARIANT_ATOMICS] = {
    {SpvOpAtomicIAdd, "add"},
    {SpvOpAtomicExchange, "exchange"},
    {SpvOpAtomicISub, "subtract"},
    {SpvOpAtomicOr, "bitwise"},
    {SpvOpAtomicAnd, "bitwise"},
    {SpvOpAtomicXor, "bitwise"},
    {SpvOpAtomicSMax, "min-max"},
    {SpvOpAtomicSMin, "min-max"},
    {SpvOpAtomicUMax, "min-max"},
    {SpvOpAtomicUMin, "min-max"},
    {SpvOpAtomicIIncrement, "increment"},
    {SpvOpAtomicIDecrement, "increment"},
    {SpvOpAtomicLoad, "atomic-load"},
    {SpvOpAtomicStore, "atomic-store"},
    {SpvOpAtomicCompareExchange, "compare-exchange"},
    {SpvOpAtomicFAddEXT, "float-add"},
    {SpvOpAtomicFMaxEXT, "float-min-max"},
    {SpvOpAtomicFMinEXT, "float-min-max"},
};

const ShapeVariant variant_shapes[VARIANT_SHAPES] = {
    {"1d", SpvDim1D, false, 1, "a 1D image"},
    {"2d", SpvDim2D, false, 2, "a 2D image"},
    {"texel-buffer", SpvDimBuffer, false, 1, "a texel buffer"},
    {"2d-array", SpvDim2D, true, 3, "a 2D array image"},
    {"1d-array", SpvDim1D, true, 2, "a 1D array image"},
    {"3d", SpvDim3D, false, 3, "a 3D image"},
    {"cube", SpvDimCube, false, 3, "a cube image"},
    {"cube-array", SpvDimCube, true, 3, "a cube array image"},
};

const uint32_t variant_versions[VARIANT_VERSIONS] = {10100, 10200, 20000, 20100, 20200, 20300,
                                                     20400, 30000, 30100, 30200, 40000};

uint32_t variant_atomic_index(SpvOp opcode) {
    uint32_t index = 0;
    while (index < VARIANT_ATOMICS && variant_atomics[index].opcode != opcode)
        index++;
    return index;
}

uint32_t variant_shape_index(const SpirvInstruction *image) {
    uint32_t index = 0;
    while (index < VARIANT_SHAPES && (variant_shapes[index].dimension != OPERAND(image, dim) ||
                                      variant_shapes[index].arrayed != OPERAND(image, arrayed)))
        index++;
    return index;
}

static bool is_first_access_to_workgroup(const Cut *cut, uint32_t position) {
    uint32_t pointer = OPERAND(cut->code[position], pointer);
    for (uint32_t i = cut->body; i < position; i++)
        if (spirv_is_access(cut->code[i]->opcode) &&
            spirv_root(cut->module, OPERAND(cut->code[i], pointer)) == spirv_root(cut->module, pointer))
            return false;
    return spirv_storage_class(cut->module, pointer) == SpvStorageClassWorkgroup;
}

static void change_atomic(Cut *cut, uint32_t position, SpvOp opcode, bool keep_zero) {
    SpirvInstruction *old = cut->code[position];
    uint32_t type = spirv_pointee(cut->module, OPERAND(old, pointer));
    uint32_t operands[6] = {OPERAND(old, pointer), OPERAND(old, scope), OPERAND(old, semantics)}, count = 3;
    if (opcode == SpvOpAtomicCompareExchange)
        operands[count++] = cut_constant(cut, spirv_type_of(cut->module, OPERAND(old, semantics)), FILL_ZERO);
    if (spirv_takes_value(opcode))
        operands[count++] = HAS_OPERAND(old, value) ? OPERAND(old, value) : cut_constant(cut, type, FILL_ONE);
    if (opcode == SpvOpAtomicCompareExchange)
        operands[count++] = cut_constant(cut, type, FILL_ZERO);
    // With a neutral operand most atomics would do nothing, and hide any fault of address or order.
    if (count == 4 && !keep_zero && !spirv_constant_or(cut->module, operands[count - 1], 1))
        operands[count - 1] = cut_constant(cut, type, FILL_ONE);
    // What takes its place reads, so something has to write first.
    if (old->opcode == SpvOpAtomicStore && is_first_access_to_workgroup(cut, position))
        cut_insert(cut, position, SpvOpStore, 0,
                   SPIRV_WORDS(OPERAND(old, pointer), cut_constant(cut, type, FILL_ZERO)));
    if (old->id && opcode != SpvOpAtomicStore) {
        cut_rewrite(cut, old, opcode, operands, count);
    } else {
        cut_insert(cut, position, opcode, opcode == SpvOpAtomicStore ? 0 : type, operands, count);
        cut_remove(cut, position);
    }
}

void pass_change_atomics(Cut *cut) {
    for (uint32_t position = cut->body; position < cut->count; position++) {
        uint32_t index = variant_atomic_index(cut->code[position]->opcode);
        bool suits = index < VARIANT_INTEGER_ATOMICS ||
                     (index < VARIANT_ATOMICS && variant_atomics[cut->argument / 2].opcode == SpvOpAtomicExchange);
        if (suits && index > cut->argument / 2 && cut_take(cut))
            change_atomic(cut, position, variant_atomics[cut->argument / 2].opcode, cut->argument % 2);
    }
}

static uint32_t lane_of(Cut *cut, uint32_t position, uint32_t vector, uint32_t scalar, uint32_t lane) {
    const SpirvInstruction *source = spirv_definition(cut->module, vector);
    if (source->type == scalar)
        return vector;
    if (source->opcode == SpvOpConstantNull)
        return cut_constant(cut, scalar, FILL_ZERO);
    if ((source->opcode == SpvOpConstantComposite || source->opcode == SpvOpCompositeConstruct) &&
        source->count == spirv_lane_count(cut->module, source->type))
        return source->operands[lane];
    return cut_insert(cut, position, SpvOpCompositeExtract, scalar, SPIRV_WORDS(vector, lane));
}

static uint32_t resize_coordinate(Cut *cut, uint32_t position, uint32_t coordinate, uint32_t count, bool keep_last) {
    uint32_t type = spirv_type_of(cut->module, coordinate);
    uint32_t scalar = spirv_lane_type(cut->module, type), old_count = spirv_lane_count(cut->module, type);
    if (old_count == count)
        return coordinate;
    uint32_t lanes[3];
    bool constant = true, zero = true;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t lane = keep_last && i + 1 == count ? old_count - 1 : i;
        lanes[i] =
            lane < old_count ? lane_of(cut, position, coordinate, scalar, lane) : cut_constant(cut, scalar, FILL_ZERO);
        uint64_t bits = 1;
        constant &= spirv_constant_bits(cut->module, lanes[i], &bits);
        zero &= !bits;
    }
    if (count == 1)
        return lanes[0];
    uint32_t vector = spirv_intern(cut->module, SpvOpTypeVector, 0, SPIRV_WORDS(scalar, count));
    if (zero)
        return cut_constant(cut, vector, FILL_ZERO);
    return constant ? spirv_intern(cut->module, SpvOpConstantComposite, vector, lanes, count)
                    : cut_insert(cut, position, SpvOpCompositeConstruct, vector, lanes, count);
}

static void change_shape(Cut *cut, SpirvInstruction *image, const ShapeVariant *shape, bool keep_last) {
    OPERAND(image, dim) = shape->dimension;
    OPERAND(image, depth) = OPERAND(image, ms) = 0;
    OPERAND(image, arrayed) = shape->arrayed;
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SpirvInstruction *access = cut->code[position];
        bool by_value = access->opcode == SpvOpImageRead || access->opcode == SpvOpImageWrite;
        if (by_value ? spirv_type_of(cut->module, OPERAND(access, image)) == image->id
                     : access->opcode == SpvOpImageTexelPointer &&
                           spirv_pointee(cut->module, OPERAND(access, image)) == image->id)
            OPERAND(access, coordinate) =
                resize_coordinate(cut, position, OPERAND(access, coordinate), shape->lanes, keep_last);
    }
}

// Gradients and offsets have a lane for each dimension.
static void resize_image_operands(Cut *cut, uint32_t position, uint32_t lanes) {
    SpirvInstruction *access = cut->code[position];
    if (!HAS_OPERAND(access, image_operands))
        return;
    uint32_t mask = OPERAND(access, image_operands), next = OPERAND_INDEX(access, image_operands) + 1;
    next += __builtin_popcount(mask & (SpvImageOperandsBiasMask | SpvImageOperandsLodMask));
    uint32_t count = (mask & SpvImageOperandsGradMask ? 2 : 0) +
                     __builtin_popcount(mask & (SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask));
    for (uint32_t i = next; i < next + count; i++)
        access->operands[i] = resize_coordinate(cut, position, access->operands[i], lanes, false);
}

static bool is_projective(SpvOp opcode) {
    return opcode >= SpvOpImageSampleProjImplicitLod && opcode <= SpvOpImageSampleProjDrefExplicitLod;
}

static void make_single(Cut *cut, SpirvInstruction *image, SpvDim dimension) {
    uint32_t lanes = dimension == SpvDim2D ? 2 : dimension == SpvDim3D || dimension == SpvDimCube ? 3 : 1;
    OPERAND(image, dim) = dimension;
    OPERAND(image, arrayed) = 0;
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SpirvInstruction *access = cut->code[position];
        if (!HAS_OPERAND(access, coordinate))
            continue;
        const SpirvInstruction *type = spirv_definition(cut->module, spirv_type_of(cut->module, access->operands[0]));
        if (type != image && !(type->opcode == SpvOpTypeSampledImage && type->operands[0] == image->id))
            continue;
        bool projects = is_projective(access->opcode);
        OPERAND(access, coordinate) =
            resize_coordinate(cut, position, OPERAND(access, coordinate), lanes + projects, projects);
        resize_image_operands(cut, position, lanes);
    }
}

static void update_image_capabilities(Cut *cut) {
    cut->declarations_changed = true;
    CUT_FOR_EACH (position, declaration, cut, SpvOpCapability) {
        SpvCapability capability = OPERAND(declaration, capability);
        bool spare = capability == SpvCapabilityImage1D || capability == SpvCapabilityImageBuffer ||
                     capability == SpvCapabilityImageCubeArray;
        CUT_FOR_EACH (i, image, cut, SpvOpTypeImage)
            spare &= spirv_image_capability(image) != capability;
        if (spare)
            cut_remove(cut, position);
    }
    CUT_FOR_EACH (position, image, cut, SpvOpTypeImage)
        spirv_require_capability(cut->module, spirv_image_capability(image));
}

void pass_change_shapes(Cut *cut) {
    uint32_t index = cut->argument / 2;
    for (uint32_t position = 0; position < cut->body; position++)
        if (spirv_is_storage_image(cut->code[position]) && variant_shape_index(cut->code[position]) > index &&
            cut_take(cut))
            change_shape(cut, cut->code[position], &variant_shapes[index], cut->argument % 2);
    update_image_capabilities(cut);
}

bool variant_is_plain_shape(const SpirvInstruction *image) {
    return spirv_is_storage_image(image) ? variant_shape_index(image) == 0
                                         : OPERAND(image, dim) == SpvDim2D && !OPERAND(image, arrayed);
}

void pass_simplify_sampled(Cut *cut) {
    CUT_FOR_EACH (position, image, cut, SpvOpTypeImage)
        if (OPERAND(image, sampled) == 1 && !variant_is_plain_shape(image) && cut_take(cut))
            make_single(cut, image, cut->argument ? OPERAND(image, dim) : SpvDim2D);
    update_image_capabilities(cut);
}

static SpirvModule *finish_variant(Cut *cut, const SpirvModule *original) {
    bool sound = cut->sites && cut_finish(cut) && spirv_validate(cut->module, NULL) &&
                 !(hazards_find(cut->arena, cut->module) & ~hazards_find(cut->arena, original));
    return sound ? cut->module : NULL;
}

SpirvModule *variant_with_atomic(Arena *arena, const SpirvModule *module, SpvOp from, uint32_t index) {
    Cut cut = cut_start(arena, module);
    CUT_FOR_EACH (position, atomic, &cut, from) {
        cut.sites++;
        if (from != variant_atomics[index].opcode)
            change_atomic(&cut, position, variant_atomics[index].opcode, false);
    }
    return finish_variant(&cut, module);
}

SpirvModule *variant_with_one_atomic(Arena *arena, const SpirvModule *module, const SpirvInstruction *atomic,
                                     uint32_t index) {
    Cut cut = cut_start(arena, module);
    cut.sites++;
    change_atomic(&cut, spirv_position(module, atomic), variant_atomics[index].opcode, false);
    return finish_variant(&cut, module);
}

static uint32_t free_specialization_id(const SpirvModule *module) {
    uint32_t number = 0;
    SPIRV_FOR_EACH (i, other, &module->instructions, SpvOpDecorate) {
        if (spirv_decorates(other, SpvDecorationSpecId) && OPERAND(other, parameter) == number) {
            number++;
            i = 0;
        }
    }
    return number;
}

// A specialization constant is an input that needs no resource, so the rest of the module stays as it is.
static void make_unknown(Cut *cut, uint32_t *operand) {
    const SpirvInstruction *type = spirv_definition(cut->module, spirv_type_of(cut->module, *operand));
    uint64_t bits;
    if (!spirv_constant_bits(cut->module, *operand, &bits) || !spirv_is_number_type(type->opcode))
        return;
    uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    uint32_t number = free_specialization_id(cut->module);
    *operand = spirv_declare_new(cut->module, SpvOpSpecConstant, type->id, words, OPERAND(type, width) > 32 ? 2 : 1);
    spirv_declare_new(cut->module, SpvOpDecorate, 0, SPIRV_WORDS(*operand, SpvDecorationSpecId, number));
    cut->sites++;
}

static bool has_atomic_on(const Cut *cut, uint32_t pointer) {
    for (uint32_t position = cut->body; position < cut->count; position++)
        if (spirv_is_atomic(cut->code[position]->opcode) &&
            spirv_root(cut->module, OPERAND(cut->code[position], pointer)) == spirv_root(cut->module, pointer))
            return true;
    return false;
}

SpirvModule *variant_with_unknown_operands(Arena *arena, const SpirvModule *module) {
    Cut cut = cut_start(arena, module);
    for (uint32_t position = cut.body; position < cut.count; position++) {
        SpirvInstruction *access = cut.code[position];
        if (access->opcode == SpvOpStore && has_atomic_on(&cut, OPERAND(access, pointer)))
            make_unknown(&cut, &OPERAND(access, object));
        if (variant_atomic_index(access->opcode) < VARIANT_ATOMICS && HAS_OPERAND(access, value))
            for (uint32_t i = OPERAND_INDEX(access, value); i < access->count; i++) // a comparator follows the value
                make_unknown(&cut, &access->operands[i]);
    }
    return finish_variant(&cut, module);
}

SpirvModule *variant_with_shape(Arena *arena, const SpirvModule *module, uint32_t index) {
    Cut cut = cut_start(arena, module);
    for (uint32_t position = 0; position < cut.body; position++) {
        if (spirv_is_storage_image(cut.code[position])) {
            cut.sites++;
            change_shape(&cut, cut.code[position], &variant_shapes[index], false);
        }
    }
    update_image_capabilities(&cut);
    return finish_variant(&cut, module);
}

// The validator holds a built-in to its stages only where a function refers to it.
static bool has_idle_built_in(const Cut *cut, SpvStorageClass storage) {
    CUT_FOR_EACH (position, decoration, cut, SpvOpDecorate)
        if (spirv_decorates(decoration, SpvDecorationBuiltIn) && !cut->index.uses[OPERAND(decoration, target)] &&
            spirv_opcode_of(cut->module, OPERAND(decoration, target)) == SpvOpVariable &&
            spirv_storage_class(cut->module, OPERAND(decoration, target)) == storage)
            return true;
    return false;
}

void pass_make_compute(Cut *cut) {
    CUT_FOR_EACH (position, entry, cut, SpvOpEntryPoint) {
        if (OPERAND(entry, execution_model) == SpvExecutionModelGLCompute ||
            has_idle_built_in(cut, SpvStorageClassInput) || !cut_take(cut))
            continue;
        OPERAND(entry, execution_model) = SpvExecutionModelGLCompute;
        CUT_FOR_EACH (i, mode, cut, SpvOpExecutionMode)
            if (OPERAND(mode, entry_point) == OPERAND(entry, entry_point))
                cut_remove(cut, i);
        // In the same step, since a translator may refuse a vertex shader that has lost its position.
        CUT_FOR_EACH (i, variable, cut, SpvOpVariable)
            if (OPERAND(variable, storage_class) == SpvStorageClassOutput)
                cut_remove(cut, i);
        spirv_declare_new(cut->module, SpvOpExecutionMode, 0,
                          SPIRV_WORDS(OPERAND(entry, entry_point), SpvExecutionModeLocalSize, 1, 1, 1));
    }
}

static bool is_about_interpolation(const SpirvInstruction *instruction) {
    static const SpvDecoration decorations[] = {SpvDecorationFlat, SpvDecorationNoPerspective, SpvDecorationCentroid,
                                                SpvDecorationSample, SpvDecorationPatch};
    for (uint32_t i = 0; spirv_is_decoration(instruction->opcode) && i < COUNT_OF(decorations); i++)
        if (OPERAND(instruction, decoration) == decorations[i])
            return true;
    return false;
}

void pass_make_vertex(Cut *cut) {
    CUT_FOR_EACH (position, entry, cut, SpvOpEntryPoint) {
        SpvExecutionModel stage = OPERAND(entry, execution_model);
        if (stage == SpvExecutionModelGLCompute || stage == SpvExecutionModelVertex ||
            has_idle_built_in(cut, SpvStorageClassInput) || has_idle_built_in(cut, SpvStorageClassOutput) ||
            !cut_take(cut))
            continue;
        OPERAND(entry, execution_model) = SpvExecutionModelVertex;
        for (uint32_t i = 0; i < cut->body; i++) {
            const SpirvInstruction *other = cut->code[i];
            if (spirv_is_execution_mode(other->opcode) ? OPERAND(other, entry_point) == OPERAND(entry, entry_point)
                                                       : is_about_interpolation(other))
                cut_remove(cut, i);
        }
    }
}
