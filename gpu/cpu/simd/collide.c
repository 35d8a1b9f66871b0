/* Equihash's later steps: thread each bucket's items by key, and join those that share one. */
#include "gpu/cpu/simd/items.h"

#include <sys/param.h>

enum {
    NARROW = CPU_ITEM_SPAN / 2,
    SLOT_BITS = 16,
    PAGES_AHEAD = 2,
    SLOTS_AHEAD = 512,
};

typedef uint8_t narrow_item __attribute__((vector_size(NARROW)));
typedef uint8_t wide_item __attribute__((vector_size(CPU_ITEM_SPAN)));

/* One task's view of a step. */
struct round {
    struct cpu_solver *solver;
    struct cpu_task *task;
    unsigned level; /* of the items read */
    uint32_t item_size, page_items;
    uint32_t shrink; /* how much shorter the items written are */
    unsigned key_shift;
    uint32_t key_mask;
    uint32_t digit_offset; /* the byte of an item written at which the next digit starts */
    uint32_t digit_mask;   /* the bits loaded from there that belong to the hash */
    unsigned bucket_shift;
    uint32_t bucket_mask;
    unsigned gap_bits;
};

/* A walk over one bucket's pages, through the chains of all tasks. */
struct walk {
    uint32_t bucket, next_task;
    uint32_t page, items; /* page 0 before the first and after the last */
};

static struct round round_for(struct cpu_solver *solver, unsigned task)
{
    const struct cpu_geometry *geometry = &solver->geometry;
    unsigned level = solver->step - 1;
    unsigned key_bits = geometry->digit_bits - geometry->bucket_bits;
    unsigned next_digit = solver->step * geometry->digit_bits;
    unsigned bits_left = geometry->n - next_digit / 8 * 8;
    return (struct round){
        .solver = solver,
        .task = &solver->tasks[task],
        .level = level,
        .item_size = cpu_item_size(geometry, level),
        .page_items = cpu_page_items(cpu_item_size(geometry, level)),
        .shrink = cpu_item_size(geometry, level) - cpu_item_size(geometry, level + 1),
        .key_shift = 32 - cpu_key_start(geometry, level) % 8 - key_bits,
        .key_mask = cpu_key_count(geometry) - 1,
        .digit_offset = CPU_LINK_SIZE + next_digit / 8 - cpu_key_start(geometry, level + 1) / 8,
        .digit_mask = UINT32_MAX << (32 - MIN(32, bits_left)),
        .bucket_shift = MIN(31, 32 - next_digit % 8 - geometry->bucket_bits),
        .bucket_mask = cpu_bucket_count(geometry) - 1,
        .gap_bits = geometry->gap_bits,
    };
}

/* Steps to the next page and returns its bytes. */
static const uint8_t *turn_page(const struct round *round, struct walk *walk)
{
    const struct cpu_solver *solver = round->solver;
    walk->page = walk->page ? solver->pages.previous[walk->page] : 0;
    walk->items = round->page_items;
    while (!walk->page && walk->next_task < solver->plan->tasks) {
        uint32_t end = solver->tasks[walk->next_task++].ends[round->level % 2][walk->bucket];
        walk->page = end / CPU_PAGE_SIZE;
        walk->items = end % CPU_PAGE_SIZE / round->item_size;
    }
    return cpu_page_bytes(&solver->pages, walk->page);
}

INLINE void prefetch(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size; offset += CPU_CACHE_LINE)
        __builtin_prefetch((const uint8_t *)start + offset);
}

/* Moves a bucket's items into slots, `width` bytes apart and cut to the form of the next level.
 * Pairs each item with the last one before it that has its key, and returns the number of pairs. */
