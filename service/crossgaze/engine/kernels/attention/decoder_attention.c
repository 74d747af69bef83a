// HalfSelfAttention and HalfCrossAttention: the decoder's attention in one step, over key and value
// caches in float16. They read only the part of a cache that a sentence uses.

#include <stdlib.h>

#include "attention/head.h"

// The inputs that both operators have, then those of each. ROW_LANES is read only by the functions'
// ONNX bodies.
enum { QUERIES, KEYS, VALUES };
enum { AGES = VALUES + 1, BIASES, OWN_PLACES, SLOTS = OWN_PLACES + 3 };
enum { SOURCE_BIASES = VALUES + 1, SOURCE_PLACES };
enum { GRID, ROW_LANES, CELLS };  // counted from OWN_PLACES or SOURCE_PLACES

typedef struct {
    int64_t lanes, heads, length, width;  // the caches' shape
    int64_t beams, rows, query_stride;
    const float *queries;  // [rows, query_stride]
    Half *keys, *values;   // [lanes, heads, length, width]
    const int64_t *cells;  // [rows], rising: lane × beams + beam
    float *contexts;       // [rows, heads × width]
    __m128 *scratch;       // [parts, length + SLOTS_A_VECTOR]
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

static int64_t source_length(const float *biases, int64_t length) {
    while (length && biases[length - 1] <= MASKED) length--;
    return length;
}

// Sets the scores to their biases, and returns how many slots any of the rows may attend to.
static int64_t start_scores(const Attention *a, int64_t lane, int64_t head,
                            const int64_t rows[TOGETHER], __m128 *scores) {
    int64_t count = a->length;
    if (!a->ages) {
        const float *biases = a->source_biases + lane * a->length;
        count = source_length(biases, count);
        for (int64_t slot = 0; slot < count; slot++) scores[slot] = _mm_set1_ps(biases[slot]);
        return count;
    }
    const int64_t *ages[TOGETHER];
    for (int each = 0; each < TOGETHER; each++)
        ages[each] = a->ages + a->cells[rows[each]] * a->length;
    while (count &&
           !(ages[0][count - 1] | ages[1][count - 1] | ages[2][count - 1] | ages[3][count - 1]))
        count--;
    const float *biases = a->biases + (a->bias_heads > 1 ? head : 0);
    for (int64_t slot = 0; slot < count; slot++)
        for (int each = 0; each < TOGETHER; each++)
            ((float *)(scores + slot))[each] =
                biases[smaller(ages[each][slot], a->oldest) * a->bias_heads];
    return count;
}

INLINE void write_to_cache(const Head h, const void *cache, int64_t slot, const float *vector) {
    Half *into = (Half *)number_at(h, cache, slot, 0);
    for (int64_t at = 0; at < h.width; at += LANES)
        *(Halves *)(into + at) = __builtin_convertvector(load(vector + at), Halves);
}

// Computes one head for one sentence, whose hypotheses are the rows from `first` up to `end`.
INLINE void attend_rows(const Attention *a, int64_t first, int64_t end, int64_t head,
                        __m128 *scores) {
    const int64_t width = a->width, lane = a->cells[first] / a->beams, all_heads = a->heads * width;
    const int64_t size = a->length * width, start = (lane * a->heads + head) * size;
    Head h = {.is_half = true,
              .keys = a->keys + start,
              .values = a->values + start,
              .width = width,
              .stride = width,
              .ahead = size * sizeof(Half)};
    if (a->beams == 1 && !a->ages) {
        const float *biases = a->source_biases + lane * a->length;
        h.count = source_length(biases, a->length);
        WITH_USUAL_WIDTH(
            h, attend_alone(h, a->queries + first * a->query_stride + head * width, biases,
                            (float *)scores, a->contexts + first * all_heads + head * width))
        memcpy(a->weights + (lane * a->heads + head) * a->length, scores, h.count * sizeof(float));
        return;
    }
    for (int64_t row = first; a->slots && row < end; row++) {
        const float *query = a->queries + row * a->query_stride + head * width;
        write_to_cache(h, h.keys, a->slots[row], query + all_heads);
        write_to_cache(h, h.values, a->slots[row], query + 2 * all_heads);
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
        h.count = start_scores(a, lane, head, rows, scores);
        attend(h, queries, scores, contexts);
        for (int each = 0; a->weights && each < TOGETHER; each++) {
            const int64_t beam = a->cells[rows[each]] - lane * a->beams;
            float *weights = a->weights + ((lane * a->heads + head) * a->beams + beam) * a->length;
            for (int64_t slot = 0; slot < h.count; slot++)
                weights[slot] = ((float *)(scores + slot))[each];
        }
    }
}

// Each part takes a contiguous range of all sentences' heads, in the order of the caches.
static void attend_part(void *job, size_t part) {
    const Attention *a = job;
    __m128 *scores = a->scratch + part * (a->length + SLOTS_A_VECTOR);
    const int64_t all = a->lanes * a->heads, low = all * part / a->parts,
                  high = all * (part + 1) / a->parts;
    for (int64_t first = 0, end = 0; first < a->rows; first = end) {
        const int64_t lane = a->cells[first] / a->beams, before = lane * a->heads;
        while (end < a->rows && a->cells[end] < (lane + 1) * a->beams) end++;
        for (int64_t head = low > before ? low - before : 0;
             head < smaller(a->heads, high - before); head++)
            attend_rows(a, first, end, head, scores);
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
    a->parts = a->rows > 1 || a->ages ? thread_count : 1;  // one query is too little to share
    a->contexts = output(call, 0, (int64_t[]){a->rows, a->heads * a->width}, 2);
    a->scratch =
        a->contexts ? malloc(a->parts * (a->length + SLOTS_A_VECTOR) * sizeof *a->scratch) : NULL;
    if (!a->scratch) return OUT_OF_MEMORY;
    in_parallel(attend_part, a->parts, a);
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
    REQUIRE(biases.rank == 2 && biases.shape[0] &&
            (biases.shape[1] == 1 || biases.shape[1] == a.heads));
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
