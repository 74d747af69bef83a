// One head's attention for four queries at a time, so that each key and value is read only once.
#pragma once

#include <math.h>

#include "runtime/operator.h"
#include "simd/vectors.h"

enum { TOGETHER = 4, SLOTS_A_VECTOR = LANES / TOGETHER };
enum { WIDTH_STEP = 16, MASKED = -30000 };  // as in the export's multi_head.py and manifest.py

// One head's keys and values. `is_half` is a compile-time constant wherever this is used.
typedef struct {
    bool is_half;
    const void *keys, *values;
    int64_t count, width, stride;  // `stride` is from slot to slot, in elements
    // The distance in bytes from a key or a value to the same one of the next head.
    int64_t ahead;
} Head;

INLINE const char *number_at(const Head h, const void *numbers, int64_t slot, int64_t at) {
    return (const char *)numbers + (slot * h.stride + at) * (h.is_half ? 2 : 4);
}

// Attention is bound by memory, so each read prefetches the same place in the next head.
INLINE Floats read_numbers(const Head h, const void *numbers, int64_t slot, int64_t at) {
    const char *address = number_at(h, numbers, slot, at);
    if (h.ahead && at * (h.is_half ? 2 : 4) % CACHE_LINE == 0) prefetch(address + h.ahead);
    return h.is_half ? __builtin_convertvector(*(const Halves *)address, Floats)
                     : load((const float *)address);
}

#if LANES == 16
#define EACH_LANE(f, span) EIGHT_LANES(f, span, 0), EIGHT_LANES(f, span, 8)
#else
#define EACH_LANE(f, span) EIGHT_LANES(f, span, 0)
#endif
#define EIGHT_LANES(f, span, at)                                                     \
    f(at, span), f(at + 1, span), f(at + 2, span), f(at + 3, span), f(at + 4, span), \
        f(at + 5, span), f(at + 6, span), f(at + 7, span)
#define OWN(lane, span) ((lane) & (span) ? LANES + (lane) : (lane))
#define OTHER(lane, span) (OWN(lane, span) ^ (span))
// Adds lanes that are `span` apart: a's where a lane's number lacks that bit, and b's elsewhere.
#define FOLDED(a, b, span)                                 \
    (__builtin_shufflevector(a, b, EACH_LANE(OWN, span)) + \
     __builtin_shufflevector(a, b, EACH_LANE(OTHER, span)))

// Lane i is the sum of vector i.
INLINE Floats sums_of(const Floats x[LANES]) {
    Floats fours[SLOTS_A_VECTOR];
#pragma unroll
    for (int at = 0; at < SLOTS_A_VECTOR; at++, x += 4) {
        const Floats first = FOLDED(x[0], x[1], 1), second = FOLDED(x[2], x[3], 1);
        fours[at] = FOLDED(first, second, 2);
    }
    const Floats eights = FOLDED(fours[0], fours[1], 4);
#if LANES == 16
    const Floats others = FOLDED(fours[2], fours[3], 4);
    return FOLDED(eights, others, 8);
#else
    return eights;
#endif
}

// Adds each key's product with the queries to its scores.
INLINE void score(const Head h, const float *queries[TOGETHER], __m128 *scores) {
    for (int64_t first = 0; first < h.count; first += SLOTS_A_VECTOR) {
        Floats sums[LANES] = {0};
#pragma unroll 2
        for (int64_t at = 0; at < h.width; at += LANES)
#pragma unroll
            for (int slot = 0; slot < SLOTS_A_VECTOR; slot++) {
                const Floats key = read_numbers(h, h.keys, smaller(first + slot, h.count - 1), at);
#pragma unroll
                for (int each = 0; each < TOGETHER; each++)
                    sums[slot * TOGETHER + each] += key * load(queries[each] + at);
            }
        *(Floats *)(scores + first) += sums_of(sums);
    }
}

#define OF_FOUR(lane, span) ((lane) % 4)
INLINE Floats tiled(__m128 four) {
    return __builtin_shufflevector(four, four, EACH_LANE(OF_FOUR, 0));
}

INLINE void softmax(__m128 *scores, int64_t count) {
    Floats *vectors = (Floats *)scores, peaks = repeated(-INFINITY), sums = {0};
    const int64_t size = parts_of(count, SLOTS_A_VECTOR);
    for (int64_t at = 0; at < size; at++) peaks = greater(peaks, vectors[at]);
    peaks = tiled(four_peaks(peaks));
    for (int64_t at = 0; at < size; at++) sums += vectors[at] = exponential(vectors[at] - peaks);
    const Floats factors = tiled(1 / four_sums(sums));
    for (int64_t at = 0; at < size; at++) vectors[at] *= factors;
}

