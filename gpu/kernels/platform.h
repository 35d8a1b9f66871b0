/* Evens out CUDA, OpenCL C 1.2 and host C, so that a kernel never asks which of them compiles it.
 * Host C gets the types and the arithmetic, for structures and functions shared with a driver.
 *
 *     KERNEL(256) void name(GLOBAL u32 *out, SHARED_PARAMETER)
 *     {
 *         SHARED struct tables *tables = SHARED_MEMORY(struct tables);
 *
 * Groups and grids have one dimension. */
#ifndef ADIT_PLATFORM_H
#define ADIT_PLATFORM_H

#if defined(__CUDACC__)

#define PLATFORM_PTX (__CUDA_ARCH__ / 10) /* such as 90; 0 where there is no inline PTX */
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

/* `groups` is how many should fit on a multiprocessor at once, which caps the registers. */
#define KERNEL_FITTING(threads, groups) extern "C" __global__ __launch_bounds__(threads, groups)
#define DEVICE static __device__ __forceinline__
#define GLOBAL
#define SHARED
#define CONSTANT_TABLE static __constant__ const
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

extern __shared__ uint4 shared_memory[];
#define SHARED_PARAMETER u32 shared_unused
#define SHARED_MEMORY(type) ((type *)shared_memory)

#define thread_index() threadIdx.x
#define group_index() blockIdx.x
#define group_count() gridDim.x
#define group_barrier() __syncthreads()

/* Each works on a GLOBAL or SHARED u32 and returns its old value. */
#define atomic_add(word, value) atomicAdd(word, value)
#define atomic_or(word, value) atomicOr(word, value)
#define atomic_xor(word, value) atomicXor(word, value)
#define atomic_xchg(word, value) atomicExch(word, value)

#define make_u32x2 make_uint2
#define make_u32x4 make_uint4
typedef uint2 u32x2;
typedef uint4 u32x4;

#elif defined(__OPENCL_C_VERSION__)

#define PLATFORM_PTX OPENCL_NVIDIA /* set by gpu/opencl/program.c */
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;

#define KERNEL_FITTING(threads, groups)                                                            \
    __kernel __attribute__((reqd_work_group_size(threads, 1, 1)))
#define DEVICE static inline __attribute__((always_inline))
#define GLOBAL __global
#define SHARED __local
#define CONSTANT_TABLE static __constant
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration and a type cannot have them */
#define SHARED_PARAMETER __local uint4 *shared_memory __attribute__((unused))
#define SHARED_MEMORY(type) ((__local type *)shared_memory)
/* NOLINTEND(bugprone-macro-parentheses) */

#define thread_index() ((u32)get_local_id(0))
#define group_index() ((u32)get_group_id(0))
#define group_count() ((u32)get_num_groups(0))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define make_u32x2(x, y) ((uint2)(x, y))
#define make_u32x4(x, y, z, w) ((uint4)(x, y, z, w))
typedef uint2 u32x2;
typedef uint4 u32x4;

#else

#include <stdbool.h>
#include <stdint.h>

#define PLATFORM_PTX 0
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define DEVICE static inline
#define GLOBAL
#define SHARED
#define CONSTANT_TABLE static const
#define UNROLL
#define NO_UNROLL

#endif

#define KERNEL(threads) KERNEL_FITTING(threads, 1)

/* AMD's own compiler, for GCN 3 and later, offers instructions as built-in functions. Not every
 * chip has dot products, and only a recent compiler tells which. */
#if defined(__AMDGCN__) && __clang_major__ >= 14 && !defined(__GFX6__) && !defined(__GFX7__)
#define PLATFORM_AMD 1
#define PLATFORM_AMD_DOT (__clang_major__ >= 16 && __has_builtin(__builtin_amdgcn_udot4))
#else
#define PLATFORM_AMD 0
#define PLATFORM_AMD_DOT 0
#endif

/* Set by gpu/opencl/program.c, from the driver: clang may define any extension's own macro. */
#if defined(OPENCL_INTEL_SUB_GROUPS) && OPENCL_INTEL_SUB_GROUPS
#define PLATFORM_INTEL 1
#else
#define PLATFORM_INTEL 0
#endif

/* At file scope. OpenCL C 1.2 has no such thing, but refuses an array of negative size. */
#if defined(__CUDACC__)
#define STATIC_ASSERT(condition, text) static_assert(condition, text)
#elif defined(__OPENCL_C_VERSION__)
#define STATIC_ASSERT(condition, text) STATIC_ASSERT_AT(condition, __LINE__)
#define STATIC_ASSERT_AT(condition, line) STATIC_ASSERT_NAMED(condition, line)
#define STATIC_ASSERT_NAMED(condition, line) typedef char assertion_##line[(condition) ? 1 : -1]
#else
#define STATIC_ASSERT(condition, text) _Static_assert(condition, text)
#endif

/* Between `struct` and its name: NVRTC ignores the attribute after the closing brace. */
#if defined(__CUDACC__)
#define ALIGNED(bytes) alignas(bytes)
#else
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#endif

/* The low word of high:low shifted right by 0 to 31 bits. */
DEVICE u32 funnel_right(u32 low, u32 high, u32 bits)
{
#if PLATFORM_PTX
    u32 result;
    asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(bits));
    return result;
#elif PLATFORM_AMD
    return __builtin_amdgcn_alignbit(high, low, bits);
#elif defined(__OPENCL_C_VERSION__)
    return (u32)(upsample(high, low) >> bits);
#else
    return (u32)(((u64)high << 32 | low) >> bits);
#endif
}

