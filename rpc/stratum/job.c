#include "rpc/stratum/job.h"

#include "block/wire.h"
#include "rpc/stratum/fields.h"

#include <stdlib.h>
#include <string.h>

enum {
    SIZED_SOLUTION_MAX = 3 + BLOCK_SOLUTION_MAX
};

/* v1 writes a parent's id with each four bytes reversed. */
static struct block_id swap_words(const struct block_id *id)
{
    struct block_id swapped;
    for (size_t i = 0; i < sizeof id->bytes; i++)
        swapped.bytes[i] = id->bytes[i ^ 3];
    return swapped;
}

static json_t *write_v1(const char *name, const struct block_job *job,
                        const struct block_share *start, size_t hidden)
{
    const struct block_split_coinbase *coinbase = &job->coinbase;
    uint8_t first[BLOCK_SPLIT_COINBASE_MAX];
    memcpy(first, coinbase->bytes, coinbase->extranonce_at);
    memcpy(first + coinbase->extranonce_at, start->extranonce, hidden);
    size_t second = coinbase->extranonce_at + coinbase->extranonce_size;

    json_t *branch = json_array();
    for (size_t i = 0; i < coinbase->branch.depth && branch; i++)
        if (json_array_append_new(branch,
                                  stratum_bytes_write(coinbase->branch.siblings[i].bytes, 32))) {
            json_decref(branch);
            branch = NULL;
        }
    struct block_id parent = swap_words(&job->parent);
    return json_pack("[s o o o o o o o b]", name, stratum_bytes_write(parent.bytes, 32),
                     stratum_bytes_write(first, coinbase->extranonce_at + hidden),
                     stratum_bytes_write(coinbase->bytes + second, coinbase->size - second), branch,
                     stratum_word_write(STRATUM_V1, job->version),
                     stratum_word_write(STRATUM_V1, job->bits),
                     stratum_word_write(STRATUM_V1, start->time), true);
}

/* The last two fields are for miners that take the size and personalization from the server. */
static json_t *write_zip301(const char *name, const struct block_job *job, uint32_t time)
{
    const struct block_algorithm *algorithm = job->pow.algorithm;
    return json_pack(
        "[s o o o o o o b o s]", name, stratum_word_write(STRATUM_ZIP301, job->version),
        stratum_bytes_write(job->parent.bytes, 32), stratum_bytes_write(job->merkle_root.bytes, 32),
        stratum_bytes_write(job->third_hash, 32), stratum_word_write(STRATUM_ZIP301, time),
        stratum_word_write(STRATUM_ZIP301, job->bits), true,
        json_sprintf("%u_%u", algorithm->n, algorithm->k), job->pow.pers);
}

/* Every job is marked clean, since some miners ignore any other. */
char *stratum_job_write(const char *name, const struct block_job *job,
                        const struct block_share *start, size_t hidden)
{
    return stratum_call_write(0, "mining.notify",
                              stratum_dialect_of(job->pow.algorithm) == STRATUM_V1
                                  ? write_v1(name, job, start, hidden)
                                  : write_zip301(name, job, start->time));
}

static bool read_coinbase(struct block_split_coinbase *coinbase,
                          uint8_t bytes[BLOCK_SPLIT_COINBASE_MAX], struct error *error,
                          const json_t *params, size_t extranonce_size)
{
    size_t first = json_string_length(json_array_get(params, 2)) / 2;
    size_t second = json_string_length(json_array_get(params, 3)) / 2;
    const json_t *branch = json_array_get(params, 4);
    *coinbase = (struct block_split_coinbase){.bytes = bytes,
                                              .size = first + extranonce_size + second,
                                              .extranonce_at = first,
                                              .extranonce_size = extranonce_size,
                                              .branch.depth = json_array_size(branch)};
    if (coinbase->size > BLOCK_SPLIT_COINBASE_MAX)
        return error_set(error, "the coinbase is over %d bytes", BLOCK_SPLIT_COINBASE_MAX);
    if (!json_is_array(branch) || coinbase->branch.depth > COUNT_OF(coinbase->branch.siblings))
        return error_set(error, "the merkle branch must be a list of at most %zu hashes",
                         COUNT_OF(coinbase->branch.siblings));
    for (size_t i = 0; i < coinbase->branch.depth; i++)
        if (!stratum_bytes_read(coinbase->branch.siblings[i].bytes, 32, error, "merkle hash",
                                stratum_text_at(branch, i)))
            return false;
    memset(bytes + first, 0, extranonce_size);
    return stratum_bytes_read(bytes, first, error, "coinb1", stratum_text_at(params, 2)) &&
           stratum_bytes_read(bytes + first + extranonce_size, second, error, "coinb2",
                              stratum_text_at(params, 3));
}

