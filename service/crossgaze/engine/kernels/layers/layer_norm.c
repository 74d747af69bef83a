// AddAndNorm: a residual sum and its layer norm, or its root-mean-square norm if there is no bias.

#include "runtime/operator.h"
#include "simd/vectors.h"

Failure add_and_norm(Call *call, const Tensor *inputs) {
    const Tensor stream = inputs[0], update = inputs[1], gain = inputs[2], epsilon = inputs[3],
                 bias = inputs[4];
    const int64_t rows = stream.shape[0], width = stream.shape[1];
    REQUIRE(stream.rank == 2 && SHAPED(update, rows, width) && epsilon.rank == 0);
    REQUIRE(SHAPED(gain, width) && (!bias.data || SHAPED(bias, width)));
    float *normed = output(call, 0, stream.shape, 2), *total = output(call, 1, stream.shape, 2);
    if (!normed || !total) return OUT_OF_MEMORY;

    const float *a = stream.data, *b = update.data, *gains = gain.data, *biases = bias.data;
    for (int64_t row = 0; row < rows;
         row++, a += width, b += width, normed += width, total += width) {
        Floats sums = repeated(0), squares = repeated(0);
        for (int64_t at = 0; at < width; at += LANES) {
            Floats x = load_some(a + at, width - at, 0) + load_some(b + at, width - at, 0);
            store_some(total + at, width - at, x);
            sums += x;
        }
        const float mean = biases ? sum_of(sums) / width : 0;
        for (int64_t at = 0; at < width; at += LANES) {
            Floats x = load_some(total + at, width - at, mean) - mean;
            squares += x * x;
        }
        const float factor = 1 / __builtin_sqrtf(sum_of(squares) / width + *(float *)epsilon.data);
        for (int64_t at = 0, left = width; left > 0; at += LANES, left -= LANES) {
            Floats x =
                (load_some(total + at, left, 0) - mean) * factor * load_some(gains + at, left, 0);
            store_some(normed + at, left, biases ? x + load_some(biases + at, left, 0) : x);
        }
    }
    return NULL;
}
