/* One byte picks the chain. The rest is read as an address, and as a script. */
#include "block/address.h"
#include "tests/fuzz/fuzz_chains.h"

#include <string.h>

/* Whatever is accepted must pay the same when it is written out and read again. */
static void check_round_trip(const struct block_chain *chain, const struct block_payout *payout)
{
    if (payout->kind != BLOCK_PAYOUT_SCRIPT)
        return;
    char text[BLOCK_ADDRESS_SIZE];
    struct block_payout again;
    struct error error;
    block_address_format(chain, text, payout->script, payout->script_size);
    if (!block_payout_from_address(chain, &again, &error, fuzz_chains(), text) ||
        !block_payout_matches(&again, payout->script, payout->script_size))
        abort();
}

static void try_address(const struct block_chain *chain, const char *text)
{
    struct block_payout payout;
    struct error error;
    if (block_payout_from_address(chain, &payout, &error, fuzz_chains(), text))
        check_round_trip(chain, &payout);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 1)
        return 0;
    const struct block_chain *chain = fuzz_chain(data[0]);
    char *text = strndup((const char *)data + 1, size - 1);
    try_address(chain, text);
    struct block_payout payout;
    struct error error;
    if (block_payout_from_script(chain, &payout, &error, "address", text) &&
        !block_payout_matches(&payout, payout.script, payout.script_size))
        abort();
    free(text);

    /* Writing a script's address reaches the code behind the checksums, on another chain too. */
    char address[BLOCK_ADDRESS_SIZE];
    block_address_format(chain, address, data + 1, size - 1);
    try_address(chain, address);
    try_address(fuzz_chain(data[size - 1]), address);
    return 0;
}
