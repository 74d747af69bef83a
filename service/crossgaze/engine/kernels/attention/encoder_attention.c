// SequenceAttention: the encoder's self-attention. It reads the projected rows and writes rows, so
// nothing is transposed.

#include <stdlib.h>

#include "attention/head.h"

enum { PROJECTED, PADDING, HEADS, BIASES };

typedef struct {
    int64_t sentences, length, heads, width;
    const float *projected;  // [sentences × length, 3, heads, width]
    const float *padding;    // [sentences, length]: MASKED beyond a sentence's end
    const float *biases;     // [heads, length, length], or NULL
    float *contexts;         // [sentences × length, heads, width]
    __m128 *scratch;         // [MAX_PARTS, length + SLOTS_A_VECTOR]
} Sequences;

static void attend_in(const Sequences *s, int64_t sentence, int64_t head, __m128 *scores) {
    const int64_t length = s->length, all_heads = s->heads * s->width, stride = 3 * all_heads;
    const float *padding = s->padding + sentence * length;
    const float *start = s->projected + sentence * length * stride + head * s->width;
    Head h = {.keys = start + all_heads,
              .values = start + 2 * all_heads,
              .count = length,
              .width = s->width,
              .stride = stride};
    while (h.count && padding[h.count - 1] <= MASKED) h.count--;
    for (int64_t first = 0; first < length; first += TOGETHER) {
        const float *queries[TOGETHER];
        float *contexts[TOGETHER];
        for (int64_t slot = 0; slot < h.count; slot++) scores[slot] = _mm_set1_ps(padding[slot]);
        for (int each = 0; each < TOGETHER; each++) {
            const int64_t position = smaller(first + each, length - 1);
            queries[each] = start + position * stride;
            contexts[each] =
                s->contexts + (sentence * length + position) * all_heads + head * s->width;
            for (int64_t slot = 0; s->biases && slot < h.count; slot++)
                ((float *)(scores + slot))[each] +=
                    s->biases[(head * length + position) * length + slot];
        }
        attend(h, queries, scores, contexts);
    }
}

static void attend_part(void *job, size_t part) {
    const Sequences *s = job;
    const int64_t all = s->sentences * s->heads;
    for (int64_t at = all * part / MAX_PARTS; at < all * (part + 1) / MAX_PARTS; at++)
        attend_in(s, at / s->heads, at % s->heads,
                  s->scratch + part * (s->length + SLOTS_A_VECTOR));
}

Failure sequence_attention(Call *call, const Tensor *inputs) {
    const Tensor projected = inputs[PROJECTED], padding = inputs[PADDING], biases = inputs[BIASES];
    REQUIRE(SHAPED(inputs[HEADS], 2) && all_within(&inputs[HEADS], 1, INT16_MAX));
    const int64_t *heads = inputs[HEADS].data;
    Sequences s = {.sentences = padding.shape[0],
                   .length = padding.shape[3],
                   .heads = heads[0],
                   .width = heads[1],
                   .projected = projected.data,
                   .padding = padding.data,
                   .biases = biases.data};
    const int64_t rows = s.sentences * s.length;
    REQUIRE(SHAPED(padding, s.sentences, 1, 1, s.length) && rows && s.width % WIDTH_STEP == 0);
    REQUIRE(SHAPED(projected, rows, 3 * s.heads * s.width));
    REQUIRE(!biases.data || SHAPED(biases, s.heads, s.length, s.length));
    s.contexts = output(call, 0, (int64_t[]){rows, s.heads * s.width}, 2);
    s.scratch =
        s.contexts ? malloc(MAX_PARTS * (s.length + SLOTS_A_VECTOR) * sizeof *s.scratch) : NULL;
    if (!s.scratch) return OUT_OF_MEMORY;
    in_parallel(attend_part, MAX_PARTS, &s);
    free(s.scratch);
    return NULL;
}
