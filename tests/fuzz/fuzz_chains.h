/* The built-in chains, for the fuzz targets of block/. */
#pragma once

#include "src/config/chains.h"

#include <stdlib.h>

static inline const struct block_chains *fuzz_chains(void)
{
    static struct block_chains chains;
    struct error error;
    if (!chains.count && !chains_load(&chains, &error))
        abort();
    return &chains;
}

static inline const struct block_chain *fuzz_chain(uint8_t selector)
{
    return &fuzz_chains()->items[selector % fuzz_chains()->count];
}
