#include "reduce/variants.h"

#include "reduce/hazards.h"
#include "reduce/passes.h"
#include "reduce/query.h"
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
    while (index < VARIANT_SHAPES && (variant_shapes[index].dimension != image->operands[1] ||
                                      variant_shapes[index].arrayed != image->operands[3]))
        index++;
    return index;
}

// Where an atomic has its value; 0 if it takes none.
static uint32_t value_operand(SpvOp opcode) {
    if (opcode == SpvOpAtomicLoad || opcode == SpvOpAtomicIIncrement || opcode == SpvOpAtomicIDecrement)
        return 0;
    return opcode == SpvOpAtomicCompareExchange ? 4 : 3;
}

static bool is_first_access_to_workgroup(const Cut *cut, uint32_t position) {
    uint32_t pointer = cut->code[position]->operands[0];
    for (uint32_t i = cut->body; i < position; i++)
        if (query_is_access(cut->code[i]->opcode) &&
            query_root(cut->module, cut->code[i]->operands[0]) == query_root(cut->module, pointer))
            return false;
    return query_storage(cut->module, pointer) == SpvStorageClassWorkgroup;
}

static void change_atomic(Cut *cut, uint32_t position, SpvOp opcode, bool keep_zero) {
    SpirvInstruction *old = cut->code[position];
    uint32_t type = query_pointee(cut->module, old->operands[0]);
    uint32_t operands[6] = {old->operands[0], old->operands[1], old->operands[2]}, count = 3;
    if (opcode == SpvOpAtomicCompareExchange)
        operands[count++] = cut_constant(cut, query_type(cut->module, old->operands[2]), FILL_ZERO);
    if (value_operand(opcode))
        operands[count++] =
            value_operand(old->opcode) ? old->operands[value_operand(old->opcode)] : cut_constant(cut, type, FILL_ONE);
    if (opcode == SpvOpAtomicCompareExchange)
        operands[count++] = cut_constant(cut, type, FILL_ZERO);
    // With a neutral operand most atomics would do nothing, and hide any fault of address or order.
    uint64_t bits;
    if (count == 4 && !keep_zero && query_constant(cut->module, operands[3], &bits) && !bits)
        operands[3] = cut_constant(cut, type, FILL_ONE);
    // What takes its place reads, so something has to write first.
    if (old->opcode == SpvOpAtomicStore && is_first_access_to_workgroup(cut, position))
        cut_insert(cut, position, SpvOpStore, 0, SPIRV_WORDS(operands[0], cut_constant(cut, type, FILL_ZERO)));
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
        source->count == spirv_definition(cut->module, source->type)->operands[1])
        return source->operands[lane];
    return cut_insert(cut, position, SpvOpCompositeExtract, scalar, SPIRV_WORDS(vector, lane));
}

static uint32_t resize_coordinate(Cut *cut, uint32_t position, uint32_t coordinate, uint32_t count, bool keep_last) {
    const SpirvInstruction *type = spirv_definition(cut->module, query_type(cut->module, coordinate));
    bool is_vector = type->opcode == SpvOpTypeVector;
    uint32_t scalar = is_vector ? type->operands[0] : type->id, old_count = is_vector ? type->operands[1] : 1;
    if (old_count == count)
        return coordinate;
    uint32_t lanes[3];
    bool constant = true, zero = true;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t lane = keep_last && i + 1 == count ? old_count - 1 : i;
        lanes[i] =
            lane < old_count ? lane_of(cut, position, coordinate, scalar, lane) : cut_constant(cut, scalar, FILL_ZERO);
        uint64_t bits = 1;
        constant &= query_constant(cut->module, lanes[i], &bits);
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
    image->operands[1] = shape->dimension;
    image->operands[2] = image->operands[4] = 0;
    image->operands[3] = shape->arrayed;
    for (uint32_t position = cut->body; position < cut->count; position++) {
        SpirvInstruction *access = cut->code[position];
        bool by_value = access->opcode == SpvOpImageRead || access->opcode == SpvOpImageWrite;
        if (by_value ? query_type(cut->module, access->operands[0]) == image->id
                     : access->opcode == SpvOpImageTexelPointer &&
                           query_pointee(cut->module, access->operands[0]) == image->id)
            access->operands[1] = resize_coordinate(cut, position, access->operands[1], shape->lanes, keep_last);
    }
}

static bool is_storage_image(const SpirvInstruction *type) {
    return type->opcode == SpvOpTypeImage && type->operands[5] == 2 && type->operands[1] != SpvDimSubpassData;
}

static void update_image_capabilities(Cut *cut) {
    cut->declarations_changed = true;
    for (uint32_t position = 0; position < cut->body; position++) {
        const SpirvInstruction *instruction = cut->code[position];
        if (instruction->opcode == SpvOpTypeImage)
            spirv_require_capability(cut->module, query_image_capability(instruction));
        if (instruction->opcode != SpvOpCapability)
            continue;
        SpvCapability capability = instruction->operands[0];
        bool spare = capability == SpvCapabilityImage1D || capability == SpvCapabilityImageBuffer ||
                     capability == SpvCapabilityImageCubeArray;
        for (uint32_t i = position; spare && i < cut->body; i++)
            spare = cut->code[i]->opcode != SpvOpTypeImage || query_image_capability(cut->code[i]) != capability;
        if (spare)
            cut_remove(cut, position);
    }
}

