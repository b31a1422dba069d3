// An image is an array of texels under the layout of property.h. Which image a handle names may be known only at run
// time, so the code asks for its properties; they fold away as soon as it is known.
#include "ir/image.h"

#include "ir/building.h"
#include "ir/opaque.h"

static IrValue word(IrBuilder *builder, uint32_t bits) {
    return ir_constant(builder, 32, bits);
}

static IrValue or_zero(IrBuilder *builder, IrValue value) {
    return value ? value : word(builder, 0);
}

IrValue ir_image_extent(IrBuilder *builder, IrValue image, ImageExtent extent) {
    return ir_property(builder, image, (Property)extent);
}

IrTexel ir_texture2d_texel(IrBuilder *builder, IrValue image, IrValue x, IrValue y) {
    if (!builder->world->any_folded)
        return (IrTexel){x, y};
    IrValue folded = ir_has(builder, image, PROPERTY_FOLD_WIDTH);
    IrValue index = ir_ternary(builder, OP_ROW_MAJOR, x, y, ir_property(builder, image, PROPERTY_FOLD_WIDTH));
    return (IrTexel){ir_select(builder, folded, index, x), ir_select(builder, folded, word(builder, 0), y)};
}

IrValue ir_texture2d_extent(IrBuilder *builder, IrValue image, ImageExtent extent) {
    IrValue plain = ir_image_extent(builder, image, extent);
    if (extent > EXTENT_HEIGHT || !builder->world->any_folded)
        return plain;
    // MoltenVK makes the texture as wide as the buffer when one row holds it, and rounds the rows up otherwise.
    IrValue row = ir_property(builder, image, PROPERTY_FOLD_WIDTH);
    IrValue texels = ir_image_extent(builder, image, EXTENT_WIDTH), one = word(builder, 1), folded;
    if (extent == EXTENT_WIDTH)
        folded = ir_binary(builder, OP_UMIN, texels, row);
    else
        folded =
            ir_binary(builder, OP_ADD, ir_binary(builder, OP_UDIV, ir_binary(builder, OP_SUB, texels, one), row), one);
    return ir_select(builder, ir_has(builder, image, PROPERTY_FOLD_WIDTH), folded, plain);
}

IrValue ir_cube_z(IrBuilder *builder, IrValue face, IrValue layer) {
    return layer ? ir_ternary(builder, OP_ROW_MAJOR, face, layer, word(builder, 6)) : face;
}

// The width rounded up to a multiple of the row alignment.
static IrValue padded_width(IrBuilder *builder, IrValue image) {
    IrValue bytes = word(builder, builder->world->row_alignment);
    if (builder->world->row_alignment_free) {
        IrValue given = ir_is_row_alignment_given(builder);
        bytes = ir_select(builder, given, ir_given_row_alignment(builder), bytes);
    }
    IrValue texels = ir_binary(builder, OP_UDIV, bytes, word(builder, 4));
    IrValue slack = ir_binary(builder, OP_SUB, texels, word(builder, 1));
    IrValue reach = ir_binary(builder, OP_ADD, ir_image_extent(builder, image, EXTENT_WIDTH), slack);
    return ir_binary(builder, OP_AND, reach, ir_unary(builder, OP_NOT, slack));
}

static IrValue is_inside(IrBuilder *builder, IrValue image, IrTexel texel) {
    const IrValue coordinates[] = {texel.x, texel.y, texel.z, texel.sample};
    IrValue inside = ir_constant(builder, 1, 1);
    for (ImageExtent axis = EXTENT_WIDTH; axis <= EXTENT_SAMPLES; axis++) {
        if (!coordinates[axis])
            continue;
        IrValue extent = ir_image_extent(builder, image, axis);
        if (axis == EXTENT_Z)
            extent = ir_binary(builder, OP_MUL, extent, ir_property(builder, image, PROPERTY_FACES));
        inside = ir_binary(builder, OP_AND, inside, ir_binary(builder, OP_ULT, coordinates[axis], extent));
    }
    return inside;
}

static IrValue add_plane(IrBuilder *builder, IrValue index, IrValue coordinate, uint32_t shift) {
    if (!coordinate)
        return index;
    IrValue wide = ir_convert(builder, OP_ZEXT, coordinate, 64);
    return ir_binary(builder, OP_ADD, index, ir_binary(builder, OP_MUL, wide, ir_constant(builder, 64, 1ULL << shift)));
}

static bool is_false(const IrBuilder *builder, IrValue condition) {
    uint64_t known;
    return ir_is_constant(builder, condition, &known) && !known;
}

static IrValue in_rows(IrBuilder *builder, IrValue pitch, IrValue row, IrValue x) {
    IrValue index = row ? ir_binary(builder, OP_ADD, ir_binary(builder, OP_MUL, pitch, row), x) : x;
    return ir_convert(builder, OP_ZEXT, index, 64);
}

