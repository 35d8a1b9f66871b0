#include "block/body.h"

#include "block/wire.h"

#include <stdlib.h>
#include <string.h>

static const uint8_t commitment_start[] = {0x6a, 0x24, 0xaa, 0x21, 0xa9, 0xed};

/* In a block, an extension block is announced by one byte. */
static const char mweb_marker[] = "01";

struct workspace {
    enum block_tx_format format;
    uint8_t *bytes; /* room for the largest transaction */
    struct block_txid *txids, *wholes;
};

static bool agrees(const struct block_root *stated, const struct block_txid *computed)
{
    return !stated->present || memcmp(stated->bytes, computed->bytes, sizeof computed->bytes) == 0;
}

static bool identify(const struct workspace *space, struct block_tx_ids *ids, struct error *error,
                     const struct block_template_tx *tx)
{
    size_t size = tx->data.length / 2;
    if (!block_hex_decode(space->bytes, size, tx->data.digits))
        return error_set(error, "data is not hex");
    if (block_tx_ids(ids, space->format, space->bytes, size)) {
        if (!agrees(&tx->txid, &ids->txid))
            return error_set(error, "data does not match its txid");
        return agrees(&tx->hash, &ids->whole) || error_set(error, "data does not match its hash");
    }
    if (!tx->txid.present && !tx->hash.present)
        return error_set(error, "hash is missing");
    memcpy(ids->txid.bytes, (tx->txid.present ? tx->txid : tx->hash).bytes, sizeof ids->txid);
    memcpy(ids->whole.bytes, (tx->hash.present ? tx->hash : tx->txid).bytes, sizeof ids->whole);
    return true;
}

/* The coinbase counts as zeros in the tree, and so does the reserved value beside the root. */
static void commit(struct block_body *body, struct block_txid *wholes, size_t count)
{
    struct block_merkle_branch branch;
    block_merkle_branch(&branch, wholes, count);
    branch.siblings[branch.depth++] = (struct block_txid){0};
    struct block_txid root = block_merkle_root(&branch, &(struct block_txid){0});
    block_put(block_put(body->commitment, commitment_start, sizeof commitment_start), &root,
              sizeof root);
    body->has_commitment = true;
}

static bool take_commitment(struct block_body *body, struct error *error,
                            const struct block_hex *hex)
{
    body->has_commitment =
        hex->length == 2 * sizeof body->commitment &&
        block_hex_decode(body->commitment, sizeof body->commitment, hex->digits) &&
        memcmp(body->commitment, commitment_start, sizeof commitment_start) == 0;
    return body->has_commitment ||
           error_set(error, "default_witness_commitment is not a witness commitment");
}

static bool digest(const struct workspace *space, struct block_body *body, struct error *error,
                   const struct block_template *template)
{
    struct block_tx_ids ids;
    if (template->coinbase.data.digits) {
        if (!identify(space, &ids, error, &template->coinbase))
            return error_set(error, "coinbasetxn.%s", error->text);
        body->coinbase_id = ids.txid;
    }
    const struct block_hex *mweb = &template->mweb;
    if (!block_hex_decode(space->bytes, mweb->length / 2, mweb->digits))
        return error_set(error, "mweb is not hex");

    size_t count = template->transaction_count;
    for (size_t i = 0; i < count; i++) {
        if (!identify(space, &ids, error, &template->transactions[i]))
            return error_set(error, "transactions[%zu].%s", i, error->text);
        space->txids[i] = ids.txid;
        space->wholes[i] = ids.whole;
    }
    bool any_witness = memcmp(space->txids, space->wholes, count * sizeof *space->txids) != 0;
    block_merkle_branch(&body->branch, space->txids, count);

    if (template->witness_commitment.digits)
        return take_commitment(body, error, &template->witness_commitment);
    if (any_witness)
        commit(body, space->wholes, count);
    return true;
}

bool block_body_digest(struct block_body *body, struct error *error,
                       const struct block_template *template, enum block_tx_format format)
{
    size_t count = template->transaction_count;
    size_t longest = template->coinbase.data.length + template->mweb.length;
    for (size_t i = 0; i < count; i++)
        if (template->transactions[i].data.length > longest)
            longest = template->transactions[i].data.length;

    *body = (struct block_body){0};
    struct workspace space = {
        .format = format,
        .bytes = malloc(longest / 2 + 1),
        .txids = calloc(count + 1, sizeof *space.txids),
        .wholes = calloc(count + 1, sizeof *space.wholes),
    };
    bool done = space.bytes && space.txids && space.wholes ? digest(&space, body, error, template)
                                                           : error_set(error, "out of memory");
    free(space.bytes);
    free(space.txids);
    free(space.wholes);
    return done;
}

char *block_body_hex(size_t *length, const struct block_template *template)
{
    const struct block_hex *mweb = &template->mweb;
    *length = mweb->digits ? strlen(mweb_marker) + mweb->length : 0;
    for (size_t i = 0; i < template->transaction_count; i++)
        *length += template->transactions[i].data.length;
    char *hex = malloc(*length + 1);
    if (!hex)
        return NULL;

    char *out = hex;
    for (size_t i = 0; i < template->transaction_count; i++) {
        const struct block_hex *data = &template->transactions[i].data;
        out = mempcpy(out, data->digits, data->length);
    }
    if (mweb->digits)
        out = mempcpy(stpcpy(out, mweb_marker), mweb->digits, mweb->length);
    *out = '\0';
    return hex;
}
