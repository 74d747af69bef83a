// Integer matrix products, over weights that lie in the file in the order of their use:
// [panels, lines, 16 columns, 4 bytes]. A byte holds one int8 weight, or two of four bits.
#pragma once

#include "operator.h"

enum { PANEL_COLUMNS = 16, BLOCK_COLUMNS = 64 };  // the panels are padded to whole blocks

typedef struct {
    int64_t rows, columns, lines;
    // int8 weights take unsigned levels [rows, lines × 4]. Nibbles take signed levels
    // [rows, lines × 8], of which each line's first four meet the low halves of its bytes.
    bool nibbles;
    const void *levels;
    // NULL, or [rows, lines + 1]: for each row, the lines whose levels are not all 0, then -1.
    const int32_t *busy_lines;
    const float *row_scales;
    const int8_t *weights;
    const int32_t *offsets;  // what the zero point adds to a sum: by column, or for nibbles by row
    const float *scales, *biases;  // by column; the biases may be NULL
    float *results;
} Product;

static inline bool holds_panels(const Tensor *weights, int64_t columns, int64_t lines) {
    const int64_t panels = parts_of(columns, BLOCK_COLUMNS) * BLOCK_COLUMNS / PANEL_COLUMNS;
    return SHAPED(*weights, panels, lines, PANEL_COLUMNS, 4);
}

// Gives the row's peak, and writes whole groups of eight levels. With a zero point of 0, what is
// negative becomes 0.
float quantize(const float *row, int64_t width, int zero_point, uint8_t *levels);
void multiply(Call *call, const Product *product);
