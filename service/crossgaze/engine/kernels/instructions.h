// Integer products, and the tile of sums that fills the registers, for each instruction set.
#pragma once

#include "vectors.h"

#if defined(__AVX512VNNI__) || defined(__AVXVNNI__) || defined(IMITATE_AVX512) || \
    defined(IMITATE_AVXVNNI)
#define HAS_VNNI
#endif

#if LANES == 16
enum { TILE_ROWS = 6, TILE_VECTORS = 4, TILE_UNROLLING = 1 };
#elif defined(HAS_VNNI)
enum { TILE_ROWS = 6, TILE_VECTORS = 2, TILE_UNROLLING = 1 };
#else
enum { TILE_ROWS = 6, TILE_VECTORS = 2, TILE_UNROLLING = 2 };
#endif
enum { TILE_COLUMNS = TILE_VECTORS * LANES };

// Runs `statement` with `rows` as a constant, so that its loops unroll and its sums stay in
// registers.
#define WITH_CONSTANT(rows, count, statement)                                \
    switch (count) {                                                         \
        AS(1, rows, statement)                                               \
        AS(2, rows, statement)                                               \
        AS(3, rows, statement)                                               \
        AS(4, rows, statement) AS(5, rows, statement) AS(6, rows, statement) \
    }
#define AS(count, rows, statement)         \
    case count: {                          \
        enum { rows = count };             \
        if (count <= TILE_ROWS) statement; \
        break;                             \
    }

// How many of the rows that are left go into the next tile. A last one of few rows would be slow.
INLINE int64_t tile_rows(int64_t left) {
    return left <= TILE_ROWS ? left : left < 2 * TILE_ROWS ? (left + 1) / 2 : TILE_ROWS;
}

typedef Ints Sums;  // a lane for each column of the product

// Four levels in every lane. Left to order these and the products itself, the compiler loads all of
// a tile's first, runs out of registers, and halves the speed.
INLINE Sums in_every_lane(const int32_t *levels) {
#if !defined(IMITATE_AVX512)
    Sums spread;
    __asm__ volatile("vpbroadcastd %1, %0" : "=v"(spread) : "m"(*levels));
    return spread;
#else
    return (Sums){0} + *levels;
#endif
}

// Each lane adds the products of four unsigned and four signed bytes.
INLINE Sums add_products(Sums sums, Sums unsigned_bytes, Sums signed_bytes) {
#if defined(__AVX512VNNI__)
    __asm__ volatile("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(unsigned_bytes), "v"(signed_bytes));
    return sums;
#elif defined(__AVXVNNI__)
    __asm__ volatile("%{vex%} vpdpbusd %2, %1, %0"
                     : "+x"(sums)
                     : "x"(unsigned_bytes), "x"(signed_bytes));
    return sums;
#elif defined(HAS_VNNI)
    // An imitation, so that the tests reach those tiles on any processor.
    for (int shift = 0; shift < 32; shift += 8)
        sums += (unsigned_bytes >> shift & 255) * (((signed_bytes >> shift & 255) ^ 128) - 128);
    return sums;
#else
    // This saturates at 16 bits, which the export keeps each pair of weights from reaching.
    __m256i pairs = _mm256_maddubs_epi16((__m256i)unsigned_bytes, (__m256i)signed_bytes);
    sums += (Sums)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
    __asm__("" : "+x"(sums));  // reordered, the sums would need more registers than there are
    return sums;
#endif
}

// The same for sums that will fit 16 bits. Without VNNI that takes half the multiplications: each
// half of a lane keeps a sum of its own, which may wrap on the way.
INLINE Sums add_small_products(Sums sums, Sums unsigned_bytes, Sums signed_bytes) {
#if defined(HAS_VNNI)
    return add_products(sums, unsigned_bytes, signed_bytes);
#else
    __m256i pairs = _mm256_maddubs_epi16((__m256i)unsigned_bytes, (__m256i)signed_bytes);
    sums = (Sums)_mm256_add_epi16((__m256i)sums, pairs);
    __asm__ volatile("" : "+x"(sums));
    return sums;
#endif
}

// What add_small_products summed, less an offset that brings it into 16 bits.
INLINE Sums small_totals(Sums sums, int32_t offset) {
#if defined(HAS_VNNI)
    return sums - offset;
#else
    Sums wrapped = (Sums)_mm256_madd_epi16((__m256i)sums, _mm256_set1_epi16(1)) - offset;
    return (Sums)_mm256_slli_epi32((__m256i)wrapped, 16) >> 16;
#endif
}
