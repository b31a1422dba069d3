// Arithmetic on matrices. A matrix is an array of columns, so each instruction is written out column by column, as
// SPIR-V defines it.
#include "translator/reference/lowering.h"

#include <spirv/unified1/GLSL.std.450.h>

#define NO_LINE UINT32_MAX

static const char *entry_at(Lowering *lowering, Place matrix, uint32_t column, uint32_t row) {
    return place_part(lowering, place_part(lowering, matrix, column), row).text;
}

static const char *scaled(Lowering *lowering, Place vector, const char *factor) {
    return arithmetic_float(lowering, vector.text, '*',
                            lowering_format(lowering, "%s(%s)", type_name(lowering, vector.type), factor));
}

static const char *times_vector(Lowering *lowering, Place matrix, Place vector) {
    const char *sum = NULL;
    for (uint32_t i = 0; i < type_length(lowering, matrix.type); i++) {
        const char *term = scaled(lowering, place_part(lowering, matrix, i), place_part(lowering, vector, i).text);
        sum = sum ? arithmetic_float(lowering, sum, '+', term) : term;
    }
    return sum;
}

static const char *row_of(Lowering *lowering, Place matrix, uint32_t row, uint32_t type) {
    Text entries = {lowering->arena};
    for (uint32_t i = 0; i < type_length(lowering, matrix.type); i++)
        list_append(&entries, entry_at(lowering, matrix, i, row));
    return lowering_format(lowering, "%s(%s)", type_name(lowering, type), text_string(&entries));
}

// The determinant of a square matrix, without that column and that row unless they are NO_LINE.
static const char *minor_of(Lowering *lowering, Place matrix, uint32_t column, uint32_t row) {
    Numeric lanes = type_numeric(lowering, spirv_part_type(lowering->module, matrix.type, 0));
    uint32_t size = lanes.lanes;
    lanes.lanes -= column != NO_LINE;
    if (lanes.lanes == 1)
        return entry_at(lowering, matrix, !column, !row);
    Text columns = {lowering->arena};
    for (uint32_t c = 0; c < size; c++) {
        Text entries = {lowering->arena};
        for (uint32_t r = 0; r < size && c != column; r++)
            if (r != row)
                list_append(&entries, entry_at(lowering, matrix, c, r));
        if (c != column)
            list_append(&columns,
                        lowering_format(lowering, "%s(%s)", numeric_name(lowering, lanes), text_string(&entries)));
    }
    return lowering_format(lowering, "determinant(%sx%u(%s))", numeric_name(lowering, lanes), lanes.lanes,
                           text_string(&columns));
}

// The adjugate, over the determinant. The first column of the one and the first row of the matrix give the other.
static void invert(Lowering *lowering, Place result, Place matrix) {
    uint32_t size = type_length(lowering, matrix.type);
    for (uint32_t column = 0; column < size; column++)
        for (uint32_t row = 0; row < size; row++)
            line_add(lowering, "%s = %s%s;", entry_at(lowering, result, column, row), (column + row) % 2 ? "-" : "",
                     minor_of(lowering, matrix, row, column));
    Place first = place_part(lowering, result, 0);
    Place volume = place_fresh(lowering, "determinant", spirv_part_type(lowering->module, first.type, 0));
    const char *scalar = type_name(lowering, volume.type);
    line_add(lowering, "%s = dot(%s, %s);", volume.text, first.text, row_of(lowering, matrix, 0, first.type));
    // Any value will do for a singular matrix. This one divides nothing by zero.
    for (uint32_t column = 0; column < size; column++)
        line_add(lowering, "%1$s = %2$s == %3$s(0) ? %4$s : %1$s * (%3$s(1) / %2$s);",
                 place_part(lowering, result, column).text, volume.text, scalar,
                 place_part(lowering, matrix, column).text);
}

// A column or a lane of the result, which has that type.
static const char *result_part(Lowering *lowering, const SpirvInstruction *instruction, uint32_t i, uint32_t type) {
    Place left = place_of_value(lowering, instruction->operands[0]);
    if (instruction->opcode == SpvOpTranspose)
        return row_of(lowering, left, i, type);
    Place right = place_of_value(lowering, instruction->operands[1]);
    switch (instruction->opcode) {
    case SpvOpMatrixTimesScalar: return scaled(lowering, place_part(lowering, left, i), right.text);
    case SpvOpVectorTimesMatrix: return arithmetic_dot(lowering, left, place_part(lowering, right, i));
    case SpvOpMatrixTimesMatrix: return times_vector(lowering, left, place_part(lowering, right, i));
    default: return scaled(lowering, left, place_part(lowering, right, i).text);
    }
}

static bool lower_extended(Lowering *lowering, const SpirvInstruction *instruction) {
    uint32_t number = arithmetic_glsl_number(lowering, instruction);
    if (number != GLSLstd450Determinant && number != GLSLstd450MatrixInverse)
        return false;
    Place matrix = place_of_value(lowering, instruction->operands[2]);
    if (number == GLSLstd450Determinant)
        line_define(lowering, minor_of(lowering, matrix, NO_LINE, NO_LINE));
    else
        invert(lowering, (Place){line_declare(lowering), instruction->type, "thread"}, matrix);
    return true;
}

bool matrix_lower(Lowering *lowering) {
    const SpirvInstruction *instruction = lowering->instruction;
    switch (instruction->opcode) {
    case SpvOpMatrixTimesVector: {
        Place matrix = place_of_value(lowering, instruction->operands[0]);
        line_define(lowering, times_vector(lowering, matrix, place_of_value(lowering, instruction->operands[1])));
        return true;
    }
    case SpvOpTranspose:
    case SpvOpMatrixTimesScalar:
    case SpvOpVectorTimesMatrix:
    case SpvOpMatrixTimesMatrix:
    case SpvOpOuterProduct: {
        Place result = {line_declare(lowering), instruction->type, "thread"};
        for (uint32_t i = 0; i < type_length(lowering, result.type); i++) {
            Place part = place_part(lowering, result, i);
            line_add(lowering, "%s = %s;", part.text, result_part(lowering, instruction, i, part.type));
        }
        return true;
    }
    default: return lower_extended(lowering, instruction);
    }
}
