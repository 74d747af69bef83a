// Registers the kernels with ONNX Runtime as custom operators.
//
// Its Python package ships no header, and a copy would be thousands of lines for the ten functions
// used here, so those are called by their indexes in its function table. The indexes are part of
// its stable ABI, since the table only ever grows at its end. test_custom_ops.py calls every one of
// them in the installed version.

#include <stdlib.h>
#include <string.h>

#include "runtime/recording.h"

enum { API_VERSION = 24, ENTRY_VERSION = 17 };
// Indexes into OrtApi, the function table.
enum {
    CREATE_STATUS = 0,
    CREATE_DOMAIN = 26,
    ADD_TO_DOMAIN = 27,
    ADD_DOMAIN = 28,
    TENSOR_DATA = 51,
    GET_INPUT = 90,
    GET_OUTPUT = 91,
    INPUT_COUNT = 230,
    GET_CONSTANT_INPUT = 249,
    TYPE_AND_SHAPE = 414,
};
enum { FAIL = 1, FLOAT = 1, INT8 = 3, INT32 = 6, INT64 = 7, FLOAT16 = 10 };

typedef void *Status;  // NULL on success
static void *const *api;
#define ORT(place, ...) ((Status (*)(__VA_ARGS__))api[place])

// The fields of OrtCustomOp, followed by our own description of the operator.
typedef struct Entry Entry;
typedef struct Kernel Kernel;
struct Entry {
    uint32_t version;
    void *create_v1;
    const char *(*get_name)(const Entry *);
    void *(*get_provider)(const Entry *);
    int (*input_type)(const Entry *, size_t);
    size_t (*input_count)(const Entry *);
    int (*output_type)(const Entry *, size_t);
    size_t (*output_count)(const Entry *);
    void *compute_v1;
    void (*destroy)(void *);
    int (*input_need)(const Entry *, size_t);
    int (*output_need)(const Entry *, size_t);
    int (*input_memory)(const Entry *, size_t);
    void *variadic[4];
    Status (*create)(const Entry *, const void *api, const void *info, Kernel **kernel);
    Status (*compute)(const Kernel *, void *context);
    void *infer_shapes, *start_version, *end_version;

    const char *name;
    Operator *run;
    // One letter for each tensor: float, half, int8 (b), int32, int64 (l). F is an optional float.
    const char *inputs, *outputs;
};

// An operator at one node of a graph.
struct Kernel {
    const Entry *entry;
    unsigned constants;  // a bit for each input that is a constant
};

static size_t size_of(char type) { return type == 'b' ? 1 : type == 'h' ? 2 : type == 'l' ? 8 : 4; }

int64_t element_count(const Tensor *tensor) {
    int64_t count = 1;
    for (size_t axis = 0; axis < tensor->rank; axis++) count *= tensor->shape[axis];
    return count;
}

bool has_shape(const Tensor *tensor, const int64_t *shape, size_t rank) {
    return tensor->rank == rank && !memcmp(tensor->shape, shape, rank * sizeof *shape);
}

bool all_within(const Tensor *indices, int64_t lowest, int64_t highest) {
    const int64_t *values = indices->data, count = element_count(indices);
    bool outside = false;
    for (int64_t at = 0; at < count; at++) outside |= values[at] < lowest || values[at] > highest;
    return !outside;
}

void *output(Call *call, size_t index, const int64_t *shape, size_t rank) {
    size_t bytes = size_of(call->output_types[index]);
    for (size_t axis = 0; axis < rank; axis++) bytes *= shape[axis];
    Buffer *own = call->outputs + index;
    if (!call->context) return bytes == own->bytes ? own->data : NULL;
    void *value, *data = NULL;
    if (!call->status)
        call->status = ORT(GET_OUTPUT, void *, size_t, const int64_t *, size_t, void **)(
            call->context, index, shape, rank, &value);
    if (!call->status && value) call->status = ORT(TENSOR_DATA, void *, void **)(value, &data);
    *own = (Buffer){data, bytes};
    return data;
}

void *updated(Call *call, size_t index, const Tensor *state) {
    void *data = output(call, index, state->shape, state->rank);
    if (data && data != state->data)
        memcpy(data, state->data, element_count(state) * state->item_size);
    return data;
}

static Status failed(Failure cause) { return ORT(CREATE_STATUS, int, const char *)(FAIL, cause); }

static Status read_input(void *context, size_t index, Tensor *tensor) {
    void *value = NULL;
    const int64_t *shape;
    int type;
    Status status = ORT(GET_INPUT, void *, size_t, void **)(context, index, &value);
    if (status || !value) return status;
    status = ORT(TYPE_AND_SHAPE, void *, int *, const int64_t **, size_t *)(value, &type, &shape,
                                                                            &tensor->rank);
    if (status) return status;
    if (tensor->rank > MAX_RANK) return failed("a kernel's input has too many axes");
    tensor->item_size = type == INT8 ? 1 : type == FLOAT16 ? 2 : type == INT64 ? 8 : 4;
    for (size_t axis = 0; axis < tensor->rank; axis++) tensor->shape[axis] = shape[axis];
    return ORT(TENSOR_DATA, void *, void **)(value, &tensor->data);
}

