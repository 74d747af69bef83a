// Launches, and CUDA graphs: a capture records addresses, and each replay checks them.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "device.h"

#define MOST_ADDRESSES 8192
#define MOST_UPLOADS 256
enum { GLOBAL_MODE = 0 };

struct graph {
    int count, replays;
    const void *addresses[MOST_ADDRESSES];
};

static __thread struct graph *capturing;
static __thread void *captured_stream;
static __thread int last_error, own_mode;
static int global_captures, is_broken;

// This thread's, since its last replay.
static __thread struct upload {
    const char *start;
    size_t size;
    void *stream;
} uploads[MOST_UPLOADS];
static __thread int upload_count;
static __thread struct timespec busy_until;
static __thread void *unfinished;  // the stream that this thread has given work and not waited for

static struct kernel {
    const void *function;
    const char *name;
} kernels[1 << 17];
static int kernel_count;

int is_capturing(void) { return capturing != 0; }

int refused_by_a_capture(void) {
    if (!capturing && !global_captures) return 0;
    return is_broken = 1, fault(1, "a call that is forbidden during a capture");
}

void note_work(void *stream) {
    if (capturing || null_device.ignores_order) return;
    if (unfinished && stream != unfinished)
        fault(SUCCESS, "work goes to a second stream before the first was waited for");
    unfinished = stream;
}

int launch(const void *const *addresses, int count) {
    for (int at = 0; at < count; at++) {
        if (!is_on_device(addresses[at])) continue;
        if (!is_allocated(addresses[at], 0))
            return fault(INVALID_VALUE, "a launch uses freed memory, or another card's");
        if (capturing && capturing->count < MOST_ADDRESSES)
            capturing->addresses[capturing->count++] = addresses[at];
    }
    if (!capturing) COUNT(launches, 1), COUNT(launches_by_card[current_card()], 1);
    return SUCCESS;
}

void **__cudaRegisterFatBinary(void *code) { return new_handle(); }

void __cudaRegisterFunction(void **binary, const void *function, char *_, const char *name) {
    kernels[kernel_count++] = (struct kernel){function, name};
}

// Arguments come with no count or types, so those are read from the kernel's C++ name.
static int pointer_arguments(const void *function, void **arguments, const void **found) {
    char *(*demangle)(const char *, char *, size_t *, int *) =
        dlsym(dlopen("libstdc++.so.6", RTLD_LAZY), "__cxa_demangle");
    char *signature = 0;
    for (int at = 0; at < kernel_count && !signature; at++)
        if (kernels[at].function == function) signature = demangle(kernels[at].name, 0, 0, 0);
    if (!signature) return 0;
    char *at = signature + strlen(signature) - 1;
    for (int depth = 0; (depth += (*at == ')') - (*at == '(')); at--) {
    }
    int count = 0;
    for (int depth = 0, argument = 0; *++at;) {
        depth += !!strchr("(<", *at) - !!strchr(")>", *at);
        if (depth < 0 || (*at == ',' && !depth)) {
            if (at[-1] == '*') found[count++] = *(void **)arguments[argument];
            argument++;
        }
    }
    return free(signature), count;
}

struct dim3 {
    unsigned x, y, z;
};

static __thread struct configuration {
    struct dim3 grid, block;
    size_t shared;
    void *stream;
} pushed;

int __cudaPushCallConfiguration(struct dim3 grid, struct dim3 block, size_t shared, void *stream) {
    return pushed = (struct configuration){grid, block, shared, stream}, SUCCESS;
}

int __cudaPopCallConfiguration(struct dim3 *grid, struct dim3 *block, size_t *shared, void **on) {
    *grid = pushed.grid, *block = pushed.block, *shared = pushed.shared, *on = pushed.stream;
    return SUCCESS;
}

int cudaLaunchKernel(const void *function, struct dim3 grid, struct dim3 block, void **arguments,
                     size_t shared, void *stream) {
    if (null_device.lacks_kernels) return last_error = NO_KERNEL_IMAGE;
    size_t threads = (size_t)block.x * block.y * block.z;
    int is_empty = !threads || !grid.x || !grid.y || !grid.z;
    if (is_empty || threads > 1024 || grid.y > 65535 || grid.z > 65535)
        return last_error = fault(INVALID_VALUE, "a launch has a grid that no card takes");
    note_work(stream);
    const void *addresses[128];
    return launch(addresses, capturing ? pointer_arguments(function, arguments, addresses) : 0);
}

