#include "block/job.h"

#include "block/header.h"
#include "block/payee.h"
#include "block/pow.h"
#include "block/wire.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    SCRIPT_MIN = 2,
    FIRST_COMMITMENTS_VERSION = 5,
};

struct whole_job {
    struct block_job job; /* first, so that the two share an address */
    atomic_size_t references;
    struct block_body body;
    struct block_coinbase coinbase; /* ours, unless the node gave one */
    size_t extranonce_at;           /* in that coinbase's script; 0 if it has none */
    char *node_coinbase_hex;
    char *body_hex;
    size_t body_length;
};

static struct whole_job *whole_of(const struct block_job *job)
{
    return (struct whole_job *)job;
}

static enum block_job_result malformed(struct error *error, const char *cause)
{
    error_format(error, "the node's template cannot be used: %s", cause);
    return BLOCK_JOB_MALFORMED;
}

static bool is_short(const struct block_job *job)
{
    return job->pow.algorithm->input_size < BLOCK_INPUT_MAX;
}

static enum block_layout layout_of(const struct block_job *job,
                                   const struct block_template *template,
                                   const struct block_chain *chain)
{
    if (is_short(job))
        return BLOCK_LAYOUT_SHORT;
    if (chain->layout != BLOCK_LAYOUT_AUTO)
        return chain->layout;
    return template->coinbase.data.digits || template->sapling_root.present
               ? BLOCK_LAYOUT_THIRD_HASH
               : BLOCK_LAYOUT_HEIGHT;
}

/* Zebra offers a commitments hash even before the upgrade that brought it, when only the history
 * root is valid. A template with no root at all comes from before any was checked. */
static const struct block_root *third_hash(const struct block_template *template,
                                           const struct block_chain *chain,
                                           uint32_t coinbase_version)
{
    if (template->history_root.present && coinbase_version < FIRST_COMMITMENTS_VERSION &&
        template->height < chain->history_root_below)
        return &template->history_root;
    if (template->commitments_hash.present)
        return &template->commitments_hash;
    return template->sapling_root.present ? &template->sapling_root : &template->history_root;
}

static enum block_job_result write_script(struct whole_job *whole, struct error *error,
                                          const struct block_template *template,
                                          const struct block_job_settings *settings)
{
    struct block_coinbase *coinbase = &whole->coinbase;
    uint8_t bytes[BLOCK_COINBASE_SCRIPT_MAX] = {0};
    block_coinbase_start(coinbase, template->height);
    if (is_short(&whole->job) && block_coinbase_push(coinbase, bytes, BLOCK_EXTRANONCE_SIZE))
        whole->extranonce_at = coinbase->script_size - BLOCK_EXTRANONCE_SIZE;

    for (size_t i = 0; i < template->aux_count; i++) {
        size_t size = template->aux[i].length / 2;
        if (size &&
            (size > sizeof bytes || !block_hex_decode(bytes, size, template->aux[i].digits) ||
             !block_coinbase_push(coinbase, bytes, size)))
            return malformed(error, "coinbaseaux is too long, or not hex");
    }
    const char *signature = settings->signature ? settings->signature : "";
    if (*signature && !block_coinbase_push(coinbase, signature, strlen(signature))) {
        error_format(error,
                     "--coinbase-sig has %zu bytes, too many for the coinbase, which never takes "
                     "over %d; shorten it",
                     strlen(signature), BLOCK_SIGNATURE_MAX);
        return BLOCK_JOB_REFUSED;
    }
    if (coinbase->script_size < SCRIPT_MIN)
        coinbase->script_size = SCRIPT_MIN;
    return BLOCK_JOB_OK;
}

static enum block_job_result build_coinbase(struct whole_job *whole, struct error *error,
                                            const struct block_template *template,
                                            const struct block_job_settings *settings)
{
    struct block_coinbase *coinbase = &whole->coinbase;
    coinbase->version = settings->chain->coinbase_version;
    /* Nodes offer a commitment even before segwit. The output is harmless then; a witness is not.
     */
    coinbase->commitment = whole->body.has_commitment ? whole->body.commitment : NULL;
    coinbase->has_witness = coinbase->commitment && block_template_has_rule(template, "segwit");
    if (!block_payee_choose(&whole->job, coinbase, error, template, settings))
        return BLOCK_JOB_WRONG_PAYEE;
    return write_script(whole, error, template, settings);
}

static enum block_job_result adopt_coinbase(struct whole_job *whole, struct error *error,
                                            const struct block_template *template,
                                            const struct block_job_settings *settings,
                                            enum block_tx_format format)
{
    struct block_txid root = block_merkle_root(&whole->body.branch, &whole->body.coinbase_id);
    if (template->merkle_root.present &&
        memcmp(root.bytes, template->merkle_root.bytes, sizeof root.bytes) != 0)
        return malformed(error, "merkleroot does not match the transactions");