/* Where each dialect has the fields that both have. */
static const struct places {
    size_t version, parent, time, bits;
} places[] = {
    [STRATUM_V1] = {.parent = 1, .version = 5, .bits = 6, .time = 7},
    [STRATUM_ZIP301] = {.version = 1, .parent = 2, .time = 5, .bits = 6},
};

static bool read_header(struct block_job *job, struct error *error, const json_t *params,
                        enum stratum_dialect dialect)
{
    const struct places *at = &places[dialect];
    if (!stratum_word_read(&job->version, error, dialect, "version",
                           stratum_text_at(params, at->version)) ||
        !stratum_bytes_read(job->parent.bytes, 32, error, "previous block",
                            stratum_text_at(params, at->parent)) ||
        !stratum_word_read(&job->time, error, dialect, "time", stratum_text_at(params, at->time)) ||
        !stratum_word_read(&job->bits, error, dialect, "bits", stratum_text_at(params, at->bits)))
        return false;
    job->min_time = job->time;
    /* Shares need no sound bits, and without them none counts as a block. */
    if (!block_target_from_bits(&job->target, job->bits))
        job->target = (struct block_target){0};
    if (dialect == STRATUM_V1) {
        job->parent = swap_words(&job->parent);
        return true;
    }
    return stratum_bytes_read(job->merkle_root.bytes, 32, error, "merkle root",
                              stratum_text_at(params, 3)) &&
           stratum_bytes_read(job->third_hash, 32, error, "reserved field",
                              stratum_text_at(params, 4));
}

static bool read_pow(struct block_pow *pow, struct error *error, const json_t *params,
                     enum stratum_dialect dialect, const struct stratum_choice *choice)
{
    bool is_v1 = dialect == STRATUM_V1;
    const char *stated = is_v1 ? NULL : stratum_text_at(params, 8);
    const char *pers = choice->pers || is_v1 ? choice->pers : stratum_text_at(params, 9);
    const char *usual = is_v1 ? "myr-gr" : "equihash";
    const char *chosen = choice->algorithm ? choice->algorithm->name : usual;
    if (!block_pow_parse(pow, error, stated ? stated : chosen, pers))
        return false;
    if (stratum_dialect_of(pow->algorithm) != dialect)
        return error_set(error, "it is for %s, not %s", is_v1 ? "an 80-byte header" : "Equihash",
                         pow->algorithm->name);
    if (choice->algorithm && choice->algorithm != pow->algorithm)
        return error_set(error, "it is for %s, not %s", pow->algorithm->name, chosen);
    return is_v1 || pers || !choice->needs_pers ||
           error_set(error, "it names no personalization; give the chain's own with --pers");
}

