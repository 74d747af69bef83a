// The interface between the operators and ONNX Runtime. Each operator computes the ONNX function of
// the same name in crossgaze_export.graphs, which is its definition. Only the top-k screens
// approximate theirs.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_RANK = 4, MAX_INPUTS = 13, MAX_OUTPUTS = 4 };
enum { MAX_PARTS = 4 };  // how many parts a job is divided into at most
// How many threads the calling thread may use. A job has no more parts than that where it can
// choose, so that each thread reads contiguous memory. No result depends on it.
extern _Thread_local int thread_count;

typedef struct {
    void *data;  // NULL for an optional input that is not given
    int64_t shape[MAX_RANK];
    size_t rank, item_size;
} Tensor;

#define EXPORTED __attribute__((visibility("default")))

typedef struct Call Call;

// NULL on success, and otherwise why the operator cannot run.
typedef const char *Failure;
#define OUT_OF_MEMORY "out of memory"
// A bundle is a user's file, so no shape or index is trusted.
#define REQUIRE(condition) \
    if (!(condition)) return "a kernel's inputs break the rule " #condition
#define SHAPED(tensor, ...) \
    has_shape(&(tensor), (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / 8)

int64_t element_count(const Tensor *tensor);
bool has_shape(const Tensor *tensor, const int64_t *shape, size_t rank);
bool all_within(const Tensor *indices, int64_t lowest, int64_t highest);

// Returns the memory of an output, or NULL if it cannot be allocated.
void *output(Call *call, size_t index, const int64_t *shape, size_t rank);
// Returns an output that starts as a copy of `state`. Nothing is copied if both are bound to the
// same address.
void *updated(Call *call, size_t index, const Tensor *state);
// Runs work(job, 0) to work(job, parts - 1), with helpers if the caller may use any.
typedef void Work(void *job, size_t part);
void in_parallel(Work *work, size_t parts, void *job);

typedef Failure Operator(Call *call, const Tensor *inputs);
Operator add_and_norm, best_tokens, cross_attention, int8_activated_linear, int8_dense_relu_linear,
    int8_embedding, int8_linear, int8_relu_linear, int8_table_linear, mix_heads, move_lanes,
    self_attention, sequence_attention, ssru, staged_best_tokens;

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t parts_of(int64_t count, int64_t size) { return (count + size - 1) / size; }
