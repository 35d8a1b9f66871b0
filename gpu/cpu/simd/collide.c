/* Equihash's later steps: sort each bucket by key, and join the items that share one. */
#include "gpu/cpu/simd/items.h"

#include <sys/param.h>

enum {
    NARROW = CPU_ITEM_SPAN / 2,
    PAIRS_AT_ONCE = 8,
    PAGE_ITEMS_MAX = CPU_PAGE_SIZE / (CPU_LINK_SIZE + 1),
};

typedef uint32_t pair_vector __attribute__((vector_size(4 * PAIRS_AT_ONCE)));
typedef uint8_t narrow_item __attribute__((vector_size(NARROW)));
typedef uint8_t wide_item __attribute__((vector_size(CPU_ITEM_SPAN)));

/* The pages of one bucket, from the chains of all seats. */
struct bucket {
    struct cpu_run *runs;
    uint32_t run_count, items;
};

/* One seat's view of a step. Offsets count bytes from the start of an item. */
struct round {
    struct cpu_solver *solver;
    struct cpu_seat *seat;
    unsigned level; /* of the items read */
    uint32_t item_size;
    uint32_t shrink; /* how much shorter the items written are */
    unsigned key_shift;
    uint32_t key_mask;
    uint32_t digit_offset; /* of the next digit, in a sorted item */
    uint32_t digit_mask;   /* the bits loaded from there that belong to the hash */
    unsigned bucket_shift;
};

static struct round round_for(struct cpu_solver *solver, unsigned seat)
{
    const struct cpu_geometry *geometry = &solver->geometry;
    unsigned level = solver->step - 1;
    unsigned key_bits = geometry->digit_bits - geometry->bucket_bits;
    unsigned next_digit = solver->step * geometry->digit_bits;
    unsigned bits_left = geometry->n - next_digit / 8 * 8;
    return (struct round){
        .solver = solver,
        .seat = &solver->seats[seat],
        .level = level,
        .item_size = cpu_item_size(geometry, level),
        .shrink = cpu_item_size(geometry, level) - cpu_item_size(geometry, level + 1),
        .key_shift = 32 - cpu_key_start(geometry, level) % 8 - key_bits,
        .key_mask = cpu_key_count(geometry) - 1,
        .digit_offset = CPU_LINK_SIZE + next_digit / 8 - cpu_key_start(geometry, level + 1) / 8,
        .digit_mask = UINT32_MAX << (32 - MIN(32, bits_left)),
        .bucket_shift = MIN(31, 32 - next_digit % 8 - geometry->bucket_bits),
    };
}

INLINE const uint8_t *page_bytes(const struct round *round, uint32_t page)
{
    return round->solver->pages.bytes + (size_t)page * CPU_PAGE_SIZE;
}

INLINE uint32_t key_of(const struct round *round, const uint8_t *item)
{
    return load_bits(item + CPU_LINK_SIZE) >> round->key_shift & round->key_mask;
}

/* Lists the pages of the next bucket that no seat has taken. False if there is none. */
static bool take_bucket(const struct round *round, struct bucket *bucket)
{
    struct cpu_solver *solver = round->solver;
    bucket->run_count = bucket->items = 0;
    uint32_t index;
    if (!cpu_work_take(solver->work, &index, &solver->next_piece,
                       cpu_bucket_count(&solver->geometry)))
        return false;
    uint32_t full = cpu_page_items(round->item_size);
    for (unsigned seat = 0; seat < solver->plan->seats; seat++) {
        uint32_t end = solver->seats[seat].ends[round->level % 2][index];
        struct cpu_run run = {end / CPU_PAGE_SIZE, end % CPU_PAGE_SIZE / round->item_size};
        while (run.page && bucket->items + run.items <= solver->geometry.bucket_capacity) {
            bucket->runs[bucket->run_count++] = run;
            bucket->items += run.items;
            run = (struct cpu_run){solver->pages.previous[run.page], full};
        }
    }
    return true;
}

/* Sets each key's cursor to the first sorted position of its items. A cursor has the form of a
 * link: the next position, and how many items of that key lie before it. */
static void count_keys(const struct round *shared, const struct bucket *bucket)
{
    const struct round round = *shared;
    uint32_t *cursors = round.seat->cursors;
    memset(cursors, 0, (round.key_mask + 1) * sizeof *cursors);
    for (uint32_t i = 0; i < bucket->run_count; i++) {
        const uint8_t *item = page_bytes(&round, bucket->runs[i].page);
        const uint8_t *end = item + bucket->runs[i].items * round.item_size;
        for (; item < end; item += round.item_size)
            cursors[key_of(&round, item)] += 1 << CPU_GAP_BITS;
    }
    uint32_t position = 0;
    for (uint32_t key = 0; key <= round.key_mask; key++) {
        uint32_t count = cursors[key];
        cursors[key] = position;
        position += count;
    }
}

/* Moves a page's items to their sorted positions, `width` bytes apart and already in the form of
 * the next level. Lists each one's pairs with the items of its key that came before, and returns
 * the end of that list. */
