// Vector and matrix maths over scalar values. Both front ends go through these calls, so that a SPIR-V instruction
// and the MSL that spells it become the same IR.
//
// A matrix is its columns, one after the other, with no padding. Lane-by-lane operators (matrix + matrix, matrix or
// vector times scalar) need nothing from here: they are OP_FADD, OP_FSUB and OP_FMUL on each lane. On floats,
// `a != b` is `not (a == b)`, `a > b` is `b < a`, `a >= b` is `b <= a`, and `-a` is OP_FNEG.
#pragma once

#include "ir/builder.h"

#include <spirv/unified1/GLSL.std.450.h>

// A scalar, a vector or a matrix.
typedef struct {
    uint32_t rows;    // the lanes of a vector
    uint32_t columns; // 1 unless it is a matrix
    IrValue at[16];
} IrMatrix;

// The operation over all the lanes, from the first to the last.
IrValue ir_fold(IrBuilder *builder, Operation operation, const IrValue *lanes, uint32_t count);
IrValue ir_dot(IrBuilder *builder, const IrValue *a, const IrValue *b, uint32_t lanes);
// The float product of a `rows` x `inner` matrix and an `inner` x `columns` one, into `result`, which overlaps
// neither. A vector on the left has one row, and a vector on the right one column.
void ir_product(IrBuilder *builder, const IrValue *left, const IrValue *right, uint32_t rows, uint32_t inner,
                uint32_t columns, IrValue *result);
IrMatrix ir_transpose(const IrMatrix *matrix);

// A function of GLSL.std.450, without its undefined cases. Arguments that the function takes lane by lane have equal
// sizes. Modf and Frexp, in both forms, give their second result as a second column. False if it is not modelled.
bool ir_math(IrBuilder *builder, enum GLSLstd450 function, const IrMatrix *arguments, IrMatrix *result);
// How many values it takes; the pointer of Modf and Frexp is not among them.
uint32_t ir_math_arguments(enum GLSLstd450 function);

IrValue ir_is_nan(IrBuilder *builder, IrValue value);
IrValue ir_is_infinite(IrBuilder *builder, IrValue value);
IrValue ir_is_normal(IrBuilder *builder, IrValue value);
// Whether either is a NaN.
IrValue ir_is_unordered(IrBuilder *builder, IrValue a, IrValue b);
IrValue ir_copy_sign(IrBuilder *builder, IrValue magnitude, IrValue sign);
// A float constant as wide as `like`.
IrValue ir_float_like(IrBuilder *builder, IrValue like, double value);
// The remainder of floats with the sign of the dividend.
IrValue ir_float_remainder(IrBuilder *builder, IrValue dividend, IrValue divisor);

// OP_ADD or OP_SUB, held to the range of the type.
IrValue ir_saturating(IrBuilder *builder, Operation operation, IrValue a, IrValue b, bool is_signed);

// |a - b|, and (a + b) / 2 rounded down or up, both without overflow.
IrValue ir_absolute_difference(IrBuilder *builder, IrValue a, IrValue b, bool is_signed);
IrValue ir_average(IrBuilder *builder, IrValue a, IrValue b, bool is_signed, bool rounds_up);

typedef enum { PICK_LEAST, PICK_GREATEST, PICK_MIDDLE } Pick;

// One of three values. `scalar` is SHAPE_INT, SHAPE_UINT or SHAPE_FLOAT.
IrValue ir_pick_of_three(IrBuilder *builder, Pick pick, ShapeKind scalar, const IrValue x[3]);

// Bit fields. `offset` and `count` are 32 bits wide; the result is poison if the field leaves the value.
IrValue ir_extract_bits(IrBuilder *builder, IrValue value, IrValue offset, IrValue count, bool is_signed);
IrValue ir_insert_bits(IrBuilder *builder, IrValue base, IrValue field, IrValue offset, IrValue count);

// The same bits as `count` lanes of another width, low bits first. Equal widths give the values themselves.
void ir_bitcast(IrBuilder *builder, const IrValue *from, uint32_t width, uint32_t count, IrValue *result);
