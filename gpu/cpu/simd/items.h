/* Reading and writing the items that gpu/cpu/equihash/solver.h describes. */
#pragma once

#include "gpu/cpu/equihash/solver.h"
#include "gpu/cpu/simd/vector.h"

INLINE uint32_t load_word(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

INLINE void store_word(uint8_t *bytes, uint32_t word)
{
    memcpy(bytes, &word, sizeof word);
}

/* The 32 hash bits that start at a byte, with the first on top. */
INLINE uint32_t load_bits(const uint8_t *bytes)
{
    return __builtin_bswap32(load_word(bytes));
}

/* Appends to one task's chains of the level that the current step makes. */
struct writer {
    uint8_t *bytes;
    uint32_t *ends;
    uint32_t item_size;
    struct cpu_pages *pages;
    struct cpu_spares *spares;
};

INLINE struct writer writer_for(struct cpu_solver *solver, struct cpu_task *task)
{
    return (struct writer){
        .bytes = solver->pages.bytes,
        .ends = task->ends[solver->step % 2],
        .item_size = cpu_item_size(&solver->geometry, solver->step),
        .pages = &solver->pages,
        .spares = &task->spares,
    };
}

/* Makes room for an item, with CPU_ITEM_SPAN bytes that may be written. */
INLINE uint8_t *append(const struct writer *writer, uint32_t bucket)
{
    uint32_t end = writer->ends[bucket];
    if (UNLIKELY(cpu_page_is_full(end)))
        end = cpu_pages_extend(writer->pages, writer->spares, end);
    writer->ends[bucket] = end + writer->item_size;
    uint8_t *item = writer->bytes + end;
    /* There are too many chains for the processor to see that each is written in order. */
    __builtin_prefetch(item + CPU_CACHE_LINE + CPU_ITEM_SPAN, 1);
    return item;
}
