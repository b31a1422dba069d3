// New aggregate types: nested structs, arrays and matrices, under an explicit layout or none. Such types are never
// interned, since their layout is a decoration.
#include "fuzzers/mutate/mutation.h"

#include "spirv/layout.h"

enum { MEMBER_LIMIT = 8, NESTING_LIMIT = 2 };

typedef struct {
    Mutation *mutation;
    Packing packing;
    uint32_t limits; // of ShapeLimit
} Shaper;

typedef struct {
    uint32_t type;
    uint32_t size;
    uint32_t alignment;
    uint32_t matrix_stride; // if it is a matrix, or an array of them
    bool is_row_major;
} Layout;

static uint32_t round_up(uint32_t value, uint32_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

static uint32_t greater(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

// At least the size of a type that has its layout already.
static uint32_t measure(const SpirvModule *module, uint32_t type) {
    uint32_t size = 0;
    if (spirv_decoration(module, type, SpvDecorationArrayStride, &size) && spirv_part_count(module, type))
        return size * spirv_part_count(module, type);
    if (spirv_opcode_of(module, type) != SpvOpTypeStruct)
        return spirv_plain_extent(module, type).size;
    for (uint32_t i = 0; i < spirv_part_count(module, type); i++) {
        uint32_t offset = 0, stride = 0, member = spirv_part_type(module, type, i);
        spirv_member_decoration(module, type, i, SpvDecorationOffset, &offset);
        spirv_member_decoration(module, type, i, SpvDecorationMatrixStride, &stride);
        size = greater(size, offset + greater(measure(module, member), 4 * stride));
    }
    return round_up(size, 16);
}

static Layout lay_matrix(const Shaper *shaper, uint32_t type) {
    Mutation *mutation = shaper->mutation;
    Numeric column = numeric_of_type(mutation->module, spirv_part_type(mutation->module, type, 0));
    uint32_t columns = spirv_part_count(mutation->module, type), scalar = numeric_bits(column) / 8;
    bool is_row_major = mutation_uses(mutation, FEATURE(ROW_MAJOR), 60);
    uint32_t lanes = is_row_major ? columns : column.lanes;
    uint32_t alignment = shaper->packing == PACKING_SCALAR   ? scalar
                         : shaper->packing == PACKING_STD140 ? 16
                                                             : scalar * (lanes + lanes % 2);
    uint32_t stride = round_up(scalar * (mutation_uses(mutation, FEATURE(PACKED), 15) ? 4 : lanes), alignment);
    return (Layout){type, stride * (is_row_major ? column.lanes : columns), alignment, stride, is_row_major};
}

// A type that is there already.
static Layout lay_leaf(const Shaper *shaper, uint32_t type) {
    const SpirvModule *module = shaper->mutation->module;
    if (spirv_opcode_of(module, type) == SpvOpTypeMatrix)
        return lay_matrix(shaper, type);
    SpirvExtent extent =
        spirv_plain_extent(module, shaper->packing == PACKING_SCALAR ? spirv_lane_type(module, type) : type);
    return (Layout){type, shaper->packing ? measure(module, type) : 0, extent.alignment ? extent.alignment : 16};
}

uint32_t mutation_array(Mutation *mutation, uint32_t element, uint32_t length) {
    if (!length)
        return mutation_declare(mutation, SpvOpTypeRuntimeArray, 0, SPIRV_WORDS(element));
    return mutation_declare(mutation, SpvOpTypeArray, 0, SPIRV_WORDS(element, mutation_word(mutation, length)));
}

// `type` is a new array of the element.
static Layout lay_elements(const Shaper *shaper, Layout element, uint32_t type, uint32_t length) {
    Mutation *mutation = shaper->mutation;
    uint32_t alignment = shaper->packing == PACKING_STD140 ? round_up(element.alignment, 16) : element.alignment;
    uint32_t stride = round_up(element.size, alignment);
    if (!element.matrix_stride && mutation_uses(mutation, FEATURE(PACKED), 15))
        stride = round_up(stride + 1, mutation_percent(mutation, 50) ? greater(alignment, 16) : alignment);
    if (shaper->packing)
        mutation_decorate(mutation, SPIRV_WORDS(type, SpvDecorationArrayStride, stride));
    return (Layout){type, stride * length, alignment, element.matrix_stride, element.is_row_major};
}

static Layout lay_array(const Shaper *shaper, Layout element, uint32_t length) {
    Mutation *mutation = shaper->mutation;
    bool is_open = length && !(shaper->limits & SHAPE_VARYING) && mutation_uses(mutation, FEATURE(SPEC_OPERATION), 40);
    uint32_t specialized = is_open ? mutation_specialized_length(mutation, length) : 0;
    uint32_t type = specialized ? mutation_declare(mutation, SpvOpTypeArray, 0, SPIRV_WORDS(element.type, specialized))
                                : mutation_array(mutation, element.type, length);
    return lay_elements(shaper, element, type, length);
}

static Layout lay_struct(const Shaper *shaper, const Layout *members, uint32_t count) {
    Mutation *mutation = shaper->mutation;
    uint32_t *types = arena_array(mutation->module->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        types[i] = members[i].type;
    Layout layout = {mutation_declare(mutation, SpvOpTypeStruct, 0, types, count), 0,
                     shaper->packing == PACKING_STD140 ? 16 : 1};
    for (uint32_t i = 0; shaper->packing && i < count; i++) {
        const Layout *member = &members[i];
        uint32_t gap = mutation_percent(mutation, mutation->allowed & FEATURE(PACKED) ? 15 : 5) ? 4 : 0;
        uint32_t offset = round_up(layout.size + gap, member->alignment);
        mutation_decorate_member(mutation, SPIRV_WORDS(layout.type, i, SpvDecorationOffset, offset));
        if (member->matrix_stride) {
            SpvDecoration order = member->is_row_major ? SpvDecorationRowMajor : SpvDecorationColMajor;
            mutation_decorate_member(mutation, SPIRV_WORDS(layout.type, i, order));
            mutation_decorate_member(mutation,
                                     SPIRV_WORDS(layout.type, i, SpvDecorationMatrixStride, member->matrix_stride));
        }
        layout.size = offset + member->size;
        layout.alignment = greater(layout.alignment, member->alignment);
    }
    layout.size = round_up(layout.size, layout.alignment);
    return layout;
}

// The type itself, or at times a vector of it.
static uint32_t widen(Mutation *mutation, uint32_t type) {
    Numeric numeric = numeric_of_type(mutation->module, type);
    if (numeric.kind == NUMERIC_NONE || numeric.lanes > 1 || !mutation_uses(mutation, FEATURE(LANE), 50))
        return type;
    numeric.lanes = 2 + mutation_below(mutation, 3);
    return mutation_type(mutation, numeric);
}

uint32_t mutation_any_leaf(Mutation *mutation, uint32_t limits) {
    bool is_broad = mutation_is_broad(mutation);
    uint32_t lanes = mutation_percent(mutation, is_broad ? 30 : 70) ? 1 : 2 + mutation_below(mutation, 3);
    Numeric numeric = is_broad ? mutation_any_number(mutation, lanes) : mutation_any_integer(mutation, lanes);
    if (!(limits & SHAPE_NO_MATRICES) && mutation_uses(mutation, FEATURE(MATRIX), 35)) {
        Numeric column = mutation_any_float(mutation, 2 + mutation_below(mutation, 3));
        return mutation_matrix_type(mutation, column, 2 + mutation_below(mutation, 3));
    }
    if ((limits & SHAPE_VARYING) && numeric.width != WIDTH_16)
        numeric.width = WIDTH_32;
    if ((limits & SHAPE_BOOLS) && is_broad && mutation_percent(mutation, 20))
        numeric = (Numeric){NUMERIC_BOOL, lanes};
    return mutation_type(mutation, numeric);
}

static Layout lay_other(const Shaper *shaper) {
    return lay_leaf(shaper, mutation_any_leaf(shaper->mutation, shaper->limits));
}

// Something that holds the type: itself, or vectors, structs and arrays around it.
static Layout lay_member(const Shaper *shaper, uint32_t held, uint32_t depth) {
    Mutation *mutation = shaper->mutation;
    bool nests = depth < NESTING_LIMIT && mutation_uses(mutation, FEATURE(NESTED), depth ? 25 : 40);
    Layout layout = nests ? lay_member(shaper, held, depth + 1) : lay_leaf(shaper, widen(mutation, held));
    if (!(shaper->limits & SHAPE_NO_STRUCTS) && (nests || mutation_percent(mutation, 12))) {
        Layout members[3] = {layout, lay_other(shaper), layout};
        uint32_t first = nests ? mutation_below(mutation, 2) : 0;
        layout = lay_struct(shaper, members + first, nests ? 1 + first + mutation_below(mutation, 3 - 2 * first) : 2);
    }
    // Translators refuse most varyings with arrays of arrays or of matrices.
    if ((shaper->limits & SHAPE_VARYING) && mutation_percent(mutation, 95) &&
        (type_holds(mutation->module, layout.type, SpvOpTypeArray, 0) ||
         type_holds(mutation->module, layout.type, SpvOpTypeMatrix, 0)))
        return layout;
    if (mutation_percent(mutation, shaper->packing == PACKING_STD140 ? 45 : 20)) {
        bool is_short = !shaper->packing || (mutation_is_broad(mutation) && mutation_percent(mutation, 60));
        layout = lay_array(shaper, layout, is_short ? 2 : mutation_percent(mutation, 70) ? 4 : 3);
    }
    if (!(shaper->limits & SHAPE_VARYING) && mutation_percent(mutation, mutation->allowed & FEATURE(WHOLE) ? 8 : 4))
        layout = lay_array(shaper, layout, 2);
    return layout;
}

static Shaper shaper_for(Mutation *mutation, Packing packing, uint32_t limits) {
    return (Shaper){mutation, packing && mutation_uses(mutation, FEATURE(PACKED), 60) ? PACKING_SCALAR : packing,
                    limits};
}

uint32_t mutation_shape(Mutation *mutation, uint32_t held, uint32_t limits) {
    return lay_member(&(Shaper){mutation, PACKING_NONE, limits}, held, 0).type;
}

uint32_t mutation_block(Mutation *mutation, uint32_t held, Packing packing, uint32_t limits, SpvDecoration kind) {
    Shaper shaper = shaper_for(mutation, packing, limits);
    Layout members[MEMBER_LIMIT];
    uint32_t count = 1 + mutation_below(mutation, 3);
    uint32_t holder = mutation_below(mutation, count);
    for (uint32_t i = 0; i < count; i++)
        members[i] = lay_member(&shaper, i == holder ? held : mutation_any_leaf(mutation, limits), i != holder);
    // A scalar in the last lane's room makes a vector of three a packed one.
    if (packing && numeric_of_type(mutation->module, members[count - 1].type).lanes == 3)
        members[count++] = lay_leaf(&shaper, mutation_type(mutation, mutation_any_integer(mutation, 1)));
    if (limits & SHAPE_OPEN_ENDED)
        members[count++] = lay_array(&shaper, lay_member(&shaper, held, 1), 0);
    uint32_t type = lay_struct(&shaper, members, count).type;
    mutation_decorate(mutation, SPIRV_WORDS(type, kind));
    return type;
}

uint32_t mutation_address_block(Mutation *mutation, uint32_t address_type) {
    Shaper shaper = {mutation, PACKING_STD430};
    Layout address = lay_leaf(&shaper, address_type);
    Layout members[] = {address, address};
    if (mutation_percent(mutation, 12))
        members[0] = lay_array(&(Shaper){mutation, PACKING_STD140}, address, 2);
    uint32_t type = lay_struct(&shaper, members, 1 + mutation_below(mutation, 2)).type;
    mutation_decorate(mutation, SPIRV_WORDS(type, SpvDecorationBlock));
    return type;
}

static Layout lay_twin(const Shaper *shaper, uint32_t type) {
    Mutation *mutation = shaper->mutation;
    const SpirvInstruction *original = spirv_definition(mutation->module, type);
    if (original->opcode == SpvOpTypeArray) {
        Layout element = lay_twin(shaper, OPERAND(original, element_type));
        uint32_t array =
            mutation_declare(mutation, SpvOpTypeArray, 0, SPIRV_WORDS(element.type, OPERAND(original, length)));
        return lay_elements(shaper, element, array, spirv_part_count(mutation->module, type));
    }
    if (original->opcode != SpvOpTypeStruct)
        return lay_leaf(shaper, type);
    Layout *members = arena_array(mutation->module->arena, Layout, original->count);
    for (uint32_t i = 0; i < original->count; i++)
        members[i] = lay_twin(shaper, original->operands[i]);
    return lay_struct(shaper, members, original->count);
}

uint32_t mutation_twin(Mutation *mutation, uint32_t type, Packing packing) {
    Shaper shaper = shaper_for(mutation, packing, 0);
    return lay_twin(&shaper, type).type;
}
