// What the stand-in libraries share. No kernel runs: they count calls and check addresses.

#include <stddef.h>
#include <stdint.h>

#define CARDS 4

enum { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 101 };
enum { NO_KERNEL_IMAGE = 209, NOT_WHILE_CAPTURING = 900, CAPTURE_INVALIDATED = 901 };

// controls.py reads and writes this, so every number is an int64.
struct null_device {
    int64_t launches, replays, captures, copies, syncs, uploaded, downloaded, downloads;
    int64_t held, pinned, refusals, busy_microseconds, launches_by_card[CARDS];
    int64_t cards, memory, hidden_memory, word, words, noisy, breaks_captures, lacks_kernels;
    int64_t replay_microseconds, ignores_order;
    char fault[256];  // the first
};
extern struct null_device null_device;

#define COUNT(counter, amount) __atomic_add_fetch(&null_device.counter, amount, __ATOMIC_RELAXED)

int fault(int status, const char *what);
void *new_handle(void);
int current_card(void);
// Whether an address is in device memory, and whether a range is within one live allocation.
int is_on_device(const void *address);
int is_allocated(const void *address, size_t size);
// Work for the device, which reads or writes these addresses. It is recorded during a capture.
int launch(const void *const *addresses, int count);
// Nothing orders two streams but a wait on the host.
void note_work(void *stream);
int is_capturing(void);
// A call that CUDA forbids during a capture. That breaks the capture, even another thread's.
int refused_by_a_capture(void);
void note_upload(const void *address, size_t size, void *stream);