    const struct block_hex *data = &template->coinbase.data;
    size_t size = data->length / 2;
    whole->node_coinbase_hex = strndup(data->digits, data->length);
    uint8_t *bytes = malloc(size);
    struct block_coinbase_view view = {0};
    enum block_job_result result = BLOCK_JOB_OK;
    if (!bytes || !whole->node_coinbase_hex)
        result = malformed(error, "out of memory");
    else if (!block_hex_decode(bytes, size, data->digits) ||
             !block_coinbase_read(&view, format, bytes, size) ||
             !(view.output_count || view.shielded))
        result = malformed(error, "coinbasetxn.data is not a coinbase that adit can read");
    else if (!block_payee_check(&whole->job, error, &view, settings))
        result = BLOCK_JOB_WRONG_PAYEE;
    free(bytes);
    whole->coinbase.version = view.version;
    return result;
}

static bool copy_text(const char **copy, const char *text)
{
    *copy = text ? strdup(text) : NULL;
    return *copy || !text;
}

static bool copy_coinbase(struct block_job *job, const uint8_t *bytes)
{
    uint8_t *copy = malloc(job->coinbase.size);
    job->coinbase.bytes = copy ? memcpy(copy, bytes, job->coinbase.size) : NULL;
    return copy;
}

/* Sets the root or, if that varies with the share, what it is made from. */
static bool fix_merkle_root(struct whole_job *whole)
{
    struct block_job *job = &whole->job;
    if (!whole->extranonce_at) {
        struct block_txid id =
            job->node_coinbase ? whole->body.coinbase_id : block_coinbase_id(&whole->coinbase);
        job->merkle_root = block_merkle_root(&whole->body.branch, &id);
        return true;
    }
    struct block_coinbase stripped = whole->coinbase;
    stripped.has_witness = false;
    uint8_t bytes[BLOCK_COINBASE_MAX];
    job->coinbase = (struct block_split_coinbase){
        .size = block_coinbase_write(&stripped, bytes),
        .extranonce_at = BLOCK_COINBASE_SCRIPT_AT + whole->extranonce_at,
        .extranonce_size = BLOCK_EXTRANONCE_SIZE,
        .branch = whole->body.branch,
    };
    return copy_coinbase(job, bytes);
}

static bool choose_pow(struct block_pow *pow, struct error *error,
                       const struct block_template *template, const struct block_chain *chain)
{
    uint32_t n = template->equihash_n;
    uint32_t k = template->equihash_k;
    if (!n)
        return block_chain_pow(chain, pow, error, template->height, NULL);
    for (size_t i = 0; i < block_algorithm_count; i++)
        if (block_algorithms[i].n == n && block_algorithms[i].k == k)
            return block_chain_pow(chain, pow, error, template->height, &block_algorithms[i]);
    return error_set(error,
                     "the node's template asks for Equihash %u,%u, which adit cannot mine; adit(1) "
                     "lists the sizes under --algo",
                     n, k);
}

static enum block_job_result fill(struct whole_job *whole, struct error *error,
                                  const struct block_template *template,
                                  const struct block_job_settings *settings)
{
    struct block_job *job = &whole->job;
    const struct block_chain *chain = settings->chain;
    if (!choose_pow(&job->pow, error, template, chain) ||
        !block_template_check(template, error, chain))
        return BLOCK_JOB_REFUSED;
    enum block_layout layout = layout_of(job, template, chain);
    if (chain->layout != BLOCK_LAYOUT_AUTO &&
        is_short(job) != (chain->layout == BLOCK_LAYOUT_SHORT)) {
        error_format(error, "%s does not fit the header of the chain \"%s\"",
                     job->pow.algorithm->name, chain->name);
        return BLOCK_JOB_REFUSED;
    }
    if (!block_template_target(template, &job->target))
        return malformed(error, "target or bits is not a valid target");

    enum block_tx_format format =
        layout == BLOCK_LAYOUT_THIRD_HASH ? BLOCK_TX_SHIELDED : BLOCK_TX_WITNESS;
    if (!block_body_digest(&whole->body, error, template, format))
        return malformed(error, error->text);
    enum block_job_result result = template->coinbase.data.digits
                                       ? adopt_coinbase(whole, error, template, settings, format)
                                       : build_coinbase(whole, error, template, settings);
    if (result != BLOCK_JOB_OK)
        return result;

    if (layout == BLOCK_LAYOUT_HEIGHT)
        block_store32(job->third_hash, template->height);
    if (layout == BLOCK_LAYOUT_THIRD_HASH)
        memcpy(job->third_hash, third_hash(template, chain, whole->coinbase.version)->bytes,
               sizeof job->third_hash);

    whole->body_hex = block_body_hex(&whole->body_length, template);
    if (!whole->body_hex || !copy_text(&job->workid, template->workid) || !fix_merkle_root(whole))
        return malformed(error, "out of memory");
    return BLOCK_JOB_OK;
}

