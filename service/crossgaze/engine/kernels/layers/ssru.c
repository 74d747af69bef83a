// HalfSsru: one step of a simpler simple recurrent unit (SSRU). Each hypothesis reads its parent's
// cell from the pool of slots, and writes its own.

#include "runtime/operator.h"
#include "simd/activations.h"

// ROW_LANES is read only by the function's ONNX body.
enum { PROJECTED, POOL, AGES, ROW_LANES, PLACES, SLOTS };
enum { PARENT_AGE = 2 };

Failure ssru(Call *call, const Tensor *inputs) {
    const Tensor projected = inputs[PROJECTED], ages = inputs[AGES];
    const int64_t lanes = inputs[POOL].shape[0], length = inputs[POOL].shape[2];
    const int64_t rows = projected.shape[0], width = inputs[POOL].shape[3], beams = ages.shape[1];
    REQUIRE(SHAPED(inputs[POOL], lanes, 1, length, width) && width % LANES == 0);
    REQUIRE(SHAPED(projected, rows, 2 * width) && SHAPED(ages, lanes, beams, length));
    REQUIRE(SHAPED(inputs[PLACES], rows) && all_within(&inputs[PLACES], 0, lanes * beams - 1));
    REQUIRE(SHAPED(inputs[SLOTS], rows) && all_within(&inputs[SLOTS], 0, length - 1));
    float *outputs = output(call, 0, (int64_t[]){rows, width}, 2);
    Half *pool = updated(call, 1, &inputs[POOL]);
    if (!outputs || !pool) return OUT_OF_MEMORY;

    const int64_t *places = inputs[PLACES].data, *slots = inputs[SLOTS].data;
    for (int64_t row = 0; row < rows; row++, outputs += width) {
        const float *candidates = (const float *)projected.data + row * 2 * width;
        const int64_t *own_ages = (const int64_t *)ages.data + places[row] * length;
        Half *cells = pool + places[row] / beams * length * width;
        int64_t parent = 0;
        while (parent < length && own_ages[parent] != PARENT_AGE) parent++;
        for (int64_t at = 0; at < width; at += LANES) {
            const Floats candidate = load(candidates + at);
            Floats before = {0};
            if (parent < length)
                before = __builtin_convertvector(*(Halves *)(cells + parent * width + at), Floats);
            const Floats cell =
                candidate + sigmoid(load(candidates + width + at)) * (before - candidate);
            *(Halves *)(cells + slots[row] * width + at) = __builtin_convertvector(cell, Halves);
            store(outputs + at, activated(cell, RELU));
        }
    }
    return NULL;
}
