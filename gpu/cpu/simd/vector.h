/* Evens out the instruction sets, so that the other files here never ask which one they are being
 * compiled for. gpu/cpu/cpu.cmake compiles them once for each. */
#pragma once

#include "block/groestl.h"

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "lanes are read as little-endian");

/* WAYS states of BLAKE2b or SHA-256 fit in the registers at once, and hide each other's latency. */
#if defined(CPU_BUILD_AVX512)
#include <immintrin.h>
#define VARIANT(name) name##_avx512
#define VECTOR_SIZE 64
#define WAYS 2
#elif defined(CPU_BUILD_AVX2)
#include <immintrin.h>
#define VARIANT(name) name##_avx2
#define VECTOR_SIZE 32
#define WAYS 1
#else
#define VARIANT(name) name##_portable
#define VECTOR_SIZE 16
#define WAYS 1
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* With AddressSanitizer's checks in each copy, the unrolled loops would take GCC minutes. */
#ifdef __SANITIZE_ADDRESS__
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 64")
#endif

typedef uint8_t v8 __attribute__((vector_size(VECTOR_SIZE)));
typedef uint32_t v32 __attribute__((vector_size(VECTOR_SIZE)));
typedef uint64_t v64 __attribute__((vector_size(VECTOR_SIZE)));

INLINE v32 rotate32(v32 words, unsigned bits)
{
    return words >> bits | words << (32 - bits);
}

INLINE v64 rotate64(v64 words, unsigned bits)
{
#if defined(CPU_BUILD_AVX2)
    /* There is no rotation, but one shuffle moves whole bytes. */
    if (bits % 8 == 0) {
        uint64_t order = 0x0706050403020100;
        uint64_t low = order >> bits | order << (64 - bits), high = low + 0x0808080808080808;
        return (v64)_mm256_shuffle_epi8((__m256i)words, (__m256i)(v64){low, high, low, high});
    }
#endif
    return words >> bits | words << (64 - bits);
}

/* Left to themselves, compilers regroup such sums into more instructions. */
INLINE v8 sum3(v8 a, v8 b, v8 c)
{
#if defined(CPU_BUILD_AVX512)
    return (v8)_mm512_ternarylogic_epi32((__m512i)a, (__m512i)b, (__m512i)c, 0x96);
#else
    return a ^ b ^ c;
#endif
}

INLINE v32 majority(v32 a, v32 b, v32 c)
{
#if defined(CPU_BUILD_AVX512)
    return (v32)_mm512_ternarylogic_epi32((__m512i)a, (__m512i)b, (__m512i)c, 0xe8);
#else
    return b ^ ((a ^ b) & (b ^ c));
#endif
}

/* AVX2 has neither of Groestl's two operations. The nearest instructions do a little more, and the
 * caller allows for that at no cost:
 *   - The last round of AES is the S-box, a sum, and ShiftRows, which moves bytes to other lanes.
 *   - Doubling takes one instruction less if it may add a constant. */
#if defined(CPU_BUILD_AVX2)
#define SUBSTITUTE_ADDS_FREELY 1
#define TWICE_EXCESS 0x1b
#else
#define SUBSTITUTE_ADDS_FREELY 0
#define TWICE_EXCESS 0
#endif

/* Moves the lanes as two calls of substitute() do. Four leave them where they were. */
INLINE v8 move_lanes_twice(v8 bytes)
{
#if defined(CPU_BUILD_AVX2)
    const __m128i order = _mm_setr_epi8(0, 9, 2, 11, 4, 13, 6, 15, 8, 1, 10, 3, 12, 5, 14, 7);
    return (v8)_mm256_shuffle_epi8((__m256i)bytes, _mm256_broadcastsi128_si256(order));
#else
    return bytes;
#endif
}

/* The AES S-box of each byte, plus `addend`. */
INLINE v8 substitute(const v8 *bytes, uint8_t addend)
{
#if defined(CPU_BUILD_AVX512)
    const __m512i affine = _mm512_set1_epi64((long long)0xf1e3c78f1f3e7cf8);
    return (v8)_mm512_gf2p8affineinv_epi64_epi8((__m512i)*bytes, affine, 0x63) ^ addend;
#elif defined(CPU_BUILD_AVX2)
    const __m128i *halves = (const __m128i *)bytes, key = _mm_set1_epi8((char)addend);
    return (v8)_mm256_set_m128i(_mm_aesenclast_si128(halves[1], key),
                                _mm_aesenclast_si128(halves[0], key));
#else
    v64 result = {0};
    UNROLLED
    for (unsigned word = 0; word < VECTOR_SIZE / 8; word++) {
        uint64_t from = ((v64)*bytes)[word], to = 0;
        UNROLLED
        for (unsigned shift = 0; shift < 64; shift += 8)
            to |= (uint64_t)block_groestl_sbox[from >> shift & 0xff] << shift;
        result[word] = to;
    }
    return (v8)result ^ addend;
#endif
}

/* Each byte times 2 in the field of AES, plus TWICE_EXCESS. */
INLINE v8 twice(v8 bytes)
{
#if defined(CPU_BUILD_AVX512)
    return (v8)_mm512_gf2p8mul_epi8((__m512i)bytes, _mm512_set1_epi8(2));
#elif defined(CPU_BUILD_AVX2)
    /* The shuffle gives 0 where a byte's top bit is set, which is where 0x1b is due. */
    return (bytes + bytes) ^ (v8)_mm256_shuffle_epi8(_mm256_set1_epi8(0x1b), (__m256i)bytes);
#else
    typedef int8_t signed_bytes __attribute__((vector_size(VECTOR_SIZE)));
    return (bytes + bytes) ^ ((v8)((signed_bytes)bytes < 0) & 0x1b);
#endif
}
