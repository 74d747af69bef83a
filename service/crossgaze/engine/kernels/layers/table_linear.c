// Int8TableLinear: every logit, from weights that lie by token. That is slower than Int8Linear's
// layout, but lets a model keep one table for its embedding and its output layer.

#include <stdlib.h>

#include "gemm/token_logits.h"

enum { X, WEIGHTS, SCALES, BIASES };

Failure int8_table_linear(Call *call, const Tensor *inputs) {
    const int64_t rows = inputs[X].shape[0], width = inputs[X].shape[1];
    const int64_t size = inputs[WEIGHTS].shape[0];
    REQUIRE(SHAPED(inputs[X], rows, width) && SHAPED(inputs[WEIGHTS], size, width) && rows &&
            width);
    REQUIRE(SHAPED(inputs[SCALES], size) && SHAPED(inputs[BIASES], size));
    float *logits = output(call, 0, (int64_t[]){rows, size}, 2);
    float *peaks =
        logits ? malloc(rows * sizeof(float) + (rows + 1) * width + LEVELS_OVERRUN) : NULL;
    if (!peaks) return OUT_OF_MEMORY;
    uint8_t *zeros = memset(peaks + rows, LEVEL_ZERO, width), *levels = zeros + width;
    for (int64_t row = 0; row < rows; row++)
        peaks[row] = quantize((const float *)inputs[X].data + row * width, width, LEVEL_ZERO,
                              levels + row * width);

    const int8_t *weights = inputs[WEIGHTS].data;
    const float *scales = inputs[SCALES].data, *biases = inputs[BIASES].data;
    // A run of tokens fills whole cache lines of each row's logits.
    for (int64_t first = 0; first < size; first += BLOCK_COLUMNS) {
        const int64_t count = smaller(BLOCK_COLUMNS, size - first);
        int32_t offsets[BLOCK_COLUMNS];
        for (int64_t at = 0; at < count; at++)
            offsets[at] = dot(zeros, weights + (first + at) * width, width, false);
        for (int64_t row = 0; row < rows; row++)
            for (int64_t at = 0, id = first; at < count; at++, id++) {
                const int32_t sum = dot(levels + row * width, weights + id * width, width, false);
                logits[row * size + id] =
                    SCALED(sum - offsets[at], scales[id], peaks[row], biases, biases[id]);
            }
    }
    free(peaks);
    return NULL;
}
