// SelfAttention and CrossAttention for one decoding step. They read only the part of a cache that
// a sentence uses, and read it once for four hypotheses.

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "operator.h"
#include "vectors.h"

enum { TOGETHER = 4 };
enum { WIDTH_STEP = 16, MASKED = -30000 };  // as in the export's multi_head.py and manifest.py
// The inputs of both operators, then those of each. Only the functions' bodies read LANES.
enum { QUERIES, KEYS, VALUES };
enum { AGES = VALUES + 1, BIASES, OWN_PLACES, SLOTS = OWN_PLACES + 3 };
enum { SOURCE_BIASES = VALUES + 1, SOURCE_PLACES };
enum { GRID, LANES, CELLS };  // from either's PLACES on

typedef struct {
    int64_t lanes, heads, length, width;  // the caches' shape
    int64_t beams, rows, query_stride;
    const float *queries;  // [rows, query_stride]
    float *keys, *values;  // [lanes, heads, length, width]
    const int64_t *cells;  // [rows], rising: lane × beams + beam
    float *contexts;       // [rows, heads × width]
    __m128 *scratch;       // [parts, length + 1]
    int64_t parts;

    // Self-attention: a row's key and value follow its query.
    const int64_t *slots;  // [rows]
    const int64_t *ages;   // [lanes, beams, length]
    const float *biases;   // [oldest + 1, bias_heads], by age
    int64_t oldest, bias_heads;

    // Cross-attention.
    const float *source_biases;  // [lanes, length]
    float *weights;              // [lanes, heads, beams, length]
} Attention;

// Adds each key's product with the four queries to `scores` [count].
static void score(const float *queries[TOGETHER], const float *keys, const float *values,
                  int64_t count, int64_t width, __m128 *scores) {
    for (int64_t slot = 0; slot < count; slot++, keys += width, values += width) {
        Floats sums[TOGETHER] = {0};
        for (int64_t at = 0; at < width; at += WIDTH_STEP) {
            __builtin_prefetch(keys + 8 * width + at);
            __builtin_prefetch(values + at);
            const Floats first = load(keys + at), second = load(keys + at + 8);
            for (int each = 0; each < TOGETHER; each++)
                sums[each] +=
                    first * load(queries[each] + at) + second * load(queries[each] + at + 8);
        }
        Floats halves =
            _mm256_hadd_ps(_mm256_hadd_ps(sums[0], sums[1]), _mm256_hadd_ps(sums[2], sums[3]));
        scores[slot] += low_half(halves) + high_half(halves);
    }
}

// Needs room for one score more.
static void softmax(__m128 *scores, int64_t count) {
    __m128 peaks = scores[count] = _mm_set1_ps(-INFINITY), sums = _mm_setzero_ps();
    for (int64_t slot = 0; slot < count; slot++) peaks = _mm_max_ps(peaks, scores[slot]);
    for (int64_t slot = 0; slot < count; slot += 2) {
        float *pair = (float *)(scores + slot);
        store(pair, exponential(load(pair) - _mm256_set_m128(peaks, peaks)));
        sums += scores[slot] + scores[slot + 1];
    }
    const __m128 factors = 1 / sums;
    for (int64_t slot = 0; slot < count; slot++) scores[slot] *= factors;
}

static void mix(const __m128 *weights, const float *values, int64_t count, int64_t width,
                float *contexts[TOGETHER], const float *next_keys) {
    for (int64_t at = 0; at < width; at += WIDTH_STEP) {
        Floats sums[TOGETHER][2] = {0};
        for (int64_t slot = 0; slot < count; slot++, next_keys += WIDTH_STEP) {
            __builtin_prefetch(next_keys);
            const float *value = values + slot * width + at;
            for (int each = 0; each < TOGETHER; each++) {
                const Floats weight = _mm256_broadcast_ss((const float *)(weights + slot) + each);
                sums[each][0] += weight * load(value);
                sums[each][1] += weight * load(value + 8);
            }
        }
        for (int each = 0; each < TOGETHER; each++) {
            store(contexts[each] + at, sums[each][0]);
            store(contexts[each] + at + 8, sums[each][1]);
        }
    }
}

// Starts the scores with their biases, and gives how many slots any of the rows may see.
static int64_t start_scores(const Attention *a, int64_t lane, int64_t head,
                            const int64_t rows[TOGETHER], __m128 *scores) {
    int64_t count = a->length;
    if (!a->ages) {
        const float *biases = a->source_biases + lane * a->length;
        while (count && biases[count - 1] <= MASKED) count--;
        for (int64_t slot = 0; slot < count; slot++) scores[slot] = _mm_set1_ps(biases[slot]);
        return count;
    }
    const int64_t *ages[TOGETHER];
    for (int each = 0; each < TOGETHER; each++)
        ages[each] = a->ages + a->cells[rows[each]] * a->length;
    while (count &&
           !(ages[0][count - 1] | ages[1][count - 1] | ages[2][count - 1] | ages[3][count - 1]))
        count--;
    const float *biases = a->biases + head % a->bias_heads;
    for (int64_t slot = 0; slot < count; slot++)
        for (int each = 0; each < TOGETHER; each++)
            ((float *)(scores + slot))[each] =
                biases[smaller(ages[each][slot], a->oldest) * a->bias_heads];
    return count;
}

