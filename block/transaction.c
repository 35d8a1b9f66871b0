#include "block/transaction.h"

#include "block/wire.h"

#include <string.h>

enum {
    VERSION_SIZE = 4,
    MARKER_SIZE = 2, /* a zero in the input count's place, then flags */
    WITNESS_FLAG = 1,
    OUTPOINT_SIZE = 36,
    SEQUENCE_SIZE = 4,
    LOCK_TIME_SIZE = 4,
    SAPLING_VERSION = 4,
    FIRST_DIGEST_VERSION = 5,
};

/* The parts of shielded bundles from version 5 on, as ZIP 225 has them. */
enum {
    SAPLING_OUTPUT_SIZE = 756,
    SAPLING_PROOF_SIZE = 192,
    ACTION_SIZE = 820,
    ACTION_FLAGS_SIZE = 1,
    ANCHOR_SIZE = 32,
    SIGNATURE_SIZE = 64,
};

static const uint32_t overwintered = UINT32_C(1) << 31;

static const uint8_t one_null_input[1 + OUTPOINT_SIZE] = {1, [33] = 0xff, 0xff, 0xff, 0xff};

static bool has_marker(const uint8_t *bytes, size_t size)
{
    return size >= VERSION_SIZE + MARKER_SIZE && bytes[VERSION_SIZE] == 0;
}

static void skip_script_and_sequence(struct block_cursor *cursor)
{
    block_take(cursor, block_take_count(cursor));
    block_take(cursor, SEQUENCE_SIZE);
}

static void read_outputs(struct block_cursor *cursor, struct block_coinbase_view *view)
{
    view->output_count = block_take_count(cursor);
    for (uint64_t i = 0; i < view->output_count && !cursor->failed; i++) {
        struct block_output output = {.value = block_take_number(cursor, 8)};
        output.script_size = block_take_count(cursor);
        output.script = block_take(cursor, output.script_size);
        if (i == 0)
            view->first = output;
        if (i == 0 || output.value > view->largest.value)
            view->largest = output;
    }
}

/* Closes the gaps that marker and witness leave. Returns the new size, or 0 if it cannot. */
static size_t strip_witness(uint8_t *bytes, size_t size)
{
    uint8_t *body = bytes + VERSION_SIZE + MARKER_SIZE;
    struct block_cursor cursor = {.next = body, .left = size - VERSION_SIZE - MARKER_SIZE};
    for (uint64_t inputs = block_take_count(&cursor); inputs && !cursor.failed; inputs--) {
        block_take(&cursor, OUTPOINT_SIZE);
        skip_script_and_sequence(&cursor);
    }
    read_outputs(&cursor, &(struct block_coinbase_view){0});
    if (cursor.left < LOCK_TIME_SIZE)
        return 0;
    size_t body_size = (size_t)(cursor.next - body);
    memmove(bytes + VERSION_SIZE, body, body_size);
    memmove(bytes + VERSION_SIZE + body_size, bytes + size - LOCK_TIME_SIZE, LOCK_TIME_SIZE);
    return VERSION_SIZE + body_size + LOCK_TIME_SIZE;
}

bool block_tx_ids(struct block_tx_ids *ids, enum block_tx_format format, uint8_t *bytes,
                  size_t size)
{
    if (format == BLOCK_TX_SHIELDED && size >= VERSION_SIZE &&
        block_load32(bytes) >= (overwintered | FIRST_DIGEST_VERSION))
        return false;
    bool marked = format == BLOCK_TX_WITNESS && has_marker(bytes, size);
    if (marked && bytes[VERSION_SIZE + 1] != WITNESS_FLAG)
        return false;

    block_sha256d(ids->whole.bytes, bytes, size);
    ids->txid = ids->whole;
    if (marked)
        block_sha256d(ids->txid.bytes, bytes, strip_witness(bytes, size));
    return true;
}

static bool at_null_input(const struct block_cursor *cursor)
{
    return cursor->left >= sizeof one_null_input &&
           memcmp(cursor->next, one_null_input, sizeof one_null_input) == 0;
}

/* Skips what lies between the version and the inputs, and returns the size of the lock time and
 * expiry height that follow the outputs. */
