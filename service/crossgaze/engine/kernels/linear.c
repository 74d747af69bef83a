// Int8Linear: quantise each row by its own peak, and multiply.

#include <stdlib.h>

#include "product.h"

// A line costs more alone than in a tile, so skipping pays only if this share at most is busy.
#define SPARSE_SHARE 0.4

// After a ReLU most of a trained model's inputs are zero: five lines of six in t5-small.
static bool find_busy_lines(const int32_t *levels, int64_t rows, int64_t lines, int32_t *busy_lines) {
    int64_t total = 0;
    for (int64_t row = 0; row < rows; row++, levels += lines, busy_lines += lines + 1) {
        int32_t count = 0;
        for (int32_t line = 0; line < lines; line++) {
            busy_lines[count] = line;
            count += levels[line] != 0;
        }
        busy_lines[count] = -1;
        total += count;
    }
    return total <= SPARSE_SHARE * rows * lines;
}

Failure int8_linear(Call *call, const Tensor *inputs) {
    const Tensor x = inputs[0], weights = inputs[1], scales = inputs[3], zero_point = inputs[4],
                 offsets = inputs[5], biases = inputs[6];
    const int64_t rows = x.shape[0], width = x.shape[1], columns = scales.shape[0];
    const int64_t lines = parts_of(width, 4);
    REQUIRE(x.rank == 2 && scales.rank == 1 && zero_point.rank == 0 && rows && width && columns);
    REQUIRE(holds_panels(&weights, columns, lines));
    REQUIRE(SHAPED(offsets, columns) && (!biases.data || SHAPED(biases, columns)));

    float *results = output(call, 0, (int64_t[]){rows, columns}, 2);
    float *peaks = results ? malloc(2 * rows * (lines + 1) * 4) : NULL;
    if (!peaks) return OUT_OF_MEMORY;
    int32_t *levels = (int32_t *)(peaks + rows), *busy_lines = levels + rows * lines;
    const uint8_t zero = *(const uint8_t *)zero_point.data;
    for (int64_t row = 0; row < rows; row++)
        peaks[row] = quantize((const float *)x.data + row * width, width, zero, (uint8_t *)(levels + row * lines));
    const bool sparse = zero == 0 && find_busy_lines(levels, rows, lines, busy_lines);
    multiply(call, &(Product){.rows = rows, .columns = columns, .lines = lines, .levels = levels,
                              .busy_lines = sparse ? busy_lines : NULL, .row_scales = peaks, .weights = weights.data, .offsets = offsets.data,
                              .scales = scales.data, .biases = biases.data, .results = results});
    free(peaks);
    return NULL;
}