static IrValue texel_index(IrBuilder *builder, IrValue image, IrTexel texel) {
    IrValue x = or_zero(builder, texel.x), row = texel.y;
    IrValue index = add_plane(builder, in_rows(builder, word(builder, TEXEL_PITCH), row, x), texel.z, TEXEL_Z_SHIFT);
    IrValue has_rows = ir_has(builder, image, PROPERTY_HAS_ROWS);
    if (builder->world->any_backed && !is_false(builder, has_rows)) {
        if (texel.z) {
            IrValue above = ir_binary(builder, OP_MUL, texel.z, ir_image_extent(builder, image, EXTENT_HEIGHT));
            row = ir_binary(builder, OP_ADD, above, or_zero(builder, row));
        }
        index = ir_select(builder, has_rows, in_rows(builder, padded_width(builder, image), row, x), index);
    }
    return add_plane(builder, index, texel.sample, TEXEL_SAMPLE_SHIFT);
}

static IrValue texel_address(IrBuilder *builder, IrValue image, IrTexel texel) {
    IrValue index = texel_index(builder, image, texel);
    IrValue channels = ir_property(builder, image, PROPERTY_CHANNELS);
    IrValue size = ir_binary(builder, OP_MUL, channels, ir_property(builder, image, PROPERTY_LANE_SIZE));
    return ir_displace(builder, image, ir_binary(builder, OP_MUL, index, ir_convert(builder, OP_ZEXT, size, 64)));
}

IrValue ir_texel_pointer(IrBuilder *builder, IrValue image, IrTexel texel) {
    IrValue outside = ir_unary(builder, OP_NOT, is_inside(builder, image, texel));
    return ir_poison_if(builder, outside, texel_address(builder, image, texel));
}

// Opens a block that runs only under the condition, and returns the one to go on in.
static IrBlock begin_if(IrBuilder *builder, IrValue condition) {
    IrBlock then = ir_block(builder), after = ir_block(builder);
    ir_branch(builder, condition, then, after);
    ir_enter(builder, then);
    return after;
}

static void end_if(IrBuilder *builder, IrBlock after) {
    ir_jump(builder, after);
    ir_enter(builder, after);
}

static IrValue has_channel(IrBuilder *builder, IrValue image, uint32_t lane) {
    return ir_binary(builder, OP_ULT, word(builder, lane), ir_property(builder, image, PROPERTY_CHANNELS));
}

// An image's lanes are kept at least 32 bits wide, whatever width an access has.
static uint32_t stored_width(uint32_t width) {
    return width == 64 ? 64 : 32;
}

// MSL that has promised to check its reads may not count on what Metal gives for one outside the image.
static IrValue outside_lane(IrBuilder *builder, IrValue image, uint32_t lane, uint32_t width) {
    return builder->world->checks_texels ? ir_opaque(builder, "a texel outside the image", lane, width, &image, 1)
                                         : ir_constant(builder, width, 0);
}

void ir_image_read(IrBuilder *builder, IrValue image, IrTexel texel, uint32_t width, bool is_float, IrValue lanes[4]) {
    IrValue inside = is_inside(builder, image, texel), address = texel_address(builder, image, texel);
    bool is_msl = builder->program->side == SIDE_MSL;
    if (!is_msl)
        ir_require(builder, inside);
    uint32_t stored = stored_width(width);
    for (uint32_t lane = 0; lane < 4; lane++) {
        IrValue present = has_channel(builder, image, lane), zero = ir_constant(builder, stored, 0), value = zero;
        if (!is_false(builder, present)) {
            // A lane that is absent is loaded from the texel's start and thrown away, which needs no branch.
            IrValue pointer = ir_select(builder, present, ir_offset(builder, address, lane * stored / 8), address);
            value = ir_load(builder, pointer, stored, is_float);
            // The SPIR-V side has the same term, though it never takes the second arm.
            value = ir_select(builder, inside, value, outside_lane(builder, image, lane, stored));
        }
        IrValue missing = lane < 3 ? zero : ir_constant(builder, stored, is_float ? bits_from_float(1, stored) : 1);
        value = ir_select(builder, present, value, missing);
        lanes[lane] = ir_convert(builder, is_float ? OP_FCONVERT : OP_ZEXT, value, width);
    }
}

void ir_image_write(IrBuilder *builder, IrValue image, IrTexel texel, const IrValue lanes[4]) {
    IrValue address = texel_address(builder, image, texel);
    IrBlock after = begin_if(builder, is_inside(builder, image, texel));
    for (uint32_t lane = 0; lane < 4 && lanes[lane]; lane++) {
        IrValue present = has_channel(builder, image, lane);
        if (is_false(builder, present))
            break;
        IrBlock next = begin_if(builder, present);
        uint32_t width = ir_width(builder, lanes[lane]), stored = stored_width(width);
        IrValue value = lanes[lane], exact = ir_has(builder, image, PROPERTY_IS_EXACT);
        IrValue converted =
            ir_opaque_means(builder, OPAQUE_TEXEL_FORMAT,
                            ir_opaque(builder, "texel format", lane, stored, (IrValue[]){image, value}, 2));
        ir_store(builder, ir_offset(builder, address, lane * stored / 8),
                 width == stored ? ir_select(builder, exact, value, converted) : converted);
        end_if(builder, next);
    }
    end_if(builder, after);
}
