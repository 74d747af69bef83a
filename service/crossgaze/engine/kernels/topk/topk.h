// Selects the top k entries of a row's log-softmax, and those of some wanted tokens, without
// storing the whole row.
#pragma once

#include "runtime/operator.h"

typedef struct {
    int64_t vocabulary, k, wanted_count;
    float *logits;            // [rows, vocabulary]
    const int64_t *wanted;    // [rows, wanted_count]
    float *top_log_probs;     // [rows, k]
    int64_t *top_ids;         // [rows, k]
    float *wanted_log_probs;  // [rows, wanted_count]
} TopK;

// Checks k and the wanted ids, which follow the first input, and makes the outputs.
Failure begin_topk(Call *call, const Tensor *inputs, int64_t vocabulary, TopK *topk);
// Finds the k highest logits, best first. Of two equal ones the lower id wins.
void find_top(const float *logits, int64_t size, int64_t k, float *best, int64_t *ids);
float peak_among(const float *logits, int64_t size);
// Returns the sum of e^(logit - peak).
float mass_of(const float *logits, int64_t size, float peak);
// Puts a token into a sorted list, in place of its entry `last`.
void insert_token(float *best, int64_t *ids, int64_t last, float logit, int64_t id);
