// MixHeads: add one layer's cross-attention to the weighted means of the heads.

#include <string.h>

#include "runtime/operator.h"

enum { WEIGHTS, MIXES, FIRST_HEAD, EARLIER };

Failure mix_heads(Call *call, const Tensor *inputs) {
    const Tensor weights = inputs[WEIGHTS], mixes = inputs[MIXES], earlier = inputs[EARLIER];
    const int64_t lanes = weights.shape[0], heads = weights.shape[1], count = mixes.shape[0];
    const int64_t shape[] = {lanes, count, weights.shape[2], weights.shape[3]};
    REQUIRE(weights.rank == 4 && mixes.rank == 2 &&
            (!earlier.data || has_shape(&earlier, shape, 4)));
    REQUIRE(SHAPED(inputs[FIRST_HEAD], 1) &&
            all_within(&inputs[FIRST_HEAD], 0, mixes.shape[1] - heads));
    float *mixed = output(call, 0, shape, 4);
    if (!mixed) return OUT_OF_MEMORY;

    const int64_t size = shape[2] * shape[3], bytes = lanes * count * size * sizeof(float);
    earlier.data ? memcpy(mixed, earlier.data, bytes) : memset(mixed, 0, bytes);
    const float *shares = (const float *)mixes.data + *(const int64_t *)inputs[FIRST_HEAD].data;
    for (int64_t lane = 0; lane < lanes; lane++)
        for (int64_t mix = 0; mix < count; mix++, mixed += size)
            for (int64_t head = 0; head < heads; head++) {
                const float share = shares[mix * mixes.shape[1] + head];
                const float *own = (const float *)weights.data + (lane * heads + head) * size;
                for (int64_t at = 0; share && at < size; at++) mixed[at] += share * own[at];
            }
    return NULL;
}