static Status compute(const Kernel *kernel, void *context) {
    const Entry *entry = kernel->entry;
    Tensor inputs[MAX_INPUTS] = {0};
    Call call = {context, .output_types = entry->outputs};
    for (size_t index = 0; entry->inputs[index] && !call.status; index++)
        call.status = read_input(context, index, &inputs[index]);
    Failure failure = call.status ? NULL : entry->run(&call, inputs);
    if (!call.status && !failure) record_call(entry->run, &call, inputs, kernel->constants);
    return call.status || !failure ? call.status : failed(failure);
}

static int type_of(char letter) {
    static const int types[128] = {['b'] = INT8,  ['h'] = FLOAT16, ['i'] = INT32,
                                   ['l'] = INT64, ['f'] = FLOAT,   ['F'] = FLOAT};
    return types[(int)letter];
}

static const char *get_name(const Entry *entry) { return entry->name; }
static void *on_the_cpu(const Entry *entry) { return NULL; }
static int input_type(const Entry *entry, size_t at) { return type_of(entry->inputs[at]); }
static int output_type(const Entry *entry, size_t at) { return type_of(entry->outputs[at]); }
static size_t input_count(const Entry *entry) { return strlen(entry->inputs); }
static size_t output_count(const Entry *entry) { return strlen(entry->outputs); }
static int input_need(const Entry *entry, size_t at) { return entry->inputs[at] == 'F'; }
static int the_default(const Entry *entry, size_t at) { return 0; }

static Status create(const Entry *entry, const void *unused, const void *info, Kernel **kernel) {
    Kernel own = {entry};
    size_t count = 0;
    Status status = ORT(INPUT_COUNT, const void *, size_t *)(info, &count);
    for (size_t at = 0; at < count && at < MAX_INPUTS && !status; at++) {
        int is_constant = 0;
        const void *value;
        status = ORT(GET_CONSTANT_INPUT, const void *, size_t, int *, const void **)(
            info, at, &is_constant, &value);
        own.constants |= (is_constant != 0) << at;
    }
    if (status) return status;
    if (!(*kernel = malloc(sizeof own))) return failed(OUT_OF_MEMORY);
    **kernel = own;
    return NULL;
}

#define ENTRY(...)                 \
    {.version = ENTRY_VERSION,     \
     .get_name = get_name,         \
     .get_provider = on_the_cpu,   \
     .input_type = input_type,     \
     .input_count = input_count,   \
     .output_type = output_type,   \
     .output_count = output_count, \
     .destroy = free,              \
     .input_need = input_need,     \
     .output_need = the_default,   \
     .input_memory = the_default,  \
     .create = create,             \
     .compute = compute,           \
     .name = __VA_ARGS__}

static const Entry entries[] = {
    ENTRY("AddAndNorm", add_and_norm, "ffffF", "ff"),
    ENTRY("BeamBestTokens", staged_best_tokens, "fllbfffbfiffl", "flff"),
    ENTRY("BestTokens", best_tokens, "fll", "flf"),
    ENTRY("HalfCrossAttention", cross_attention, "fhhflll", "ff"),
    ENTRY("HalfMoveLanes", move_lanes, "hhll", "h"),
    ENTRY("HalfSelfAttention", self_attention, "fhhlfllll", "fhh"),
    ENTRY("HalfSsru", ssru, "fhllll", "fh"),
    ENTRY("Int8ActivatedLinear", int8_activated_linear, "fblfilF", "f"),
    ENTRY("Int8DenseReluLinear", int8_dense_relu_linear, "fblfF", "f"),
    ENTRY("Int8Embedding", int8_embedding, "llbfff", "f"),
    ENTRY("Int8Linear", int8_linear, "fblfiF", "f"),
    ENTRY("Int8ReluLinear", int8_relu_linear, "fblfbF", "f"),
    ENTRY("Int8TableLinear", int8_table_linear, "fbff", "f"),
    ENTRY("MixHeads", mix_heads, "fflF", "f"),
    ENTRY("MoveLanes", move_lanes, "ffll", "f"),
    ENTRY("SequenceAttention", sequence_attention, "fflF", "f"),
    ENTRY("StagedBestTokens", staged_best_tokens, "fllbfffbfifF", "flff"),
};

typedef struct {
    void *const *(*get_api)(uint32_t version);
} ApiBase;

// ONNX Runtime calls this for each session, one at a time. They all share one domain.
EXPORTED Status RegisterCustomOps(void *options, const ApiBase *base) {
    static void *domain;
    Status status = NULL;
    if (!api) {
        api = base->get_api(API_VERSION);
        if (!api) return NULL;  // too old a runtime, which then runs the functions' bodies
        status = ORT(CREATE_DOMAIN, const char *, void **)("crossgaze", &domain);
        for (size_t at = 0; at < sizeof entries / sizeof *entries && !status; at++)
            status = ORT(ADD_TO_DOMAIN, void *, const Entry *)(domain, &entries[at]);
        if (status) api = NULL;  // the next session starts afresh
    }
    return status ? status : ORT(ADD_DOMAIN, void *, void *)(options, domain);
}