INLINE uint32_t *sort_page(const struct round *round, uint32_t *pairs, uint32_t *links,
                           struct cpu_run run, size_t width)
{
    uint32_t *cursors = round->seat->cursors;
    uint8_t *sorted = round->seat->sorted;
    const uint8_t *item = page_bytes(round, run.page);
    const uint8_t *end = item + run.items * round->item_size;
    for (; item < end; item += round->item_size) {
        uint32_t *cursor = &cursors[key_of(round, item)];
        uint32_t link = *cursor, position = link >> CPU_GAP_BITS, before = link & CPU_GAP_MAX;
        *cursor = link + (1 << CPU_GAP_BITS) + 1;
        memcpy(sorted + position * width, item + round->shrink, width);
        links[position] = load_word(item);

        /* Writing more pairs than there are avoids a branch that cannot be predicted. */
        pair_vector first = link - (pair_vector){0, 1, 2, 3, 4, 5, 6, 7};
        memcpy(pairs, &first, sizeof first);
        if (UNLIKELY(before > PAIRS_AT_ONCE)) {
            for (uint32_t i = PAIRS_AT_ONCE; i < before; i++)
                pairs[i] = link - i;
            *cursor -= before == CPU_GAP_MAX;
        }
        pairs += before;
    }
    return pairs;
}

/* Takes a pair whose next bits all cancel. In the last step that is a candidate. Before it, it is
 * the same leaves twice, and such pairs would soon swamp the rest; only where few bits are left
 * can it be chance. Returns whether the pair should become an item. */
static bool judge_zero(const struct round *round, uint32_t link)
{
    const struct cpu_geometry *geometry = &round->solver->geometry;
    unsigned level = round->level + 1;
    if (level == geometry->k) {
        cpu_tree_offer(round->solver, link);
        return false;
    }
    uint32_t leaves[1 << (CPU_LEVELS_MAX - 1)];
    return round->digit_mask != UINT32_MAX && cpu_tree_leaves(round->solver, leaves, level, link);
}

INLINE void store_sum(uint8_t *item, const uint8_t *a, const uint8_t *b, size_t width)
{
    if (width == NARROW) {
        narrow_item sum = *(const narrow_item *)a ^ *(const narrow_item *)b;
        memcpy(item, &sum, sizeof sum);
    } else {
        wide_item sum = *(const wide_item *)a ^ *(const wide_item *)b;
        memcpy(item, &sum, sizeof sum);
    }
}

/* `base` is the position of the bucket's first item within its level, in the form of a link. */
INLINE void join_pairs(const struct round *shared, const uint32_t *pairs, const uint32_t *end,
                       uint32_t base, size_t width, bool last)
{
    const struct round round = *shared;
    const struct writer writer = writer_for(round.solver, round.seat);
    const uint8_t *sorted = round.seat->sorted;
    uint32_t bucket_mask = cpu_bucket_count(&round.solver->geometry) - 1;
    for (; pairs < end; pairs++) {
        uint32_t link = *pairs;
        const uint8_t *later = sorted + (link >> CPU_GAP_BITS) * width;
        const uint8_t *earlier = later - (link & CPU_GAP_MAX) * width;
        uint32_t bits =
            load_bits(later + round.digit_offset) ^ load_bits(earlier + round.digit_offset);
        if (UNLIKELY((bits & round.digit_mask) == 0) && !judge_zero(shared, base + link))
            continue;
        if (last)
            continue;
        uint8_t *item = append(&writer, bits >> round.bucket_shift & bucket_mask);
        store_sum(item, later, earlier, width);
        store_word(item, base + link);
    }
}

INLINE void prefetch_page(const struct round *round, uint32_t page)
{
    const uint8_t *bytes = page_bytes(round, page);
    UNROLL
    for (size_t line = 0; line < CPU_PAGE_SIZE; line += CPU_CACHE_LINE)
        __builtin_prefetch(bytes + line, 0, 2);
}

/* Pairs are joined page by page, while their items are still in the L1 cache. Meanwhile the next
 * bucket comes in from memory. */
INLINE void join_bucket(const struct round *shared, const struct bucket *bucket,
                        const struct bucket *next, uint32_t base, size_t width, bool last)
{
    const struct round round = *shared;
    struct cpu_solver *solver = round.solver;
    uint32_t *links = solver->levels[round.level].links + base;
    uint32_t pairs[PAGE_ITEMS_MAX * CPU_GAP_MAX + PAIRS_AT_ONCE];
    for (uint32_t i = 0; i < bucket->run_count; i++) {
        if (i < next->run_count)
            prefetch_page(&round, next->runs[i].page);
        const uint32_t *end = sort_page(&round, pairs, links, bucket->runs[i], width);
        cpu_pages_release(&solver->pages, &round.seat->spares, bucket->runs[i].page);
        join_pairs(shared, pairs, end, base << CPU_GAP_BITS, width, last);
    }
}

static void collide_bucket(const struct round *round, const struct bucket *bucket,
                           const struct bucket *next)
{
    struct cpu_level *level = &round->solver->levels[round->level];
    uint32_t base = atomic_fetch_add_explicit(&level->count, bucket->items, memory_order_relaxed);
    if (base + bucket->items > level->capacity)
        return;
    count_keys(round, bucket);
    if (round->level + 1 == round->solver->geometry.k)
        join_bucket(round, bucket, next, base, NARROW, true);
    else if (round->item_size - round->shrink <= NARROW)
        join_bucket(round, bucket, next, base, NARROW, false);
    else
        join_bucket(round, bucket, next, base, CPU_ITEM_SPAN, false);
}

void VARIANT(cpu_collide)(struct cpu_solver *solver, unsigned seat)
{
    const struct round round = round_for(solver, seat);
    struct bucket buckets[2] = {{.runs = round.seat->runs},
                                {.runs = round.seat->runs + solver->run_capacity}};
    bool more = take_bucket(&round, &buckets[0]);
    for (unsigned turn = 0; more; turn ^= 1) {
        more = take_bucket(&round, &buckets[turn ^ 1]);
        collide_bucket(&round, &buckets[turn], &buckets[turn ^ 1]);
    }
}
