// Record one run of a graph that has only kernels, and replay it without ONNX Runtime, as a GPU
// does with a CUDA graph. For a lone sentence of a small model, ONNX Runtime's part of a step is a
// third of its time.

#include "runtime/recording.h"

#include <stdlib.h>

#include "simd/vectors.h"

enum { MOST_CALLS = 128 };

typedef struct {
    Operator *run;
    Tensor inputs[MAX_INPUTS];
    Call call;
    const void *originals[MAX_OUTPUTS];  // where ONNX Runtime had the outputs
} Recorded;

typedef struct {
    // The addresses of the graph's inputs and outputs, which the caller keeps alive.
    void *const *bound;
    int64_t bound_count, count;
    bool is_broken;
    Recorded calls[MOST_CALLS];
} Recording;

static _Thread_local Recording *current;

static bool is_bound(const Recording *r, const void *address) {
    for (int64_t at = 0; at < r->bound_count; at++)
        if (r->bound[at] == address) return true;
    return false;
}

// ONNX Runtime reuses its memory, so an address stands for the output that was last written there.
static const Buffer *written_at(const Recording *r, const void *original) {
    for (int64_t at = r->count - 1; at >= 0; at--)
        for (int index = 0; index < MAX_OUTPUTS; index++)
            if (r->calls[at].originals[index] == original) return r->calls[at].call.outputs + index;
    return NULL;
}

void record_call(Operator *run, const Call *call, const Tensor *inputs, unsigned constants) {
    Recording *r = current;
    if (!r || (r->is_broken |= r->count == MOST_CALLS)) return;
    Recorded *own = r->calls + r->count;
    *own = (Recorded){run, .call.output_types = call->output_types};
    for (int at = 0; at < MAX_INPUTS; at++) {
        Tensor *input = own->inputs + at;
        *input = inputs[at];
        if (!input->data || constants >> at & 1 || is_bound(r, input->data)) continue;
        const Buffer *written = written_at(r, input->data);
        if (written && written->bytes == element_count(input) * input->item_size)
            input->data = written->data;
        else
            r->is_broken = true;
    }
    for (int at = 0; at < MAX_OUTPUTS && call->outputs[at].data; at++) {
        Buffer *output = own->call.outputs + at;
        *output = call->outputs[at], own->originals[at] = output->data;
        if (!is_bound(r, output->data))
            output->data = aligned_alloc(CACHE_LINE, __builtin_align_up(output->bytes, CACHE_LINE));
        r->is_broken |= !output->data;
    }
    r->count++;
}

// This thread's kernels are recorded until `end_recording`. NULL if there is no memory.
EXPORTED Recording *begin_recording(void *const *bound, int64_t bound_count) {
    if ((current = malloc(sizeof *current))) {
        current->bound = bound, current->bound_count = bound_count;
        current->count = 0, current->is_broken = false;
    }
    return current;
}

// Returns whether the run can be replayed, which needs every input of every kernel to be a
// constant, a bound array or another kernel's output.
EXPORTED bool end_recording(const Recording *r) {
    current = NULL;
    return r && r->count && !r->is_broken;
}

// Each kernel checks its inputs again, since their contents have changed.
EXPORTED Failure replay(Recording *r) {
    Failure failure = NULL;
    for (Recorded *each = r->calls; each < r->calls + r->count && !failure; each++)
        failure = each->run(&each->call, each->inputs);
    return failure;
}

EXPORTED void free_recording(Recording *r) {
    for (int64_t at = 0; r && at < r->count; at++)
        for (int index = 0; index < MAX_OUTPUTS; index++)
            if (!is_bound(r, r->calls[at].call.outputs[index].data))
                free(r->calls[at].call.outputs[index].data);
    free(r);
}
