/* The pages that hold an Equihash solver's items.
 *
 * A bucket is a chain of pages, so it has no size to overflow. A page that has been read is handed
 * out again at once, while it is still in cache, and so one level's memory serves them all. */
#pragma once

#include "block/error.h"

#include <pthread.h>
#include <stdint.h>

enum {
    CPU_PAGE_SIZE = 4096,
    CPU_ITEM_SPAN = 32, /* an item is read and written with up to this many bytes, junk included */
    CPU_SPARES_MAX = 256,
};

/* Pages are numbered from 1. Page 0 ends a chain. */
struct cpu_pages {
    uint8_t *bytes;
    uint32_t *previous; /* for each page, the one before it in its chain */
    uint32_t count;

    pthread_mutex_t lock; /* guards the rest */
    uint32_t untouched;   /* this page and all after it are free, */
    uint32_t *free;       /* and so are these */
    uint32_t free_count;
};

/* The free pages that one thread keeps at hand. */
struct cpu_spares {
    uint32_t count;
    uint32_t pages[CPU_SPARES_MAX];
};

/* A chain is known by its end: the offset in `bytes` that follows its last item. An empty chain
 * looks like one whose last page is full. */
#define CPU_CHAIN_EMPTY ((uint32_t)CPU_PAGE_SIZE - 1)

static inline const uint8_t *cpu_page_bytes(const struct cpu_pages *pages, uint32_t page)
{
    return pages->bytes + (size_t)page * CPU_PAGE_SIZE;
}

static inline bool cpu_page_is_full(uint32_t end)
{
    return end % CPU_PAGE_SIZE > CPU_PAGE_SIZE - CPU_ITEM_SPAN;
}

static inline uint32_t cpu_page_items(uint32_t item_size)
{
    return (CPU_PAGE_SIZE - CPU_ITEM_SPAN) / item_size + 1;
}

/* Frees every page. The threads must empty their spares. */
void cpu_pages_reset(struct cpu_pages *pages);

/* Adds a page to a chain whose last is full, and returns the new end. With no page left, the last
 * one is emptied instead. */
MUST_USE uint32_t cpu_pages_extend(struct cpu_pages *pages, struct cpu_spares *spares,
                                   uint32_t end);

void cpu_pages_release(struct cpu_pages *pages, struct cpu_spares *spares, uint32_t page);
