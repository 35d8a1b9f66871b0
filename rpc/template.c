#include "rpc/template.h"

#include <stdlib.h>
#include <string.h>

enum presence {
    OPTIONAL,
    REQUIRED,
};

/* Reads the members of one object. The first fault is kept, so a parser checks once, at the end. */
struct reader {
    const json_t *object;
    struct error *error;
    bool failed;
};

static void fault(struct reader *reader, const char *key, const char *what)
{
    if (!reader->failed)
        error_format(reader->error, "%.64s %s", key, what);
    reader->failed = true;
}

/* NULL if the member is absent, null, or of another type. */
static json_t *member(struct reader *reader, const char *key, json_type type,
                      enum presence presence)
{
    static const char *const complaints[] = {
        [JSON_OBJECT] = "is not an object",
        [JSON_ARRAY] = "is not an array",
        [JSON_STRING] = "is not a string",
        [JSON_INTEGER] = "is not a whole number",
    };
    json_t *value = json_object_get(reader->object, key);
    if (value && json_typeof(value) == type)
        return value;
    if (value && !json_is_null(value))
        fault(reader, key, complaints[type]);
    else if (presence == REQUIRED)
        fault(reader, key, "is missing");
    return NULL;
}

static const char *read_text(struct reader *reader, const char *key, enum presence presence)
{
    return json_string_value(member(reader, key, JSON_STRING, presence));
}

static json_int_t read_number(struct reader *reader, const char *key, enum presence presence,
                              json_int_t least, json_int_t most)
{
    const json_t *value = member(reader, key, JSON_INTEGER, presence);
    json_int_t number = json_integer_value(value);
    if (value && (number < least || number > most))
        fault(reader, key, "is out of range");
    return number;
}

static uint32_t read_u32(struct reader *reader, const char *key, enum presence presence)
{
    return (uint32_t)read_number(reader, key, presence, 0, UINT32_MAX);
}

static struct block_hex read_hex(struct reader *reader, const char *key, enum presence presence)
{
    const json_t *value = member(reader, key, JSON_STRING, presence);
    struct block_hex hex = {json_string_value(value), json_string_length(value)};
    if (hex.length % 2)
        fault(reader, key, "has an odd number of digits");
    if (!hex.length && presence == REQUIRED)
        fault(reader, key, "is empty");
    return hex.length ? hex : (struct block_hex){0};
}

static struct block_root read_root(struct reader *reader, const char *key, enum presence presence)
{
    const char *text = read_text(reader, key, presence);
    struct block_root root = {.present = text != NULL};
    if (text && !block_display_parse(root.bytes, text))
        fault(reader, key, "is not 64 hex digits");
    return root;
}

static bool read_transaction(struct block_template_tx *tx, struct error *error, const json_t *json)
{
    struct reader reader = {.object = json, .error = error};
    tx->data = read_hex(&reader, "data", REQUIRED);
    tx->txid = read_root(&reader, "txid", OPTIONAL);
    tx->hash = read_root(&reader, "hash", OPTIONAL);
    return !reader.failed;
}

static void read_header(struct reader *reader, struct block_template *template)
{
    /* Nodes print the version as a signed number. */
    template->version = (uint32_t)read_number(reader, "version", REQUIRED, INT32_MIN, UINT32_MAX);
    template->height = (uint32_t)read_number(reader, "height", REQUIRED, 1, INT32_MAX);
    template->time = read_u32(reader, "curtime", REQUIRED);
    template->min_time = read_u32(reader, "mintime", OPTIONAL);
    template->max_time = read_u32(reader, "maxtime", OPTIONAL);
    memcpy(template->parent.bytes, read_root(reader, "previousblockhash", REQUIRED).bytes,
           sizeof template->parent.bytes);
    uint8_t bits[4] = {0};
    if (!block_hex_parse(bits, sizeof bits, read_text(reader, "bits", REQUIRED)))
        fault(reader, "bits", "is not 8 hex digits");
    template->bits = __builtin_bswap32(block_load32(bits));
    template->target = read_root(reader, "target", OPTIONAL);
    template->staked_percent = read_u32(reader, "ac_staked", OPTIONAL);
}

static void read_algorithm(struct reader *reader, struct block_template *template)
{
    template->equihash_n = read_u32(reader, "equihashn", OPTIONAL);
    if (template->equihash_n)
        template->equihash_k = read_u32(reader, "equihashk", REQUIRED);
}

