// BestTokens: the top k of a log-softmax, from logits that are all exact.

#include "topk/topk.h"

#include <math.h>

#include "simd/vectors.h"

void insert_token(float *best, int64_t *ids, int64_t last, float logit, int64_t id) {
    for (; last > 0 && logit > best[last - 1]; last--) {
        best[last] = best[last - 1];
        ids[last] = ids[last - 1];
    }
    best[last] = logit;
    ids[last] = id;
}

void find_top(const float *logits, int64_t size, int64_t k, float *best, int64_t *ids) {
    for (int64_t id = 0; id < k; id++) insert_token(best, ids, id, logits[id], id);
    Floats threshold = repeated(best[k - 1]);
    for (int64_t at = k; at < size; at += LANES) {
        Floats next = load_some(logits + at, size - at, -INFINITY);
        for (unsigned above = lanes_where(next > threshold); above; above &= above - 1) {
            const int64_t id = at + __builtin_ctz(above);
            if (logits[id] > best[k - 1]) insert_token(best, ids, k - 1, logits[id], id);
            threshold = repeated(best[k - 1]);
        }
    }
}

float peak_among(const float *logits, int64_t size) {
    Floats peaks = repeated(-INFINITY);
    for (int64_t at = 0; at < size; at += LANES)
        peaks = greater(peaks, load_some(logits + at, size - at, -INFINITY));
    return peak_of(peaks);
}

float mass_of(const float *logits, int64_t size, float peak) {
    Floats sums = repeated(0);
    for (int64_t at = 0; at < size; at += LANES)
        sums += exponential(load_some(logits + at, size - at, -INFINITY) - peak);
    return sum_of(sums);
}

Failure begin_topk(Call *call, const Tensor *inputs, int64_t vocabulary, TopK *topk) {
    const Tensor k = inputs[1], wanted = inputs[2];
    const int64_t rows = inputs[0].shape[0];
    REQUIRE(inputs[0].rank == 2 && rows && SHAPED(k, 1) && all_within(&k, 1, vocabulary));
    REQUIRE(SHAPED(wanted, rows, wanted.shape[1]) && all_within(&wanted, 0, vocabulary - 1));
    *topk = (TopK){.vocabulary = vocabulary,
                   .k = *(const int64_t *)k.data,
                   .wanted_count = wanted.shape[1],
                   .wanted = wanted.data};
    topk->top_log_probs = output(call, 0, (int64_t[]){rows, topk->k}, 2);
    topk->top_ids = output(call, 1, (int64_t[]){rows, topk->k}, 2);
    topk->wanted_log_probs = output(call, 2, wanted.shape, 2);
    const bool has_wanted = topk->wanted_log_probs || !topk->wanted_count;
    return topk->top_log_probs && topk->top_ids && has_wanted ? NULL : OUT_OF_MEMORY;
}

static void choose(void *job, size_t row) {
    const TopK *topk = job;
    const float *logits = topk->logits + row * topk->vocabulary;
    float *best = topk->top_log_probs + row * topk->k;
    find_top(logits, topk->vocabulary, topk->k, best, topk->top_ids + row * topk->k);
    const float peak = best[0], normalizer = logf(mass_of(logits, topk->vocabulary, peak));
    for (int64_t at = 0; at < topk->k; at++) best[at] = best[at] - peak - normalizer;
    for (int64_t at = row * topk->wanted_count; at < (row + 1) * topk->wanted_count; at++)
        topk->wanted_log_probs[at] = logits[topk->wanted[at]] - peak - normalizer;
}

Failure best_tokens(Call *call, const Tensor *inputs) {
    TopK topk;
    Failure failure = begin_topk(call, inputs, inputs[0].shape[1], &topk);
    if (failure) return failure;
    topk.logits = inputs[0].data;
    in_parallel(choose, inputs[0].shape[0], &topk);
    return NULL;
}
