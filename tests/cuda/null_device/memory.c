// Device memory is address space that faults when touched. No address is ever given out twice.

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "device.h"

#define SPACE ((size_t)1 << 41)
#define PAGE 4096

static struct allocation {
    const char *start;
    size_t size;
    int card, is_live;
} allocations[1 << 20];
static int count;
static char *space, *unused;
static int64_t held_by_card[CARDS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void reserve(void) {
    space = unused = mmap(0, SPACE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

int is_on_device(const void *address) { return (size_t)((const char *)address - space) < SPACE; }

static struct allocation *around(const char *address) {
    int low = 0, high = __atomic_load_n(&count, __ATOMIC_ACQUIRE);
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(allocations[middle].start <= address ? &low : &high) = middle;
    }
    return &allocations[low];
}

int is_allocated(const void *address, size_t size) {
    const struct allocation *found = around(address);
    size_t offset = (const char *)address - found->start;
    return found->is_live && found->card == current_card() && offset + size <= found->size;
}

int cudaMalloc(void **address, size_t size) {
    if (refused_by_a_capture()) return NOT_WHILE_CAPTURING;
    int card = current_card(), status = SUCCESS;
    pthread_mutex_lock(&lock);
    if (held_by_card[card] + (int64_t)size > null_device.memory - null_device.hidden_memory) {
        COUNT(refusals, 1), status = OUT_OF_MEMORY;
    } else {
        allocations[count] = (struct allocation){ *address = unused, size, card, 1};
        __atomic_add_fetch(&count, 1, __ATOMIC_RELEASE);
        unused += (size / PAGE + 2) * PAGE;
        held_by_card[card] += size, COUNT(held, size);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

int cudaFree(void *address) {
    if (!address) return SUCCESS;
    if (refused_by_a_capture()) return NOT_WHILE_CAPTURING;
    struct allocation *found = around(address);
    if (found->start != address || !found->is_live) return fault(INVALID_VALUE, "a wrong free");
    pthread_mutex_lock(&lock);
    found->is_live = 0, held_by_card[found->card] -= found->size, COUNT(held, -found->size);
    pthread_mutex_unlock(&lock);
    return SUCCESS;
}

// `hidden_memory` is not told of, like that which another process takes later.
int cudaMemGetInfo(size_t *unheld, size_t *total) {
    *total = null_device.memory, *unheld = *total - held_by_card[current_card()];
    return SUCCESS;
}

int cudaMallocHost(void **address, size_t size) {
    if (refused_by_a_capture()) return NOT_WHILE_CAPTURING;
    if (posix_memalign(address, PAGE, size)) return OUT_OF_MEMORY;
    return COUNT(pinned, malloc_usable_size(*address)), SUCCESS;
}

int cudaHostAlloc(void **address, size_t size, unsigned flags) {
    return cudaMallocHost(address, size);
}

int cudaFreeHost(void *address) {
    if (refused_by_a_capture()) return NOT_WHILE_CAPTURING;
    return COUNT(pinned, -malloc_usable_size(address)), free(address), SUCCESS;
}

// The default words are token ids as int64, and nearly 0 as floats. `words` is a power of two.
static void make_up(char *bytes, size_t size) {
    static uint64_t noise = 1;
    int64_t word = null_device.word, first = word, mask = null_device.words - 1;
    size_t at = 0;
    for (; null_device.noisy && at < size; at++) {
        noise = noise * 6364136223846793005u + 1;
        bytes[at] = noise >> 56;
    }
    for (; at + sizeof word <= size; at += sizeof word) {
        word = first + (at / sizeof word & mask);
        memcpy(bytes + at, &word, sizeof word);
    }
    memcpy(bytes + at, &word, size - at);
}

int cudaMemcpyAsync(void *into, const void *from, size_t size, int kind, void *stream) {
    int goes_up = is_on_device(into), comes_down = is_on_device(from);
    if ((goes_up && !is_allocated(into, size)) || (comes_down && !is_allocated(from, size)))
        return fault(INVALID_VALUE, "a copy reaches outside this card's allocated memory");
    note_work(stream);
    if (goes_up && comes_down) return launch((const void *[]){into, from}, 2);
    if (is_capturing()) return fault(SUCCESS, "a replay would use host memory of its capture");
    COUNT(copies, 1);
    if (goes_up) {
        COUNT(uploaded, size), note_upload(into, size, stream);
    } else if (comes_down) {
        COUNT(downloaded, size), COUNT(downloads, 1), make_up(into, size);
    } else {
        memmove(into, from, size);
    }
    return SUCCESS;
}

int cudaMemcpy(void *into, const void *from, size_t size, int kind) {
    if (refused_by_a_capture()) return NOT_WHILE_CAPTURING;
    return COUNT(syncs, 1), cudaMemcpyAsync(into, from, size, kind, 0);
}

int cudaMemcpy2DAsync(void *into, size_t into_pitch, const void *from) {
    return launch((const void *[]){into, from}, 2);
}

int cudaMemsetAsync(void *into, int value, size_t size, void *stream) {
    if (!is_allocated(into, size)) return fault(INVALID_VALUE, "a memset reaches too far");
    return note_work(stream), launch((const void *[]){into}, 1);
}

int cudaMemset(void *into, int value, size_t size) { return cudaMemsetAsync(into, value, size, 0); }
