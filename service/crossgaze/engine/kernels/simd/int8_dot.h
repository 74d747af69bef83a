// The int8 dot product for each instruction set, and the size of the tile of sums that fills its
// registers.
#pragma once

#include "simd/vectors.h"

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

// Returns how many of the rows that are left go into the next tile. The last two tiles are made
// even, because a tile of few rows is slow.
INLINE int64_t tile_rows(int64_t left) {
    return left <= TILE_ROWS ? left : left < 2 * TILE_ROWS ? (left + 1) / 2 : TILE_ROWS;
}

typedef Ints Sums;  // a lane for each column of the product

// Broadcasts four quantised inputs to every lane. This is assembly because the compiler would
// otherwise load all of a tile's inputs first, run out of registers, and halve the speed.
INLINE Sums broadcast(const int32_t *levels) {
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
    // This emulates VNNI, so that the tests can run its tile sizes on any processor.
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

// Like add_products, for sums that will fit 16 bits. Without VNNI that takes half the
// multiplications: each half of a lane keeps a sum of its own, which may wrap on the way.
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

// Returns the total that add_small_products has summed, minus an offset that brings it into 16
// bits.
INLINE Sums small_totals(Sums sums, int32_t offset) {
#if defined(HAS_VNNI)
    return sums - offset;
#else
    Sums wrapped = (Sums)_mm256_madd_epi16((__m256i)sums, _mm256_set1_epi16(1)) - offset;
    return (Sums)_mm256_slli_epi32((__m256i)wrapped, 16) >> 16;
#endif
}