INLINE void mix_columns(const Head h, int vectors, int64_t at, const __m128 *weights,
                        float *contexts[TOGETHER]) {
    Floats sums[TOGETHER][LANES / 4] = {0};
    for (int64_t slot = 0; slot < h.count; slot++)
#pragma unroll
        for (int vector = 0; vector < vectors; vector++) {
            const Floats value = read_numbers(h, h.values, slot, at + vector * LANES);
#pragma unroll
            for (int each = 0; each < TOGETHER; each++)
                sums[each][vector] += value * ((const float *)(weights + slot))[each];
        }
#pragma unroll
    for (int each = 0; each < TOGETHER; each++)
#pragma unroll
        for (int vector = 0; vector < vectors; vector++)
            store(contexts[each] + at + vector * LANES, sums[each][vector]);
}

// `scores` holds the slots' biases, with room for SLOTS_A_VECTOR more, and is left with the
// weights.
INLINE void attend_with(const Head h, const float *queries[TOGETHER], __m128 *scores,
                        float *contexts[TOGETHER]) {
    enum { MOST = LANES / 4 };  // vectors, whose sums fill half of the registers
    store((float *)(scores + h.count), repeated(-INFINITY));
    score(h, queries, scores);
    softmax(scores, h.count);
    int64_t at = 0;
    for (; at + MOST * LANES <= h.width; at += MOST * LANES)
        mix_columns(h, MOST, at, scores, contexts);
    for (; at < h.width; at += LANES) mix_columns(h, 1, at, scores, contexts);
}

// Runs `statement` with a constant width if the head has one of the two usual widths, so that its
// loops are unrolled.
#define WITH_USUAL_WIDTH(h, statement) \
    if (h.width == 64) {               \
        h.width = 64, statement;       \
    } else if (h.width == 32) {        \
        h.width = 32, statement;       \
    } else {                           \
        statement;                     \
    }

INLINE void attend(Head h, const float *queries[TOGETHER], __m128 *scores,
                   float *contexts[TOGETHER]){
    WITH_USUAL_WIDTH(h, attend_with(h, queries, scores, contexts))}

// Attention for the single query of a greedy search, with one vector lane for each slot. `weights`
// must have room for LANES more slots.
INLINE void attend_alone(const Head h, const float *query, const float *biases, float *weights,
                         float *context) {
    Floats peaks = repeated(-INFINITY), sums = {0};
    for (int64_t first = 0; first < h.count; first += LANES) {
        Floats products[LANES] = {0};
        for (int64_t at = 0; at < h.width; at += LANES)
#pragma unroll
            for (int slot = 0; slot < LANES; slot++)
                products[slot] += load(query + at) *
                                  read_numbers(h, h.keys, smaller(first + slot, h.count - 1), at);
        const Floats scores =
            sums_of(products) + load_some(biases + first, h.count - first, -INFINITY);
        store(weights + first, scores), peaks = greater(peaks, scores);
    }
    const float peak = peak_of(peaks);
    for (int64_t first = 0; first < h.count; first += LANES) {
        const Floats own = exponential(load(weights + first) - peak);
        store(weights + first, own), sums += own;
    }
    const float factor = 1 / sum_of(sums);
    for (int64_t first = 0; first < h.count; first += LANES)
        store(weights + first, load(weights + first) * factor);
    for (int64_t at = 0; at < h.width; at += WIDTH_STEP) {
        Floats mixed[2][WIDTH_STEP / LANES] = {0};  // of the even slots and of the odd ones
        for (int64_t slot = 0; slot < h.count; slot += 2)
#pragma unroll
            for (int odd = 0; odd < 2; odd++)
#pragma unroll
                for (int part = 0; part < WIDTH_STEP / LANES; part++)
                    mixed[odd][part] += weights[slot + odd] *
                                        read_numbers(h, h.values, smaller(slot + odd, h.count - 1),
                                                     at + part * LANES);
        for (int part = 0; part < WIDTH_STEP / LANES; part++)
            store(context + at + part * LANES, mixed[0][part] + mixed[1][part]);
    }
}