const struct block_job *stratum_job_read(const char **name, struct error *error,
                                         const json_t *params,
                                         const struct stratum_subscription *subscription,
                                         const struct stratum_choice *choice)
{
    struct block_job fields = {0};
    uint8_t coinbase[BLOCK_SPLIT_COINBASE_MAX];
    enum stratum_dialect dialect = subscription->dialect;
    *name = stratum_text_at(params, 0);
    bool ok = (*name || error_set(error, "its id must be a string")) &&
              read_pow(&fields.pow, error, params, dialect, choice) &&
              read_header(&fields, error, params, dialect) &&
              (dialect != STRATUM_V1 ||
               read_coinbase(&fields.coinbase, coinbase, error, params,
                             subscription->prefix_size + subscription->suffix_size));
    const struct block_job *job = ok ? block_job_from_header(&fields) : NULL;
    if (ok && !job)
        error_format(error, "out of memory");
    return job;
}

uint8_t *stratum_share_field(const struct block_job *job, struct block_share *share)
{
    return stratum_dialect_of(job->pow.algorithm) == STRATUM_V1 ? share->extranonce : share->nonce;
}

char *stratum_share_write(uint64_t id, const char *worker, const char *name,
                          const struct block_job *job, const struct block_share *share,
                          size_t fixed)
{
    const struct block_algorithm *algorithm = job->pow.algorithm;
    enum stratum_dialect dialect = stratum_dialect_of(algorithm);
    json_t *time = stratum_word_write(dialect, share->time);
    json_t *params;
    if (dialect == STRATUM_V1) {
        params = json_pack(
            "[s s o o o]", worker, name,
            stratum_bytes_write(share->extranonce + fixed, job->coinbase.extranonce_size - fixed),
            time, stratum_word_write(dialect, block_load32(share->nonce)));
    } else {
        uint8_t sized[SIZED_SOLUTION_MAX];
        const uint8_t *end = block_put_sized(sized, share->solution, algorithm->solution_size);
        params = json_pack("[s s o o o]", worker, name, time,
                           stratum_bytes_write(share->nonce + fixed, sizeof share->nonce - fixed),
                           stratum_bytes_write(sized, (size_t)(end - sized)));
    }
    return stratum_call_write(id, "mining.submit", params);
}

/* The length prefix is due, but a block is not refused for want of it. */
static bool read_solution(uint8_t *solution, size_t size, struct error *error, const char *hex)
{
    if (block_hex_parse(solution, size, hex))
        return true;
    uint8_t given[SIZED_SOLUTION_MAX], due[SIZED_SOLUTION_MAX];
    size_t prefix = (size_t)(block_put_sized(due, solution, size) - due) - size;
    if (!stratum_bytes_read(given, prefix + size, error, "solution", hex))
        return false;
    memcpy(solution, given + prefix, size);
    return memcmp(given, due, prefix) == 0 ||
           error_set(error, "the solution must begin with its length");
}

size_t stratum_share_size(const json_t *params, const struct block_job *job)
{
    bool is_v1 = stratum_dialect_of(job->pow.algorithm) == STRATUM_V1;
    return json_string_length(json_array_get(params, is_v1 ? 2 : 3)) / 2;
}

bool stratum_share_read(struct block_share *share, struct error *error, const json_t *params,
                        const struct block_job *job, size_t fixed)
{
    const struct block_algorithm *algorithm = job->pow.algorithm;
    enum stratum_dialect dialect = stratum_dialect_of(algorithm);
    if (dialect == STRATUM_ZIP301)
        return stratum_word_read(&share->time, error, dialect, "time",
                                 stratum_text_at(params, 2)) &&
               stratum_bytes_read(share->nonce + fixed, sizeof share->nonce - fixed, error, "nonce",
                                  stratum_text_at(params, 3)) &&
               read_solution(share->solution, algorithm->solution_size, error,
                             stratum_text_at(params, 4));
    uint32_t nonce;
    if (!stratum_bytes_read(share->extranonce + fixed, job->coinbase.extranonce_size - fixed, error,
                            "extranonce2", stratum_text_at(params, 2)) ||
        !stratum_word_read(&share->time, error, dialect, "time", stratum_text_at(params, 3)) ||
        !stratum_word_read(&nonce, error, dialect, "nonce", stratum_text_at(params, 4)))
        return false;
    block_store32(share->nonce, nonce);
    return true;
}
