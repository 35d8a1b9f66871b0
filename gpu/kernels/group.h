/* What the threads of a group do together, and the vendor instructions that speed it up. */
#ifndef ADIT_GROUP_H
#define ADIT_GROUP_H

#include "gpu/kernels/platform.h"

/* group_prefix(scratch, &total, value, threads) gives the sum of `value` over all earlier threads,
 * and the total over all. Every thread calls it, and it includes a barrier. Another barrier must
 * come before the next use of `scratch`, which has GROUP_PREFIX_WORDS(threads) words. */
#if defined(__CUDACC__)

#define GROUP_PREFIX_WORDS(threads) 32

DEVICE u32 warp_sum_through(u32 value)
{
    UNROLL
    for (u32 distance = 1; distance < 32; distance *= 2) {
        asm volatile("{ .reg .pred p; .reg .u32 t; shfl.sync.up.b32 t|p, %0, %1, 0, -1;"
                     "@p add.u32 %0, %0, t; }"
                     : "+r"(value)
                     : "r"(distance));
    }
    return value;
}

DEVICE u32 warp_sum(u32 value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(~0u, value);
#else
    return __shfl_sync(~0u, warp_sum_through(value), 31);
#endif
}

DEVICE u32 group_prefix(u32 *scratch, u32 *total, u32 value, u32 threads)
{
    u32 warp = thread_index() / 32, lane = thread_index() % 32;
    u32 through = warp_sum_through(value);
    if (lane == 31)
        scratch[warp] = through;
    group_barrier();
    u32 of_warp = lane < threads / 32 ? scratch[lane] : 0;
    *total = warp_sum(of_warp);
    return warp_sum(lane < warp ? of_warp : 0) + through - value;
}

#else

/* Sums within runs of threads, then over the runs. A spare word after each run holds its sum, and
 * keeps the runs in different banks. */
#define GROUP_RUN 16
#define GROUP_PREFIX_WORDS(threads) ((threads) + (threads) / GROUP_RUN + 1)

/* Replaces `count` words, `stride` apart, by the sums before each, and returns the sum of all. */
DEVICE u32 sum_in_place(SHARED u32 *words, u32 count, u32 stride)
{
    u32 sum = 0;
    UNROLL
    for (u32 i = 0; i < count; i++) {
        u32 word = words[i * stride];
        words[i * stride] = sum;
        sum += word;
    }
    return sum;
}

DEVICE u32 group_prefix(SHARED u32 *scratch, u32 *total, u32 value, u32 threads)
{
    u32 thread = thread_index(), runs = threads / GROUP_RUN, stride = GROUP_RUN + 1;
    SHARED u32 *run = scratch + thread / GROUP_RUN * stride;
    run[thread % GROUP_RUN] = value;
    group_barrier();
    if (thread < runs)
        scratch[thread * stride + GROUP_RUN] =
            sum_in_place(scratch + thread * stride, GROUP_RUN, 1);
    group_barrier();
    if (thread == 0)
        scratch[runs * stride] = sum_in_place(scratch + GROUP_RUN, runs, stride);
    group_barrier();
    *total = scratch[runs * stride];
    return run[GROUP_RUN] + run[thread % GROUP_RUN];
}

#endif

/* Loads of memory that no running kernel writes, and whose surroundings other groups are about to
 * read. Each brings 256 bytes into the second-level cache, which suits DRAM better than 32. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

DEVICE u32 load_widely(const u32 *from)
{
    u32 word;
    asm volatile("ld.global.L2::256B.u32 %0, [%1];" : "=r"(word) : "l"(from));
    return word;
}

DEVICE u32x2 load_widely2(const u32x2 *from)
{
    u32x2 words;
    asm volatile("ld.global.L2::256B.v2.u32 {%0, %1}, [%2];"
                 : "=r"(words.x), "=r"(words.y)
                 : "l"(from));
    return words;
}

DEVICE u32x4 load_widely4(const u32x4 *from)
{
    u32x4 words;
    asm volatile("ld.global.L2::256B.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "l"(from));
    return words;
}

#else

#define load_widely(from) (*(from))
#define load_widely2(from) (*(from))
#define load_widely4(from) (*(from))

#endif

#define CACHE_LINE 128

/* A hint to bring the line into the second-level cache. */
DEVICE void prefetch_line(GLOBAL const void *address)
{
#if PLATFORM_PTX
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#else
    (void)address;
#endif
}

#endif