enum block_job_result block_job_create(const struct block_job **job, struct error *error,
                                       const struct block_template *template,
                                       const struct block_job_settings *settings)
{
    *job = NULL;
    struct whole_job *whole = calloc(1, sizeof *whole);
    if (!whole)
        return malformed(error, "out of memory");
    atomic_init(&whole->references, 1);
    whole->job = (struct block_job){
        .height = template->height,
        .parent = template->parent,
        .version = template->version,
        .time = template->time,
        .min_time = template->min_time ? template->min_time : template->time,
        .max_time = template->max_time,
        .bits = template->bits,
        .transaction_count = template->transaction_count,
        .node_coinbase = template->coinbase.data.digits != NULL,
        .takes_proposals = template->takes_proposals,
        .expires = template->expires,
    };
    enum block_job_result result = fill(whole, error, template, settings);
    if (result == BLOCK_JOB_OK)
        *job = &whole->job;
    else
        block_job_release(&whole->job);
    return result;
}

const struct block_job *block_job_from_header(const struct block_job *fields)
{
    struct whole_job *whole = calloc(1, sizeof *whole);
    if (!whole)
        return NULL;
    atomic_init(&whole->references, 1);
    whole->job = *fields;
    if (!fields->coinbase.bytes || copy_coinbase(&whole->job, fields->coinbase.bytes))
        return &whole->job;
    free(whole);
    return NULL;
}

const struct block_job *block_job_hold(const struct block_job *job)
{
    atomic_fetch_add(&whole_of(job)->references, 1);
    return job;
}

void block_job_release(const struct block_job *job)
{
    struct whole_job *whole = whole_of(job);
    if (!job || atomic_fetch_sub(&whole->references, 1) > 1)
        return;
    free((char *)job->workid);
    free((uint8_t *)job->coinbase.bytes);
    free(whole->node_coinbase_hex);
    free(whole->body_hex);
    free(whole);
}

struct block_share block_job_share(const struct block_job *job)
{
    return (struct block_share){.time = job->time, .version = job->version};
}

static struct block_txid merkle_root_with(const struct block_split_coinbase *coinbase,
                                          const uint8_t *extranonce)
{
    uint8_t bytes[BLOCK_SPLIT_COINBASE_MAX];
    memcpy(bytes, coinbase->bytes, coinbase->size);
    memcpy(bytes + coinbase->extranonce_at, extranonce, coinbase->extranonce_size);
    struct block_txid id;
    block_sha256d(id.bytes, bytes, coinbase->size);
    return block_merkle_root(&coinbase->branch, &id);
}

void block_job_input(const struct block_job *job, uint8_t input[BLOCK_INPUT_MAX],
                     const struct block_share *share)
{
    struct block_header header = {
        .version = share->version,
        .parent = job->parent,
        .merkle_root = job->coinbase.bytes ? merkle_root_with(&job->coinbase, share->extranonce)
                                           : job->merkle_root,
        .time = share->time,
        .bits = job->bits,
    };
    memcpy(header.third_hash, job->third_hash, sizeof header.third_hash);
    memcpy(header.nonce, share->nonce, sizeof header.nonce);
    block_header_write(job->pow.algorithm, input, &header);
}

char *block_job_assemble(const struct block_job *job, struct block_id *id,
                         const struct block_share *share)
{
    const struct whole_job *whole = whole_of(job);
    uint8_t input[BLOCK_INPUT_MAX];
    block_job_input(job, input, share);

    uint8_t front[BLOCK_HEADER_MAX + BLOCK_COUNT_SIZE_MAX + BLOCK_COINBASE_MAX];
    size_t size = block_header_seal(job->pow.algorithm, front, input, share->solution);
    block_sha256d(id->bytes, front, size);
    size = (size_t)(block_put_count(front + size, job->transaction_count + 1) - front);
    if (!job->node_coinbase) {
        struct block_coinbase coinbase = whole->coinbase;
        memcpy(coinbase.script + whole->extranonce_at, share->extranonce,
               job->coinbase.extranonce_size);
        size += block_coinbase_write(&coinbase, front + size);
    }

    const char *node_coinbase = job->node_coinbase ? whole->node_coinbase_hex : "";
    char *hex = malloc(2 * size + strlen(node_coinbase) + whole->body_length + 1);
    if (hex)
        memcpy(stpcpy(block_hex_encode(hex, front, size), node_coinbase), whole->body_hex,
               whole->body_length + 1);
    return hex;
}

char *block_job_proposal(const struct block_job *job)
{
    struct block_id id;
    struct block_share share = block_job_share(job);
    return block_job_assemble(job, &id, &share);
}

char *block_job_legacy_proposal(const struct block_job *job)
{
    /* In hex digits. Bitcoin's header lacks the third hash, most of the nonce, and the solution. */
    enum {
        THIRD_HASH_AT = 2 * 68,
        TIME_AT = 2 * 100,
        LEGACY_END = 2 * 80,
    };
    char *hex = block_job_proposal(job);
    if (!hex)
        return NULL;
    uint8_t header[BLOCK_HEADER_MAX];
    const char *body = hex + 2 * block_header_seal(job->pow.algorithm, header,
                                                   (uint8_t[BLOCK_INPUT_MAX]){0}, NULL);
    memmove(hex + THIRD_HASH_AT, hex + TIME_AT, LEGACY_END - THIRD_HASH_AT);
    memmove(hex + LEGACY_END, body, strlen(body) + 1);
    return hex;
}
