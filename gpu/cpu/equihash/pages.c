#include "gpu/cpu/equihash/pages.h"

#include <string.h>

enum {
    HALF = CPU_SPARES_MAX / 2,
};

void cpu_pages_reset(struct cpu_pages *pages)
{
    pages->untouched = 1;
    pages->free_count = 0;
}

static void refill(struct cpu_pages *pages, struct cpu_spares *spares)
{
    pthread_mutex_lock(&pages->lock);
    while (spares->count < HALF && pages->free_count > 0)
        spares->pages[spares->count++] = pages->free[--pages->free_count];
    while (spares->count < HALF && pages->untouched < pages->count)
        spares->pages[spares->count++] = pages->untouched++;
    pthread_mutex_unlock(&pages->lock);
}

/* Gives up the older half, which is the less likely to be in cache. */
static void spill(struct cpu_pages *pages, struct cpu_spares *spares)
{
    pthread_mutex_lock(&pages->lock);
    memcpy(pages->free + pages->free_count, spares->pages, HALF * sizeof(uint32_t));
    pages->free_count += HALF;
    pthread_mutex_unlock(&pages->lock);
    memcpy(spares->pages, spares->pages + HALF, HALF * sizeof(uint32_t));
    spares->count = HALF;
}

uint32_t cpu_pages_extend(struct cpu_pages *pages, struct cpu_spares *spares, uint32_t end)
{
    uint32_t last = end / CPU_PAGE_SIZE;
    if (spares->count == 0)
        refill(pages, spares);
    if (spares->count == 0)
        return last * CPU_PAGE_SIZE;
    uint32_t page = spares->pages[--spares->count];
    if (spares->count > 0)
        __builtin_prefetch(cpu_page_bytes(pages, spares->pages[spares->count - 1]), 1);
    pages->previous[page] = last;
    return page * CPU_PAGE_SIZE;
}

void cpu_pages_release(struct cpu_pages *pages, struct cpu_spares *spares, uint32_t page)
{
    if (spares->count == CPU_SPARES_MAX)
        spill(pages, spares);
    spares->pages[spares->count++] = page;
}