static size_t skip_preamble(struct block_cursor *cursor, uint32_t version)
{
    if (!(version & overwintered))
        return LOCK_TIME_SIZE;
    block_take(cursor, 4); /* version group */
    if ((version & ~overwintered) < FIRST_DIGEST_VERSION)
        return LOCK_TIME_SIZE + 4;
    block_take(cursor, 12); /* branch, lock time, expiry height */
    if (!at_null_input(cursor))
        block_take(cursor, 8); /* an amount to burn, in some builds of version 6 */
    return 0;
}

/* A bundle's value balance is public: the amount that leaves its pool. Returns the amount that
 * enters. */
static uint64_t take_inflow(struct block_cursor *cursor)
{
    uint64_t inflow = -block_take_number(cursor, 8);
    cursor->failed |= inflow > INT64_MAX;
    return inflow;
}

/* Takes a list of shielded outputs of one size, and returns their number. */
static uint64_t take_outputs(struct block_cursor *cursor, struct block_coinbase_view *view,
                             enum block_pool pool, size_t size)
{
    uint64_t count = block_take_count(cursor);
    for (uint64_t i = 0; i < count && !cursor->failed; i++) {
        const uint8_t *output = block_take(cursor, size);
        if (output)
            block_shielded_recover(&view->recipients, pool, output);
    }
    return count;
}

/* A coinbase spends nothing, so its Sapling bundle has only outputs. */
static void read_sapling(struct block_cursor *cursor, struct block_coinbase_view *view)
{
    bool is_inline = view->version == SAPLING_VERSION; /* each output has its proof with it */
    if (is_inline)
        view->shielded_value = take_inflow(cursor);
    if (block_take_count(cursor))
        cursor->failed = true;
    uint64_t outputs = take_outputs(cursor, view, BLOCK_POOL_SAPLING,
                                    SAPLING_OUTPUT_SIZE + (is_inline ? SAPLING_PROOF_SIZE : 0));
    if (outputs && !is_inline) {
        view->shielded_value = take_inflow(cursor);
        block_take(cursor, outputs * SAPLING_PROOF_SIZE + SIGNATURE_SIZE);
    }
}

/* Every pool after Sapling has bundles of Orchard's form. */
static void read_actions(struct block_cursor *cursor, struct block_coinbase_view *view)
{
    uint64_t actions = take_outputs(cursor, view, BLOCK_POOL_ORCHARD, ACTION_SIZE);
    if (!actions)
        return;
    block_take(cursor, ACTION_FLAGS_SIZE);
    view->shielded_value += take_inflow(cursor);
    block_take(cursor, ANCHOR_SIZE);
    block_take(cursor, block_take_count(cursor)); /* the proof */
    block_take(cursor, (actions + 1) * SIGNATURE_SIZE);
}

static void read_shielded(struct block_cursor cursor, struct block_coinbase_view *view)
{
    cursor.failed |= view->version < SAPLING_VERSION;
    read_sapling(&cursor, view);
    while (view->version >= FIRST_DIGEST_VERSION && cursor.left && !cursor.failed)
        read_actions(&cursor, view);
    if (cursor.failed) {
        view->shielded_value = 0;
        view->recipients.is_partial = true;
    }
}

bool block_coinbase_read(struct block_coinbase_view *view, enum block_tx_format format,
                         const uint8_t *bytes, size_t size)
{
    struct block_cursor cursor = {.next = bytes, .left = size};
    uint32_t version = (uint32_t)block_take_number(&cursor, VERSION_SIZE);
    *view = (struct block_coinbase_view){.version = version & ~overwintered};
    size_t trailer_size = LOCK_TIME_SIZE;
    if (format == BLOCK_TX_SHIELDED)
        trailer_size = skip_preamble(&cursor, version);
    else if (has_marker(bytes, size))
        block_take(&cursor, MARKER_SIZE);

    if (!at_null_input(&cursor))
        return false;
    block_take(&cursor, sizeof one_null_input);
    skip_script_and_sequence(&cursor);
    read_outputs(&cursor, view);
    block_take(&cursor, trailer_size);

    /* What remains are the shielded bundles. Empty ones, of any version, are only zeros. */
    for (size_t i = 0; format == BLOCK_TX_SHIELDED && i < cursor.left; i++)
        view->shielded |= cursor.next[i] != 0;
    if (view->shielded)
        read_shielded(cursor, view);
    return !cursor.failed;
}
