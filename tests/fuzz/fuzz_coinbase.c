/* Reads the input as a coinbase, and as any transaction, in both formats. */
#include "block/address.h"
#include "block/transaction.h"
#include "tests/fuzz/fuzz_chains.h"

#include <string.h>

static void try_format(enum block_tx_format format, const uint8_t *data, size_t size)
{
    struct block_coinbase_view view;
    if (block_coinbase_read(&view, format, data, size) && view.output_count) {
        const struct block_output *output = &view.largest;
        if (output->value < view.first.value || output->script < data ||
            output->script + output->script_size > data + size)
            abort();
        char address[BLOCK_ADDRESS_SIZE];
        block_address_format(fuzz_chain(data[0]), address, output->script, output->script_size);
    }

    uint8_t *copy = malloc(size);
    struct block_tx_ids ids;
    uint8_t whole[32];
    memcpy(copy, data, size);
    block_sha256d(whole, data, size);
    if (block_tx_ids(&ids, format, copy, size) && memcmp(ids.whole.bytes, whole, sizeof whole) != 0)
        abort();
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_format(BLOCK_TX_WITNESS, data, size);
    try_format(BLOCK_TX_SHIELDED, data, size);
    return 0;
}
