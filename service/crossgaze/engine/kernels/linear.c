// Int8Linear and Int8ReluLinear: quantise each row by its own peak, and multiply.

#include <stdlib.h>

#include "product.h"

// `by_input` holds the same weights [width, columns], and is NULL unless the rows are rectified.
static Failure project(Call *call, const Tensor *inputs, const int32_t *offsets,
                       const int8_t *by_input) {
    const Tensor x = inputs[0], weights = inputs[1], scales = inputs[3], biases = inputs[5];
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
                             .offsets = offsets,
                             .scales = scales.data,
                             .biases = biases.data,
                             .results = results};
    if (!by_input || !multiply_if_sparse(call, &product, by_input, width)) multiply(call, &product);
    free(peaks);
    return NULL;
}

Failure int8_linear(Call *call, const Tensor *inputs) {
    REQUIRE(SHAPED(inputs[4], inputs[3].shape[0]));
    return project(call, inputs, inputs[4].data, NULL);
}

Failure int8_relu_linear(Call *call, const Tensor *inputs) {
    REQUIRE(SHAPED(inputs[4], inputs[0].shape[1], inputs[3].shape[0]));
    return project(call, inputs, NULL, inputs[4].data);
}