static void read_roots(struct reader *reader, struct block_template *template)
{
    template->sapling_root = read_root(reader, "finalsaplingroothash", OPTIONAL);
    template->merkle_root = read_root(reader, "merkleroot", OPTIONAL);
    const json_t *outer = reader->object;
    reader->object = member(reader, "defaultroots", JSON_OBJECT, OPTIONAL);
    if (reader->object) {
        template->merkle_root = read_root(reader, "merkleroot", OPTIONAL);
        template->history_root = read_root(reader, "chainhistoryroot", OPTIONAL);
        template->commitments_hash = read_root(reader, "blockcommitmentshash", OPTIONAL);
    }
    reader->object = outer;
}

static void read_terms(struct reader *reader, struct block_template *template)
{
    template->workid = read_text(reader, "workid", OPTIONAL);
    template->expires = read_u32(reader, "expires", OPTIONAL);

    const json_t *rules = member(reader, "rules", JSON_ARRAY, OPTIONAL);
    if (json_array_size(rules) > BLOCK_TEMPLATE_LIST_MAX)
        fault(reader, "rules", "has too many entries");
    for (size_t i = 0; i < json_array_size(rules) && !reader->failed; i++) {
        template->rules[template->rule_count++] = json_string_value(json_array_get(rules, i));
        if (!template->rules[i])
            fault(reader, "rules", "has an entry that is not a string");
    }

    const json_t *capabilities = member(reader, "capabilities", JSON_ARRAY, OPTIONAL);
    for (size_t i = 0; i < json_array_size(capabilities); i++) {
        const char *name = json_string_value(json_array_get(capabilities, i));
        template->takes_proposals |= name &&strcmp(name, "proposal") == 0;
    }
}

static void read_aux(struct reader *reader, struct block_template *template)
{
    json_t *aux = member(reader, "coinbaseaux", JSON_OBJECT, OPTIONAL);
    struct error unused;
    struct reader values = {.object = aux, .error = &unused};
    for (void *item = json_object_iter(aux); item; item = json_object_iter_next(aux, item)) {
        if (template->aux_count == BLOCK_TEMPLATE_LIST_MAX) {
            fault(reader, "coinbaseaux", "has too many entries");
            return;
        }
        template->aux[template->aux_count++] =
            read_hex(&values, json_object_iter_key(item), OPTIONAL);
    }
    if (values.failed)
        fault(reader, "coinbaseaux", "has a value that is not hex");
}

static bool read_coinbase(struct reader *reader, struct block_template *template)
{
    const json_t *given = member(reader, "coinbasetxn", JSON_OBJECT, OPTIONAL);
    if (given)
        return read_transaction(&template->coinbase, reader->error, given) ||
               error_set(reader->error, "coinbasetxn.%s", reader->error->text);
    template->coinbase_value =
        (uint64_t)read_number(reader, "coinbasevalue", REQUIRED, 0, INT64_MAX);
    template->witness_commitment = read_hex(reader, "default_witness_commitment", OPTIONAL);
    read_aux(reader, template);
    return !reader->failed;
}

static bool read_template(struct block_template *template, struct error *error, const json_t *json)
{
    if (!json_is_object(json))
        return error_set(error, "it is not an object");
    struct reader reader = {.object = json, .error = error};
    read_header(&reader, template);
    read_algorithm(&reader, template);
    read_roots(&reader, template);
    read_terms(&reader, template);
    template->mweb = read_hex(&reader, "mweb", OPTIONAL);
    const json_t *list = member(&reader, "transactions", JSON_ARRAY, REQUIRED);
    if (reader.failed || !read_coinbase(&reader, template))
        return false;

    template->transaction_count = json_array_size(list);
    template->transactions =
        calloc(template->transaction_count + 1, sizeof *template->transactions);
    if (!template->transactions)
        return error_set(error, "out of memory");
    for (size_t i = 0; i < template->transaction_count; i++)
        if (!read_transaction(&template->transactions[i], error, json_array_get(list, i)))
            return error_set(error, "transactions[%zu].%s", i, error->text);
    return true;
}

enum block_job_result rpc_template_job(const struct block_job **job, struct error *error,
                                       const json_t *json,
                                       const struct block_job_settings *settings)
{
    *job = NULL;
    struct block_template template = {0};
    enum block_job_result result = BLOCK_JOB_MALFORMED;
    if (read_template(&template, error, json))
        result = block_job_create(job, error, &template, settings);
    else
        error_format(error, "the node's template cannot be read: %s", error->text);
    free(template.transactions);
    return result;
}
