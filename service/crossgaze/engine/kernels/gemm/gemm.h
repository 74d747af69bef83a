// int8 matrix products. The weights lie in the file in the order of their use: [panels, lines, 16
// columns, 4 bytes], where a line covers four inputs. A "level" is a quantised value.
#pragma once

#include "runtime/operator.h"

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

// Turns an integer sum into its result, for a float or a vector of them. The product is rounded
// before the bias is added, so every kernel gives the same bits. `bias` is read only if there are
// `biases`.
#define SCALED(sum, scale, row_scale, biases, bias)           \
    ({                                                        \
        __auto_type scaled = (sum) * ((scale) * (row_scale)); \
        (biases) ? scaled + (bias) : scaled;                  \
    })

static inline bool holds_panels(const Tensor *weights, int64_t columns, int64_t lines) {
    const int64_t panels = parts_of(columns, BLOCK_COLUMNS) * BLOCK_COLUMNS / PANEL_COLUMNS;
    return SHAPED(*weights, panels, lines, PANEL_COLUMNS, 4);
}

// `quantize` returns the row's largest magnitude, and may write up to LEVELS_OVERRUN levels past
// its end. With a zero point of 0, negative inputs become 0.
enum { LEVELS_OVERRUN = 16 };
float quantize(const float *row, int64_t width, int zero_point, uint8_t *levels);
void multiply(const Product *product);
// Gives the same bits as `multiply`, but reads only the weights [width, columns] of the levels that
// are not 0. Unless those are few, it does nothing and returns false.
bool multiply_if_sparse(const Product *product, const int8_t *weights, int64_t width);
// Gives the same bits too, faster for many rows on a processor without VNNI. Where it would not be
// faster, it does nothing and returns false.
bool multiply_in_runs(const Product *product);
