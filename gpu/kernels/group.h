/* What the threads of a group do together, and the vendor instructions that speed it up. */
#ifndef ADIT_GROUP_H
#define ADIT_GROUP_H

#include "gpu/kernels/platform.h"

/* group_prefix(scratch, &total, value, threads) gives the sum of `value` over all earlier threads,
 * and the total over all. Every thread calls it, and it includes a barrier. Another barrier must
 * come before the next use of `scratch`, which has GROUP_PREFIX_WORDS(threads) words. */
#if PLATFORM_PTX || PLATFORM_AMD

/* A warp is 32 threads here, even where it is half of a wavefront. Groups are whole warps. */
#define GROUP_PREFIX_WORDS(threads) 32

/* The sum of `value` over this thread and the earlier ones of its warp. */
DEVICE u32 warp_sum_through(u32 value)
{
#if PLATFORM_PTX
    UNROLL
    for (u32 distance = 1; distance < 32; distance *= 2) {
        asm volatile("{ .reg .pred p; .reg .u32 t; shfl.sync.up.b32 t|p, %0, %1, 0, -1;"
                     "@p add.u32 %0, %0, t; }"
                     : "+r"(value)
                     : "r"(distance));
    }
    return value;
#else
/* From the thread so many places earlier in a row of 16, or else 0; and from one of the warp. */
#define FROM_EARLIER(value, places)                                                                \
    __builtin_amdgcn_update_dpp(0, value, 0x110 + (places), 15, 15, 0)
#define FROM_LANE(value, lane) __builtin_amdgcn_ds_swizzle(value, (lane) << 5)
    value += FROM_EARLIER(value, 1);
    value += FROM_EARLIER(value, 2);
    value += FROM_EARLIER(value, 4);
    value += FROM_EARLIER(value, 8);
    u32 first_row = FROM_LANE(value, 15);
    return value + (thread_index() & 16 ? first_row : 0);
#endif
}

DEVICE u32 warp_sum(u32 value)
{
#if PLATFORM_PTX >= 80
    asm volatile("redux.sync.add.u32 %0, %0, -1;" : "+r"(value));
#elif PLATFORM_PTX
    value = warp_sum_through(value);
    asm volatile("shfl.sync.idx.b32 %0, %0, 31, 31, -1;" : "+r"(value));
#else
    value = FROM_LANE(warp_sum_through(value), 31);
#endif
    return value;
}

DEVICE u32 group_prefix(SHARED u32 *scratch, u32 *total, u32 value, u32 threads)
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

#elif PLATFORM_INTEL

/* The compiler chooses the size of a sub-group. Intel's are runs of neighbouring threads. */
#define GROUP_PREFIX_WORDS(threads) (threads)

DEVICE u32 group_prefix(SHARED u32 *scratch, u32 *total, u32 value, u32 threads)
{
    (void)threads;
    u32 own = get_sub_group_id(), lane = get_sub_group_local_id(), size = get_sub_group_size();
    u32 through = sub_group_scan_inclusive_add(value), earlier = 0, all = 0;
    if (lane == size - 1)
        scratch[own] = through;
    group_barrier();
    for (u32 i = lane; i < get_num_sub_groups(); i += size) {
        all += scratch[i];
        earlier += i < own ? scratch[i] : 0;
    }
    *total = sub_group_reduce_add(all);
    return sub_group_reduce_add(earlier) + through - value;
}

#else

/* Without sub-groups: sums within runs of threads, then over the runs. A spare word after each run
 * holds its sum, and keeps the runs in different banks. */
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

/* first_item and next_item give each number from 0 to one thread of the grid, until the threads
 * stop at a limit of their own. `*taken` starts at 0. NVIDIA's schedulers favour some warps, so
 * with equal shares the last to finish would run on a half-empty device. */
#ifdef __CUDACC__

#define first_item(taken, threads) atomic_add(taken, 1U) /* compiled to one addition a warp */
#define next_item(taken, item, threads) first_item(taken, threads)

#else

#define first_item(taken, threads) (group_index() * (threads) + thread_index())
#define next_item(taken, item, threads) ((item) + group_count() * (threads))

#endif

/* Loads of memory that no running kernel writes, and whose surroundings other groups are about to
 * read. Each brings 256 bytes into the second-level cache, which suits DRAM better than 32. */
#if PLATFORM_PTX >= 80

DEVICE u32 load_widely(GLOBAL const u32 *from)
{
    u32 word;
    asm volatile("ld.global.L2::256B.u32 %0, [%1];" : "=r"(word) : "l"(from));
    return word;
}

DEVICE u32x2 load_widely2(GLOBAL const u32x2 *from)
{
    u32 x, y;
    asm volatile("ld.global.L2::256B.v2.u32 {%0, %1}, [%2];" : "=r"(x), "=r"(y) : "l"(from));
    return make_u32x2(x, y);
}

DEVICE u32x4 load_widely4(GLOBAL const u32x4 *from)
{
    u32 x, y, z, w;
    asm volatile("ld.global.L2::256B.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                 : "l"(from));
    return make_u32x4(x, y, z, w);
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
