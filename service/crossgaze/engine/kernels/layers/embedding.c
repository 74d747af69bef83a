// Int8Embedding: each token's scaled embedding, plus that of its position.

#include "runtime/operator.h"

enum { IDS, POSITIONS, LEVELS, SCALES, FACTORS, POSITION_TABLE };

Failure int8_embedding(Call *call, const Tensor *inputs) {
    const Tensor ids = inputs[IDS], positions = inputs[POSITIONS], table = inputs[POSITION_TABLE];
    const int64_t tokens = inputs[LEVELS].shape[0], width = inputs[LEVELS].shape[1];
    REQUIRE(SHAPED(inputs[LEVELS], tokens, width) && SHAPED(inputs[SCALES], tokens));
    REQUIRE(SHAPED(table, table.shape[0], width) && SHAPED(inputs[FACTORS], 2));
    REQUIRE(ids.rank && SHAPED(positions, ids.shape[ids.rank - 1]));
    REQUIRE(all_within(&ids, 0, tokens - 1) && all_within(&positions, 0, table.shape[0] - 1));
    const int64_t rows = element_count(&ids);
    float *into = output(call, 0, (int64_t[]){rows, width}, 2);
    if (!into) return OUT_OF_MEMORY;

    const float *scales = inputs[SCALES].data, *factors = inputs[FACTORS].data;
    for (int64_t row = 0; row < rows; row++, into += width) {
        const int64_t id = ((const int64_t *)ids.data)[row];
        const int64_t position = ((const int64_t *)positions.data)[row % positions.shape[0]];
        const int8_t *levels = (const int8_t *)inputs[LEVELS].data + id * width;
        const float *own = (const float *)table.data + position * width;
        const float scale = scales[id] * factors[position > 0];
        for (int64_t at = 0; at < width; at++) into[at] = levels[at] * scale + own[at];
    }
    return NULL;
}