// One head of one sentence, whose hypotheses are the rows from `first` up to `end`.
static void attend(const Attention *a, int64_t first, int64_t end, int64_t head, __m128 *scores) {
    const int64_t width = a->width, lane = a->cells[first] / a->beams, all_heads = a->heads * width;
    const int64_t start = (lane * a->heads + head) * a->length * width;
    float *keys = a->keys + start, *values = a->values + start;
    for (int64_t row = first; a->slots && row < end; row++) {
        const float *query = a->queries + row * a->query_stride + head * width;
        memcpy(keys + a->slots[row] * width, query + all_heads, width * sizeof(float));
        memcpy(values + a->slots[row] * width, query + 2 * all_heads, width * sizeof(float));
    }
    for (; first < end; first += TOGETHER) {
        int64_t rows[TOGETHER];  // the last one repeats, if there are too few
        const float *queries[TOGETHER];
        float *contexts[TOGETHER];
        for (int each = 0; each < TOGETHER; each++) {
            rows[each] = smaller(first + each, end - 1);
            queries[each] = a->queries + rows[each] * a->query_stride + head * width;
            contexts[each] = a->contexts + rows[each] * all_heads + head * width;
        }
        const int64_t count = start_scores(a, lane, head, rows, scores);
        score(queries, keys, values, count, width, scores);
        softmax(scores, count);
        mix(scores, values, count, width, contexts, keys + a->length * width);
        for (int each = 0; a->weights && each < TOGETHER; each++) {
            const int64_t beam = a->cells[rows[each]] % a->beams;
            float *weights = a->weights + ((lane * a->heads + head) * a->beams + beam) * a->length;
            for (int64_t slot = 0; slot < count; slot++)
                weights[slot] = ((float *)(scores + slot))[each];
        }
    }
}

// A part has some of the heads of every sentence.
static void attend_part(void *job, size_t part) {
    const Attention *a = job;
    for (int64_t first = 0, end = 0; first < a->rows; first = end) {
        while (end < a->rows && a->cells[end] / a->beams == a->cells[first] / a->beams) end++;
        for (int64_t head = a->heads * part / a->parts; head < a->heads * (part + 1) / a->parts;
             head++)
            attend(a, first, end, head, a->scratch + part * (a->length + 1));
    }
}

static Failure describe(Attention *a, const Tensor *inputs, const Tensor *places, int64_t vectors) {
    const Tensor queries = inputs[QUERIES], keys = inputs[KEYS], grid = places[GRID],
                 cells = places[CELLS];
    *a = (Attention){.lanes = keys.shape[0],
                     .heads = keys.shape[1],
                     .length = keys.shape[2],
                     .width = keys.shape[3],
                     .beams = grid.shape[1],
                     .rows = queries.shape[0],
                     .query_stride = queries.shape[1],
                     .queries = queries.data,
                     .keys = keys.data,
                     .values = inputs[VALUES].data,
                     .cells = cells.data};
    REQUIRE(keys.rank == 4 && has_shape(&inputs[VALUES], keys.shape, 4) &&
            a->width % WIDTH_STEP == 0);
    REQUIRE(SHAPED(queries, a->rows, vectors * a->heads * a->width) &&
            SHAPED(grid, a->lanes, a->beams));
    REQUIRE(SHAPED(cells, a->rows) && all_within(&cells, 0, a->lanes * a->beams - 1));
    for (int64_t row = 1; row < a->rows; row++) REQUIRE(a->cells[row - 1] < a->cells[row]);
    return NULL;
}

static Failure run(Call *call, Attention *a) {
    a->parts = smaller(MAX_PARTS, a->heads);
    a->contexts = output(call, 0, (int64_t[]){a->rows, a->heads * a->width}, 2);
    a->scratch = a->contexts ? malloc(a->parts * (a->length + 1) * sizeof *a->scratch) : NULL;
    if (!a->scratch) return OUT_OF_MEMORY;
    in_parallel(call, attend_part, a->parts, a);
    free(a->scratch);
    return NULL;
}

Failure self_attention(Call *call, const Tensor *inputs) {
    const Tensor ages = inputs[AGES], biases = inputs[BIASES], slots = inputs[SLOTS];
    Attention a;
    Failure failure = describe(&a, inputs, inputs + OWN_PLACES, 3);
    if (failure) return failure;
    REQUIRE(SHAPED(ages, a.lanes, a.beams, a.length) && all_within(&ages, 0, INT64_MAX));
    REQUIRE(SHAPED(slots, a.rows) && all_within(&slots, 0, a.length - 1));
    REQUIRE(biases.rank == 2 && biases.shape[0] && biases.shape[1]);
    a.slots = slots.data, a.ages = ages.data, a.biases = biases.data;
    a.oldest = biases.shape[0] - 1, a.bias_heads = biases.shape[1];
    a.keys = updated(call, 1, &inputs[KEYS]), a.values = updated(call, 2, &inputs[VALUES]);
    return a.keys && a.values ? run(call, &a) : OUT_OF_MEMORY;
}

Failure cross_attention(Call *call, const Tensor *inputs) {
    Attention a;
    Failure failure = describe(&a, inputs, inputs + SOURCE_PLACES, 1);
    if (failure) return failure;
    REQUIRE(SHAPED(inputs[SOURCE_BIASES], a.lanes, 1, 1, a.length));
    a.source_biases = inputs[SOURCE_BIASES].data;
    a.weights = output(call, 1, (int64_t[]){a.lanes, a.heads, a.beams, a.length}, 4);
    if (!a.weights) return OUT_OF_MEMORY;
    memset(a.weights, 0, a.lanes * a.heads * a.beams * a.length * sizeof(float));
    return run(call, &a);
}