/* Rotates by 0 to 31 bits. */
DEVICE u32 rotate_right(u32 word, u32 bits)
{
#if PLATFORM_AMD
    return funnel_right(word, word, bits);
#elif defined(__OPENCL_C_VERSION__) && !PLATFORM_PTX
    return rotate(word, -bits);
#else
    return word >> bits | word << (-bits & 31);
#endif
}

/* Rotates by 1 to 63 bits. */
DEVICE u64 rotate_right64(u64 word, u32 bits)
{
#if PLATFORM_AMD
    /* With shifts in place of the vector, LLVM's analysis of BLAKE2b's sums takes many minutes. */
    uint2 halves = bits < 32 ? as_uint2(word) : as_uint2(word).yx;
    return as_ulong((uint2)(funnel_right(halves.x, halves.y, bits % 32),
                            funnel_right(halves.y, halves.x, bits % 32)));
#elif PLATFORM_PTX
    u32 low = (u32)(bits < 32 ? word : word >> 32), high = (u32)(bits < 32 ? word >> 32 : word);
    if (bits == 32)
        return (u64)high << 32 | low;
    return (u64)funnel_right(high, low, bits % 32) << 32 | funnel_right(low, high, bits % 32);
#elif defined(__OPENCL_C_VERSION__)
    return rotate(word, (u64)(64 - bits));
#else
    return word >> bits | word << (64 - bits);
#endif
}

/* Picks four of the eight bytes of high:low. Each hex digit of `selector`, 0 to 7, names the source
 * of one byte of the result. */
DEVICE u32 pick_bytes(u32 low, u32 high, u32 selector)
{
#if PLATFORM_PTX
    u32 result;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
    return result;
#elif PLATFORM_AMD
    u32 digits = (selector & 0xff) | (selector & 0xff00) << 8;
    return __builtin_amdgcn_perm(high, low, (digits | digits << 4) & 0x07070707);
#else
    u32 result = 0;
    UNROLL
    for (u32 byte = 0; byte < 4; byte++) {
        u32 source = selector >> 4 * byte & 7;
        result |= ((source < 4 ? low : high) >> 8 * (source & 3) & 0xff) << 8 * byte;
    }
    return result;
#endif
}

/* a ^ b ^ c, as one instruction that the compiler does not regroup. */
DEVICE u32 xor3(u32 a, u32 b, u32 c)
{
#if PLATFORM_PTX >= 50
    u32 result;
    asm("lop3.b32 %0, %1, %2, %3, 0x96;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
    return result;
#else
    return a ^ b ^ c;
#endif
}

/* (a & mask) ^ b, likewise. */
DEVICE u32 xor_masked(u32 a, u32 mask, u32 b)
{
#if PLATFORM_PTX >= 50
    u32 result;
    asm("lop3.b32 %0, %1, %2, %3, 0x6a;" : "=r"(result) : "r"(a), "r"(mask), "r"(b));
    return result;
#else
    return (a & mask) ^ b;
#endif
}

/* Fills each byte with its top bit. */
DEVICE u32 spread_top_bits(u32 word)
{
#if PLATFORM_PTX
    u32 result;
    asm("prmt.b32 %0, %1, 0, 0xba98;" : "=r"(result) : "r"(word));
    return result;
#elif PLATFORM_AMD
    return __builtin_amdgcn_perm(word << 8, word, 0x090b080a); /* signs come only from odd bytes */
#else
    u32 tops = word & 0x80808080;
    return (tops << 1) - (tops >> 7);
#endif
}

/* One byte of the word, times a constant from -128 to 255, plus a base. As a dot product this runs
 * in the multiplier, and leaves the logic unit free. */
DEVICE u32 scale_byte(u32 word, u32 byte, int scale, u32 base)
{
#if PLATFORM_PTX >= 61
    u32 result, scales = (scale & 0xff) << 8 * byte;
    if (scale < 0)
        asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(result) : "r"(word), "r"(scales), "r"(base));
    else
        asm("dp4a.u32.u32 %0, %1, %2, %3;" : "=r"(result) : "r"(word), "r"(scales), "r"(base));
    return result;
#elif PLATFORM_AMD_DOT
    if (scale < 0) /* the product is unsigned, and -b = ~b - 255 */
        return __builtin_amdgcn_udot4(~word, (u32)-scale << 8 * byte, base + 255 * scale, false);
    return __builtin_amdgcn_udot4(word, (u32)scale << 8 * byte, base, false);
#else
    return (word >> 8 * byte & 0xff) * (u32)scale + base;
#endif
}

/* Shared memory by 32-bit addresses, for tables read in a hot loop: `shared_at` turns the address
 * of `memory`, plus an offset, into a pointer. From a pointer plus an offset, compilers would add
 * where shared memory begins again in every turn of the loop. */
#ifdef __CUDACC__
#define shared_address(memory) ((u32)__cvta_generic_to_shared(memory))
#define shared_at(memory, address) __cvta_shared_to_generic(address)
#elif PLATFORM_AMD
#define shared_address(memory) ((u32)(size_t)(memory))
#define shared_at(memory, address) ((SHARED const u8 *)(size_t)(address))
#else
#define shared_address(memory) 0U
#define shared_at(memory, address) ((SHARED const u8 *)(memory) + (address))
#endif

/* The word itself, but the compiler must have worked it out by here and knows nothing of it after.
 * Where registers are short, this stops it from keeping several words in place of the one. */
DEVICE u32 settled(u32 word)
{
#if PLATFORM_PTX
    asm volatile("" : "+r"(word));
#elif PLATFORM_AMD
    __asm__ volatile("" : "+v"(word));
#endif
    return word;
}

DEVICE u32 swap_bytes(u32 word)
{
    return pick_bytes(word, 0, 0x0123);
}

#endif
