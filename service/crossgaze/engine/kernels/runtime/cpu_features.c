// Whether this processor, and the system on it, can run the instructions that this build uses.

#include <cpuid.h>
#include <stdbool.h>

static bool has(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

__attribute__((visibility("default"), target("no-avx"))) bool is_supported(void) {
    enum { AVX_REGISTERS = 0x06, AVX512_REGISTERS = 0xe6 };
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has(c, bit_OSXSAVE | bit_FMA | bit_F16C)) return false;
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!has(saved, AVX_REGISTERS) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !has(b, bit_BMI))
        return false;
#if defined(__AVX512VNNI__)
    return has(saved, AVX512_REGISTERS) && has(c, bit_AVX512VNNI) &&
           has(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
#elif defined(__AVXVNNI__)
    return a >= 1 && __get_cpuid_count(7, 1, &a, &b, &c, &d) && has(a, bit_AVXVNNI);
#else
    return has(b, bit_AVX2);
#endif
}