INLINE size_t gather(const struct round *shared, uint32_t bucket, size_t width)
{
    const struct round round = *shared;
    const struct cpu_level *level = &round.solver->levels[round.level];
    uint32_t *links = level->links + bucket * level->slots, *pairs = round.task->pairs;
    uint16_t *earlier = level->earlier + bucket * level->slots, *latest = round.task->latest;
    uint8_t *items = round.task->items;

    struct walk here = {.bucket = bucket}, ahead = here;
    for (unsigned i = 0; i < PAGES_AHEAD; i++) {
        const uint8_t *bytes = turn_page(shared, &ahead);
        prefetch(bytes, ahead.items * round.item_size);
    }
    memset(latest, 0, (round.key_mask + 1) * sizeof *latest);

    size_t slot = 1, count = 0;
    for (const uint8_t *item = turn_page(shared, &here); here.page;) {
        size_t end = MIN(slot + here.items, level->slots);
        ptrdiff_t to_ahead = turn_page(shared, &ahead) - item;
        prefetch(links + slot + SLOTS_AHEAD, here.items * sizeof *links);
        prefetch(earlier + slot + SLOTS_AHEAD, here.items * sizeof *earlier);
        for (; slot < end; slot++, item += round.item_size) {
            __builtin_prefetch(item + to_ahead);
            uint32_t key = load_bits(item + CPU_LINK_SIZE) >> round.key_shift & round.key_mask;
            uint16_t partner = latest[key];
            latest[key] = (uint16_t)slot;
            earlier[slot] = partner;
            links[slot] = load_word(item);
            memcpy(items + slot * width, item + round.shrink, width);
            /* A branch here could not be predicted. */
            pairs[count] = (uint32_t)slot << SLOT_BITS | partner;
            count += partner != 0;
        }
        uint32_t done = here.page;
        item = turn_page(shared, &here);
        cpu_pages_release(&round.solver->pages, &round.task->spares, done);
    }
    return count;
}

/* Takes a pair whose next bits all cancel. In the last step that is a candidate. Before it, it is
 * the same leaves twice, and such pairs would soon swamp the rest; only where few bits are left
 * can it be chance. Returns whether the pair should become an item. */
__attribute__((cold)) static bool judge_zero(const struct round *round, uint32_t link)
{
    const struct cpu_solver *solver = round->solver;
    if (solver->step == solver->geometry.k) {
        cpu_tree_offer(solver, link);
        return false;
    }
    uint32_t leaves[1 << (CPU_LEVELS_MAX - 1)];
    return round->digit_mask != UINT32_MAX && cpu_tree_leaves(solver, leaves, solver->step, link);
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

/* Joins the listed pairs, whose links count from `base`. Each is replaced by the pair that reaches
 * one item further back, if there is one; returns how many are. */
INLINE size_t join(const struct round *shared, const uint16_t *earlier, size_t count, uint32_t base,
                   size_t width, bool last)
{
    const struct round round = *shared;
    const struct writer writer = writer_for(round.solver, round.task);
    const uint8_t *items = round.task->items;
    uint32_t *kept = round.task->pairs;
    for (const uint32_t *pair = kept, *end = pair + count; pair < end; pair++) {
        size_t slot = *pair >> SLOT_BITS, partner = (uint16_t)*pair;
        uint32_t further = earlier[partner];
        *kept = (uint32_t)slot << SLOT_BITS | further;
        kept += further != 0;

        const uint8_t *a = items + slot * width, *b = items + partner * width;
        uint32_t link = base + ((uint32_t)slot << round.gap_bits);
        uint32_t bits = load_bits(a + round.digit_offset) ^ load_bits(b + round.digit_offset);
        if (UNLIKELY((bits & round.digit_mask) == 0) && !judge_zero(shared, link))
            continue;
        if (!last) {
            uint8_t *item = append(&writer, bits >> round.bucket_shift & round.bucket_mask);
            store_sum(item, a, b, width);
            store_word(item, link);
        }
    }
    return (size_t)(kept - round.task->pairs);
}

INLINE void collide(const struct round *round, size_t width, bool last)
{
    struct cpu_solver *solver = round->solver;
    const struct cpu_level *level = &solver->levels[round->level];
    uint32_t bucket;
    while (cpu_work_take(solver->work, &bucket, &solver->next_piece, round->bucket_mask + 1)) {
        uint32_t start = bucket * level->slots;
        size_t count = gather(round, bucket, width);
        for (uint32_t gap = 0; count > 0 && gap >> round->gap_bits == 0; gap++)
            count = join(round, level->earlier + start, count, start << round->gap_bits | gap,
                         width, last);
    }
}

void VARIANT(cpu_collide)(struct cpu_solver *solver, unsigned task)
{
    const struct round round = round_for(solver, task);
    if (solver->step == solver->geometry.k)
        collide(&round, NARROW, true);
    else if (round.item_size - round.shrink <= NARROW)
        collide(&round, NARROW, false);
    else
        collide(&round, CPU_ITEM_SPAN, false);
}
