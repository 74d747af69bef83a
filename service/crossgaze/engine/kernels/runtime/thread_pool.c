// A thread pool that spreads the kernels of a lone batch over several cores. A step hands out some
// sixty jobs of microseconds each, and with ONNX Runtime's own pool a sentence takes 7% longer.

#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "runtime/operator.h"
#include "simd/vectors.h"

// How long an idle helper spins, in clock ticks. About a millisecond is enough to last from one
// step to the next, and an idle service then costs no CPU.
enum { SPIN_TICKS = 1 << 21 };

_Thread_local int thread_count = 1;

typedef struct {
    uint32_t next, count;
} Parts;

static struct {
    _Alignas(CACHE_LINE) _Atomic Parts parts;
    // A thread that has taken a part may read these, since they stay until all parts are done.
    Work *work;
    void *job;
    _Alignas(CACHE_LINE) _Atomic size_t done;  // how many parts the helpers have done
    _Alignas(CACHE_LINE) atomic_bool is_taken;
    _Atomic int asleep;
    atomic_bool is_dismissed;  // the search is over, and its reply needs the cores
    pthread_mutex_t lock;
    pthread_cond_t wake_up;
} pool;

static bool take_part(size_t *part) {
    Parts seen = pool.parts;
    while ((*part = seen.next) < seen.count)
        if (atomic_compare_exchange_weak(&pool.parts, &seen, ((Parts){seen.next + 1, seen.count})))
            return true;
    return false;
}

// A missed wake-up does no harm: the caller does the parts that no helper takes, and signals again
// with its next job.
static void *help(void *unused) {
    for (size_t part;;) {
        for (uint64_t since = __rdtsc(); __rdtsc() - since < SPIN_TICKS && !pool.is_dismissed;
             _mm_pause())
            while (take_part(&part)) pool.work(pool.job, part), pool.done++, since = __rdtsc();
        pthread_mutex_lock(&pool.lock);
        pool.asleep++;
        pthread_cond_wait(&pool.wake_up, &pool.lock);
        pthread_mutex_unlock(&pool.lock);
    }
}

static void wake_helpers(void) {
    if (!pool.asleep) return;
    pthread_mutex_lock(&pool.lock);
    pool.asleep = 0;
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&pool.wake_up);
}

// In a virtual machine, Linux often wakes a thread on its waker's core though another is idle, and
// the two then take turns there.
static void keep_off_this_core(const pthread_t *helpers, int count) {
    cpu_set_t cores;
    const int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof cores, &cores) || CPU_COUNT(&cores) < 2) return;
    CPU_CLR(own, &cores);
    for (int at = 0; at < count; at++) pthread_setaffinity_np(helpers[at], sizeof cores, &cores);
}

// Sets how many threads the calling thread's kernels may use from now on. Callers hold the GIL.
EXPORTED void use_threads(int count) {
    static pthread_t helpers[MAX_PARTS];
    static int started, avoided_core;
    static pid_t process;
    if (count > 1 || thread_count > 1) pool.is_dismissed = count == 1;
    if ((thread_count = smaller(count, MAX_PARTS)) == 1) return;
    if (process != getpid()) {  // a fork leaves no threads, and may leave a lock held
        process = getpid(), started = 0;
        memset(&pool, 0, sizeof pool);
    }
    for (; started < thread_count - 1 && !pthread_create(helpers + started, NULL, help, NULL);
         started++)
        pthread_detach(helpers[started]), avoided_core = -1;
    if (avoided_core != sched_getcpu())
        avoided_core = sched_getcpu(), keep_off_this_core(helpers, started);
    wake_helpers();  // that takes a while, and the first job is about to come
}

void in_parallel(Work *work, size_t parts, void *job) {
    if (parts <= 1 || thread_count == 1 || atomic_exchange(&pool.is_taken, true)) {
        for (size_t part = 0; part < parts; part++) work(job, part);
        return;
    }
    pool.work = work, pool.job = job;
    atomic_store_explicit(&pool.done, 0, memory_order_relaxed);
    pool.parts = (Parts){1, parts};
    wake_helpers();
    size_t part = 0;
    do work(job, part), parts--;
    while (take_part(&part));
    for (const uint64_t since = __rdtsc(); pool.done < parts; _mm_pause())
        if (__rdtsc() - since > SPIN_TICKS / 16)
            sched_yield();  // a helper may be waiting for a core
    atomic_store_explicit(&pool.is_taken, false, memory_order_release);
}
