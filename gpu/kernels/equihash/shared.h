/* The shared memory of a group that hashes or joins. */
#ifndef ADIT_EQUIHASH_SHARED_H
#define ADIT_EQUIHASH_SHARED_H

#include "gpu/kernels/equihash/memory.h"

/* A launch has only the planes that it uses. */
struct ALIGNED(16) shared {
    u32 prefix[PREFIX_WORDS];
    u32 planes[(1 + WORDS_MAX) * SLOTS];
};

/* The numbers are constants once a kernel is inlined. */
struct group {
    SHARED struct shared *shared;
    GLOBAL u32 *overflow; /* the scratch past SCRATCH_WORDS */
    u32 stage;
    u32 stashed; /* words of each item */
};

DEVICE u32 planes_in(u32 stage)
{
    return GREATER(1, PLANES_AMONG(GROUPS(stage), stage));
}

DEVICE u32 shared_bytes(u32 planes, u32 stage)
{
    return 4 * (PREFIX_WORDS + (OVERFLOW_WORDS ? SCRATCH_WORDS : planes * CAPACITY(stage)));
}

/* The slot or position that a thread looks after in a row. */
DEVICE u32 place_in(u32 row)
{
    return row * THREADS + thread_index();
}

/* Whether place_in(row) < count, in the form that costs one instruction for each row. */
DEVICE bool is_within(u32 row, u32 count)
{
    return (int)(count - thread_index()) > (int)(row * THREADS);
}

/* The start of the scratch, as counters for the keys or the buckets. */
DEVICE SHARED halves *counters(struct group group)
{
    return group.shared->planes;
}

/* The sorts count in bytes, four to an item, which spares a shift at each access. */
DEVICE SHARED u32 *shared_word(struct group group, u32 offset)
{
    return (SHARED u32 *)((SHARED u8 *)group.shared->planes + offset);
}

DEVICE u32 scratch_get(struct group group, u32 offset)
{
    if (OVERFLOW_WORDS && offset >= 4 * SCRATCH_WORDS)
        return group.overflow[offset / 4 - SCRATCH_WORDS];
    return *shared_word(group, offset);
}

DEVICE void scratch_put(struct group group, u32 offset, u32 word)
{
    if (OVERFLOW_WORDS && offset >= 4 * SCRATCH_WORDS)
        group.overflow[offset / 4 - SCRATCH_WORDS] = word;
    else
        *shared_word(group, offset) = word;
}

/* Fills `bytes` bytes of the scratch, as far as it reaches, with copies of a word. The first
 * `usual` copies cost no branch. */
DEVICE void scratch_fill(struct group group, u32 offset, u32 bytes, u32 word, int usual)
{
    int size = min((int)bytes, (int)(4 * CAPACITY(group.stage) - offset));
    int unrolled = OVERFLOW_WORDS ? 0 : usual;
    UNROLL
    for (int i = 0; i < unrolled; i++)
        if (4 * i < size)
            shared_word(group, offset)[i] = word;
    NO_UNROLL
    for (int i = unrolled; 4 * i < size; i++)
        scratch_put(group, offset + 4 * i, word);
}

/* Each counter has its own offset in its high half, so that a rank taken from it names it too. */
DEVICE void reset_counters(struct group group, u32 count)
{
    UNROLL
    for (u32 first = 0; first < count; first += 4 * THREADS) {
        u32 number = first + 4 * thread_index(), step = 4 << 16, own = number * step;
        if (number < count)
            *(SHARED u32x4 *)(counters(group) + number) =
                make_u32x4(own, own + step, own + 2 * step, own + 3 * step);
    }
}

/* The bytes counted before this item's, and the counter's offset. */
DEVICE halves take_rank(struct group group, u32 counter)
{
    return atomic_add(counters(group) + counter, 4u);
}

/* The stash is an array of elements of four words, then one of two, then one of one, as far as
 * `stashed` has these. */
DEVICE SHARED u32 *stash_from(struct group group, u32 word)
{
    return group.shared->planes + (1 + word) * CAPACITY(group.stage);
}

DEVICE void stash(struct group group, u32 slot, const u32 *words)
{
    UNROLL
    for (u32 count = 4; count > 0; count /= 2) {
        u32 first = group.stashed & ~(2 * count - 1);
        put_shared(stash_from(group, first), slot, words + first, group.stashed & count);
    }
}

DEVICE void unstash(struct group group, u32 *words, u32 offset)
{
    UNROLL
    for (u32 count = 4; count > 0; count /= 2) {
        u32 first = group.stashed & ~(2 * count - 1);
        SHARED u8 *element = (SHARED u8 *)stash_from(group, first) + offset * count;
        get_shared(words + first, (SHARED u32 *)element, 0, group.stashed & count);
    }
}

#endif