void pass_change_shapes(Cut *cut) {
    uint32_t index = cut->argument / 2;
    for (uint32_t position = 0; position < cut->body; position++)
        if (is_storage_image(cut->code[position]) && variant_shape_index(cut->code[position]) > index && cut_take(cut))
            change_shape(cut, cut->code[position], &variant_shapes[index], cut->argument % 2);
    update_image_capabilities(cut);
}

static SpirvModule *finish_variant(Cut *cut, const SpirvModule *original) {
    bool sound = cut->sites && cut_finish(cut) && spirv_validate(cut->module, NULL) &&
                 !(hazards_find(cut->arena, cut->module) & ~hazards_find(cut->arena, original));
    return sound ? cut->module : NULL;
}

SpirvModule *variant_with_atomic(Arena *arena, const SpirvModule *module, SpvOp from, uint32_t index) {
    Cut cut = cut_start(arena, module);
    for (uint32_t position = cut.body; position < cut.count; position++) {
        if (cut.code[position]->opcode != from)
            continue;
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

static bool has_specialization_id(const SpirvModule *module, uint32_t number) {
    for (uint32_t position = 0; position < module->instructions.count; position++) {
        const SpirvInstruction *decoration = module->instructions.items[position];
        if (decoration->opcode == SpvOpDecorate && decoration->operands[1] == SpvDecorationSpecId &&
            decoration->operands[2] == number)
            return true;
    }
    return false;
}

// A specialization constant is an input that needs no resource, so the rest of the module stays as it is.
static void make_unknown(Cut *cut, uint32_t *operand) {
    const SpirvInstruction *type = spirv_definition(cut->module, query_type(cut->module, *operand));
    uint64_t bits;
    if (!query_constant(cut->module, *operand, &bits) ||
        (type->opcode != SpvOpTypeInt && type->opcode != SpvOpTypeFloat))
        return;
    uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)}, number = 0;
    while (has_specialization_id(cut->module, number))
        number++;
    *operand = cut_declare(cut, SpvOpSpecConstant, type->id, words, type->operands[0] > 32 ? 2 : 1);
    cut_declare(cut, SpvOpDecorate, 0, SPIRV_WORDS(*operand, SpvDecorationSpecId, number));
    cut->sites++;
}

static bool has_atomic_on(const Cut *cut, uint32_t pointer) {
    for (uint32_t position = cut->body; position < cut->count; position++)
        if (spirv_is_atomic(cut->code[position]->opcode) &&
            query_root(cut->module, cut->code[position]->operands[0]) == query_root(cut->module, pointer))
            return true;
    return false;
}

SpirvModule *variant_with_unknown_operands(Arena *arena, const SpirvModule *module) {
    Cut cut = cut_start(arena, module);
    for (uint32_t position = cut.body; position < cut.count; position++) {
        SpirvInstruction *access = cut.code[position];
        if (access->opcode == SpvOpStore && has_atomic_on(&cut, access->operands[0]))
            make_unknown(&cut, &access->operands[1]);
        if (variant_atomic_index(access->opcode) < VARIANT_ATOMICS && value_operand(access->opcode))
            for (uint32_t i = value_operand(access->opcode); i < access->count; i++) // a comparator follows the value
                make_unknown(&cut, &access->operands[i]);
    }
    return finish_variant(&cut, module);
}

SpirvModule *variant_with_shape(Arena *arena, const SpirvModule *module, uint32_t index) {
    Cut cut = cut_start(arena, module);
    for (uint32_t position = 0; position < cut.body; position++) {
        if (is_storage_image(cut.code[position])) {
            cut.sites++;
            change_shape(&cut, cut.code[position], &variant_shapes[index], false);
        }
    }
    update_image_capabilities(&cut);
    return finish_variant(&cut, module);
}

void pass_make_compute(Cut *cut) {
    for (uint32_t position = 0; position < cut->body; position++) {
        SpirvInstruction *entry = cut->code[position];
        if (entry->opcode != SpvOpEntryPoint || entry->operands[0] == SpvExecutionModelGLCompute || !cut_take(cut))
            continue;
        entry->operands[0] = SpvExecutionModelGLCompute;
        for (uint32_t i = position; i < cut->body; i++)
            if (cut->code[i]->opcode == SpvOpExecutionMode && cut->code[i]->operands[0] == entry->operands[1])
                cut_remove(cut, i);
        cut_declare(cut, SpvOpExecutionMode, 0, SPIRV_WORDS(entry->operands[1], SpvExecutionModeLocalSize, 1, 1, 1));
    }
}
