// Cooperative matrices. Neither language says which invocation holds which element, so here each holds all of them,
// row by row. Loads and stores are then exact. A product is opaque, since its precision is the device's.
#pragma once

#include "ir/builder.h"

enum { MOST_COOPERATIVE_SIDE = 16 };

// Where a matrix lies in memory.
typedef struct {
    IrValue start;
    IrValue stride;        // from one row to the next, or one column; 64 bits wide
    uint32_t stride_unit;  // bytes
    uint32_t element_size; // bytes
    bool is_column_major;
} IrCooperativeLayout;

IrValue ir_cooperative_address(IrBuilder *builder, const IrCooperativeLayout *layout, uint32_t row, uint32_t column);

typedef struct {
    const IrValue *left, *right, *addend;
    uint32_t rows, inner, columns;
} IrCooperativeProduct;

// An element of left * right + addend.
IrValue ir_cooperative_element(IrBuilder *builder, const IrCooperativeProduct *product, uint32_t row, uint32_t column);
