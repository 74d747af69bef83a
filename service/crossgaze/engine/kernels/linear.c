// Int8Linear and Int8ReluLinear: quantise each row by its own peak, and multiply.

#include <stdlib.h>

#include "product.h"

enum { X, PANELS, SIZE, SCALES, OFFSETS, WEIGHTS_BY_INPUT = OFFSETS, BIASES };

// `by_input` holds the same weights [width, columns], and is NULL unless the rows are rectified.
static Failure project(Call *call, const Tensor *inputs, const int32_t *offsets,
                       const int8_t *by_input) {
    const Tensor x = inputs[X], weights = inputs[PANELS], scales = inputs[SCALES],
                 biases = inputs[BIASES];
    const int64_t rows = x.shape[0], width = x.shape[1], columns = scales.shape[0];
    const int64_t lines = parts_of(width, 4);
    REQUIRE(x.rank == 2 && scales.rank == 1 && rows && width && columns);
    REQUIRE(holds_panels(&weights, columns, lines) && (!biases.data || SHAPED(biases, columns)));

    float *results = output(call, 0, (int64_t[]){rows, columns}, 2);
    // The peaks, then the levels, and room for the last row's last group of eight.
    float *peaks = results ? malloc((rows + rows * lines + 1) * 4) : NULL;
    if (!peaks) return OUT_OF_MEMORY;
    uint8_t *levels = (uint8_t *)(peaks + rows);
    for (int64_t row = 0; row < rows; row++)
        peaks[row] = quantize((const float *)x.data + row * width, width, by_input ? 0 : LEVEL_ZERO,
                              levels + row * lines * 4);
    const Product product = {.rows = rows,
                             .columns = columns,
                             .lines = lines,
                             .levels = levels,
                             .row_scales = peaks,
                             .weights = weights.data,
                             .column_offsets = offsets,
                             .scales = scales.data,
                             .biases = biases.data,
                             .results = results};
    if (!by_input || !multiply_if_sparse(call, &product, by_input, width)) multiply(call, &product);
    free(peaks);
    return NULL;
}

Failure int8_linear(Call *call, const Tensor *inputs) {
    REQUIRE(SHAPED(inputs[OFFSETS], inputs[SCALES].shape[0]));
    return project(call, inputs, inputs[OFFSETS].data, NULL);
}

Failure int8_relu_linear(Call *call, const Tensor *inputs) {
    REQUIRE(SHAPED(inputs[WEIGHTS_BY_INPUT], inputs[X].shape[1], inputs[SCALES].shape[0]));
    return project(call, inputs, NULL, inputs[WEIGHTS_BY_INPUT].data);
}
