// The description of one call of a kernel, which custom_ops.c fills in and a recording keeps.
#pragma once

#include "runtime/operator.h"

typedef struct {
    void *data;
    size_t bytes;
} Buffer;

struct Call {
    void *context;             // ONNX Runtime's; NULL in a replay, which has its `outputs` ready
    void *status;              // the first error of ONNX Runtime's own
    const char *output_types;  // a letter each
    Buffer outputs[MAX_OUTPUTS];
};

// Does nothing unless this thread is recording. `constants` has a bit for each input that is one.
void record_call(Operator *run, const Call *call, const Tensor *inputs, unsigned constants);
