#include "block/coinbase.h"

#include "block/wire.h"

enum {
    PUSH_MAX = 75
};

static const uint8_t zeros[32];

void block_coinbase_start(struct block_coinbase *coinbase, uint32_t height)
{
    coinbase->script_size =
        (size_t)(block_script_put_number(coinbase->script, height) - coinbase->script);
}

bool block_coinbase_push(struct block_coinbase *coinbase, const void *bytes, size_t size)
{
    if (size > PUSH_MAX || coinbase->script_size + 1 + size > sizeof coinbase->script)
        return false;
    block_put_sized(coinbase->script + coinbase->script_size, bytes, size);
    coinbase->script_size += 1 + size;
    return true;
}

static uint8_t *put_input(uint8_t *out, const struct block_coinbase *coinbase)
{
    out = block_put_count(out, 1);
    out = block_put(out, zeros, sizeof zeros);
    out = block_put32(out, UINT32_MAX);
    out = block_put_sized(out, coinbase->script, coinbase->script_size);
    return block_put32(out, UINT32_MAX); /* sequence */
}

static uint8_t *put_outputs(uint8_t *out, const struct block_coinbase *coinbase)
{
    out = block_put_count(out, coinbase->commitment ? 2 : 1);
    out = block_put64(out, coinbase->value);
    out = block_put_sized(out, coinbase->payout, coinbase->payout_size);
    if (!coinbase->commitment)
        return out;
    return block_put_sized(block_put64(out, 0), coinbase->commitment, BLOCK_COMMITMENT_SIZE);
}

static size_t write_form(const struct block_coinbase *coinbase, uint8_t *start, bool with_witness)
{
    static const uint8_t witness_marker[] = {0, 1};
    uint8_t *out = block_put32(start, coinbase->version);
    if (with_witness)
        out = block_put(out, witness_marker, sizeof witness_marker);
    out = put_outputs(put_input(out, coinbase), coinbase);
    if (with_witness) /* one item: the reserved value */
        out = block_put_sized(block_put_count(out, 1), zeros, sizeof zeros);
    out = block_put32(out, 0); /* lock time */
    return (size_t)(out - start);
}

size_t block_coinbase_write(const struct block_coinbase *coinbase, uint8_t out[BLOCK_COINBASE_MAX])
{
    return write_form(coinbase, out, coinbase->has_witness);
}

struct block_txid block_coinbase_id(const struct block_coinbase *coinbase)
{
    uint8_t bytes[BLOCK_COINBASE_MAX];
    struct block_txid id;
    block_sha256d(id.bytes, bytes, write_form(coinbase, bytes, false));
    return id;
}
