// Cards, their properties, and handles.

#include <stdio.h>
#include <string.h>

#include "device.h"

struct null_device null_device = {.cards = 1, .memory = 24LL << 30, .word = 8, .words = 8};
static __thread int card;

int fault(int status, const char *what) {
    if (!null_device.fault[0]) snprintf(null_device.fault, sizeof null_device.fault, "%s", what);
    return status;
}

void *new_handle(void) {
    static intptr_t last = 0x1000;
    return (void *)__atomic_add_fetch(&last, 16, __ATOMIC_RELAXED);
}

int current_card(void) { return card; }
int cudaGetDevice(int *index) { return *index = card, SUCCESS; }
int cudaGetDeviceCount(int *count) { return *count = null_device.cards, SUCCESS; }

int cudaSetDevice(int index) {
    if (index < 0 || index >= null_device.cards) return NO_DEVICE;
    return card = index, SUCCESS;
}

// CUDA 13's cudaDeviceProp. Unnamed fields keep the offsets of those that the provider reads.
struct properties {
    char name[256], _identity[32];
    size_t memory, shared_memory_a_block;
    int registers_a_block, warp;
    size_t _pitch;
    int threads_a_block, block_limits[3], grid_limits[3];
    size_t _constant_memory;
    int major, minor;
    size_t _texture_alignments[2];
    int multiprocessors;
    char _textures_and_bus[216];
    int threads_a_multiprocessor;
    char _rest[400];
};

int cudaGetDeviceProperties(struct properties *properties, int index) {
    *properties = (struct properties){
        .name = "Null device",
        .memory = null_device.memory,
        .shared_memory_a_block = 48 << 10,
        .registers_a_block = 1 << 16,
        .warp = 32,
        .threads_a_block = 1024,
        .block_limits = {1024, 1024, 64},
        .grid_limits = {INT32_MAX, 65535, 65535},
        .major = 8,
        .minor = 6,
        .multiprocessors = 80,
        .threads_a_multiprocessor = 1536,
    };
    return SUCCESS;
}

int cudaDeviceGetAttribute(int *value, int attribute, int index) { return *value = 1024, SUCCESS; }
int cudaRuntimeGetVersion(int *version) { return *version = 13000, SUCCESS; }
int cudaDriverGetVersion(int *version) { return *version = 13000, SUCCESS; }
int cudaStreamCreate(void **stream) { return *stream = new_handle(), SUCCESS; }
int cudaStreamCreateWithFlags(void **stream, unsigned flags) { return cudaStreamCreate(stream); }
int cudaEventCreate(void **event) { return *event = new_handle(), SUCCESS; }
int cudaEventCreateWithFlags(void **event, unsigned flags) { return cudaEventCreate(event); }

const char *cudaGetErrorString(int status) {
    if (status == OUT_OF_MEMORY) return "out of memory";
    if (status == NO_KERNEL_IMAGE) return "no kernel image is available for the device";
    return status >= NOT_WHILE_CAPTURING ? "the capture failed" : "invalid argument";
}

const char *cudaGetErrorName(int status) { return cudaGetErrorString(status); }
