// Integer matrix products, over weights that lie in the file in the order of their use:
// [panels, lines, 16 columns, 4 bytes].
#pragma once

#include "operator.h"

enum { PANEL_COLUMNS = 16, BLOCK_COLUMNS = 64 };  // the panels are padded to whole blocks
enum { LEVEL_ZERO = 128 };                        // the zero point of rows that have a sign

typedef struct {
    int64_t rows, columns, lines;
    const uint8_t *levels;  // [rows, lines × 4]: the quantised inputs
    const float *row_scales;
    const int8_t *weights;
    const int32_t *column_offsets;  // what the zero point adds to a sum; NULL if that point is 0
    const float *scales, *biases;   // by column; the biases may be NULL
    float *results;
    int64_t parts;  // `multiply` sets it
} Product;

// From a sum to its result, for a float or a vector of them. The product is rounded before the bias
// is added, so every kernel gives the same bits. `bias` is read only if there are `biases`.
#define SCALED(sum, scale, row_scale, biases, bias)           \
    ({                                                        \
        __auto_type scaled = (sum) * ((scale) * (row_scale)); \
        (biases) ? scaled + (bias) : scaled;                  \
    })

static inline bool holds_panels(const Tensor *weights, int64_t columns, int64_t lines) {
    const int64_t panels = parts_of(columns, BLOCK_COLUMNS) * BLOCK_COLUMNS / PANEL_COLUMNS;
    return SHAPED(*weights, panels, lines, PANEL_COLUMNS, 4);
}

// Gives the row's peak, and writes up to LEVELS_OVERRUN levels too many. With a zero point of 0,
// what is negative becomes 0.
enum { LEVELS_OVERRUN = 16 };
float quantize(const float *row, int64_t width, int zero_point, uint8_t *levels);
void multiply(const Product *product);
// The same results, bit for bit, from the weights [width, columns] of only the levels that are not
// 0. It does nothing, and says so, unless those are few.
bool multiply_if_sparse(const Product *product, const int8_t *weights, int64_t width);
// The same results too, for many rows where there is no VNNI. It says whether it has given them.
bool multiply_in_runs(const Product *product);