int __cudaLaunchKernel(const void *kernel, struct dim3 grid, struct dim3 block, void **arguments,
                       size_t shared, void *stream) {
    return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

int __cudaGetKernel(const void **kernel, const void *function) { return *kernel = function, 0; }
int cudaLaunchKernelExC(void) { return launch(0, 0); }
int cudaPeekAtLastError(void) { return last_error; }
int cudaGetLastError(void) { return __atomic_exchange_n(&last_error, 0, __ATOMIC_RELAXED); }

int cudaLaunchHostFunc(void *stream, void (*function)(void *), void *argument) {
    if (capturing) fault(0, "a replay would call a host function again");
    return function(argument), SUCCESS;
}

int cudaStreamSynchronize(void *stream) {
    if (capturing && stream == captured_stream && refused_by_a_capture())
        return NOT_WHILE_CAPTURING;
    if (stream == unfinished) unfinished = 0;
    if (busy_until.tv_sec) clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &busy_until, 0);
    return busy_until.tv_sec = 0, COUNT(syncs, 1), SUCCESS;
}

int cudaEventSynchronize(void *event) { return cudaStreamSynchronize(unfinished); }

int cudaDeviceSynchronize(void) {
    return refused_by_a_capture() ? NOT_WHILE_CAPTURING : cudaStreamSynchronize(unfinished);
}

int cudaStreamIsCapturing(void *stream, int *status) {
    return *status = capturing && stream == captured_stream, SUCCESS;
}

int cudaStreamBeginCapture(void *stream, int mode) {
    capturing = calloc(1, sizeof *capturing), captured_stream = stream, own_mode = mode;
    __atomic_add_fetch(&global_captures, mode == GLOBAL_MODE, __ATOMIC_SEQ_CST);
    return is_broken = null_device.breaks_captures, SUCCESS;
}

int cudaStreamEndCapture(void *stream, struct graph **graph) {
    __atomic_sub_fetch(&global_captures, own_mode == GLOBAL_MODE, __ATOMIC_SEQ_CST);
    *graph = capturing, capturing = 0;
    if (is_broken) return free(*graph), *graph = 0, CAPTURE_INVALIDATED;
    return COUNT(captures, 1), SUCCESS;
}

int cudaGraphInstantiate(struct graph **executable, struct graph *graph) {
    return *executable = graph, SUCCESS;
}

int cudaGraphExecDestroy(struct graph *graph) { return free(graph), SUCCESS; }

void note_upload(const void *address, size_t size, void *stream) {
    uploads[upload_count++ % MOST_UPLOADS] = (struct upload){address, size, stream};
}

static int reads(const struct graph *graph, const struct upload *upload) {
    for (int at = 0; at < graph->count; at++)
        if ((size_t)((const char *)graph->addresses[at] - upload->start) < upload->size) return 1;
    return 0;
}

int cudaGraphLaunch(struct graph *graph, void *stream) {
    for (int at = 0; at < graph->count; at++)
        if (!is_allocated(graph->addresses[at], 0))
            return fault(INVALID_VALUE, "a replay uses an address that has been freed");
    int is_fed = 0;
    for (int at = 0; at < upload_count && at < MOST_UPLOADS; at++)
        is_fed |= uploads[at].stream == stream && reads(graph, &uploads[at]);
    if (graph->replays++ && !is_fed)
        return fault(INVALID_VALUE, "a replay's input was written somewhere else");
    upload_count = 0, note_work(stream);
    if (null_device.replay_microseconds) {
        clock_gettime(CLOCK_MONOTONIC, &busy_until);
        int64_t nanoseconds = busy_until.tv_nsec + 1000 * null_device.replay_microseconds;
        busy_until.tv_sec += nanoseconds / 1000000000;
        busy_until.tv_nsec = nanoseconds % 1000000000;
        COUNT(busy_microseconds, null_device.replay_microseconds);
    }
    return COUNT(replays, 1), launch(0, 0);
}
