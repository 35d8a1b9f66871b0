#include "src/cmd/generate/choose.h"

#include "src/cmd/generate/template.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    TXID_DIGITS = 64,
    SEARCH_MAX = 10000, /* blocks that are read back for a transaction */
};

/* Reads a branch back from its end, since a node without an index finds a confirmed transaction
 * only in a block that is named to it. */
struct search {
    char next[TXID_DIGITS + 1]; /* empty once there is no more to read */
    unsigned count;
    json_t *blocks; /* by transaction id */
};

struct choice {
    struct rpc_client *client;
    struct node_error *error;
    json_t *offered;      /* the template's items, by id and by hex */
    json_t *chosen;       /* items, by id */
    json_t *spenders;     /* ids of the chosen, by the "ID:INDEX" that they spend */
    struct search branch; /* for inputs that the best chain has spent */
    struct search best;   /* for transactions that only the best chain has */
};

static bool is_id(const char *text)
{
    return strlen(text) == TXID_DIGITS;
}

static json_t *call_failed(struct choice *choice)
{
    node_error_from_call(choice->error);
    return NULL;
}

static bool read_block(struct choice *choice, struct search *search)
{
    json_t *block =
        rpc_call(choice->client, &choice->error->failure, "getblock", "\"%s\"", search->next);
    if (!block)
        return call_failed(choice);
    size_t i;
    json_t *id;
    json_array_foreach(json_object_get(block, "tx"), i, id) {
        json_object_set_new(search->blocks, json_string_value(id), json_string(search->next));
    }
    snprintf(search->next, sizeof search->next, "%s",
             ++search->count < SEARCH_MAX ? template_text(block, "previousblockhash") : "");
    json_decref(block);
    return true;
}

/* The transaction's hex, JSON's null if the branch does not have it, or NULL on failure. */
static json_t *search_for(struct choice *choice, struct search *search, const char *id)
{
    while (!json_object_get(search->blocks, id) && search->next[0])
        if (!read_block(choice, search))
            return NULL;
    if (!json_object_get(search->blocks, id))
        return json_null();
    json_t *hex = rpc_call(choice->client, &choice->error->failure, "getrawtransaction",
                           "\"%s\",0,\"%s\"", id, template_text(search->blocks, id));
    return hex ? hex : call_failed(choice);
}

static json_t *fetch(struct choice *choice, const char *id)
{
    struct rpc_failure *failure = &choice->error->failure;
    json_t *hex = rpc_call(choice->client, failure, "getrawtransaction", "\"%s\"", id);
    if (!hex && !rpc_refused_with(failure, RPC_CODE_NOT_FOUND))
        return call_failed(choice);
    hex = hex ? hex : search_for(choice, &choice->best, id);
    if (json_is_null(hex) &&
        !node_error_set(choice->error, NODE_MISCONFIGURED,
                        "--tx %s is not in the node's mempool; give it in hex", id))
        return NULL;
    return hex;
}

static json_t *decode(struct choice *choice, const char *hex)
{
    struct rpc_failure *failure = &choice->error->failure;
    json_t *decoded = rpc_call(choice->client, failure, "decoderawtransaction", "\"%s\"", hex);
    if (!decoded && rpc_refused_with(failure, RPC_CODE_UNDECODABLE) &&
        !node_error_set(choice->error, NODE_MISCONFIGURED,
                        "--tx %.16s... is neither a transaction nor the id of one", hex))
        return NULL;
    return decoded ? decoded : call_failed(choice);
}

/* The output that an input spends, JSON's null if there is none, or NULL on failure. */
static json_t *find_output(struct choice *choice, const char *id, json_int_t index)
{
    json_t *hex = json_incref(json_object_get(json_object_get(choice->chosen, id), "data"));
    if (!hex) {
        json_t *unspent = rpc_call(choice->client, &choice->error->failure, "gettxout",
                                   "\"%.64s\",%lld,false", id, index);
        if (!json_is_null(unspent))
            return unspent ? unspent : call_failed(choice);
        hex = search_for(choice, &choice->branch, id);
    }
    if (!json_is_string(hex))
        return hex;
    json_t *decoded = decode(choice, json_string_value(hex));
    json_t *output = json_incref(json_array_get(json_object_get(decoded, "vout"), (size_t)index));
    output = decoded && !output ? json_null() : output;
    json_decref(decoded);
    json_decref(hex);
    return output;
}

static bool spend(struct choice *choice, const char *id, const char *source, json_int_t index)
{
    char outpoint[TXID_DIGITS + 32];
    snprintf(outpoint, sizeof outpoint, "%.64s:%lld", source, index);
    const char *rival = template_text(choice->spenders, outpoint);
    if (rival[0] && strcmp(rival, id) != 0)
        return node_error_set(choice->error, NODE_MISCONFIGURED,
                              "--tx %s and --tx %s both spend %s", rival, id, outpoint);
    return json_object_set_new(choice->spenders, outpoint, json_string(id)) == 0;
}

static bool find_fee(struct choice *choice, json_int_t *fee, const json_t *decoded)
{
    const char *id = template_text(decoded, "txid");
    double total = 0; /* exact for any real amounts, and no sum overflows it */
    size_t i;
    json_t *each;
    json_array_foreach(json_object_get(decoded, "vin"), i, each) {
        const char *source = template_text(each, "txid");
        json_int_t index = template_number(each, "vout");
        if (!source[0])
            return node_error_set(choice->error, NODE_MISCONFIGURED, "--tx %s is a coinbase", id);
        json_t *output =
            spend(choice, id, source, index) ? find_output(choice, source, index) : NULL;
        if (!output)
            return false;
        if (json_is_null(output))
            return node_error_set(choice->error, NODE_MISCONFIGURED,
                                  "--tx %s spends %s:%lld, which is neither unspent on the chain "
                                  "nor made by an earlier --tx",
                                  id, source, index);
        total += (double)template_amount(json_object_get(output, "value"));
        json_decref(output);
    }
    json_array_foreach(json_object_get(decoded, "vout"), i, each) {
        total -= fabs((double)template_amount(json_object_get(each, "value")));
    }
    *fee = total >= 0 && total < 0x1p62 ? (json_int_t)total : -1;
    return *fee >= 0 || node_error_set(choice->error, NODE_MISCONFIGURED,
                                       "--tx %s pays out more than its inputs hold", id);
}

/* An item for the template's list, or NULL on failure. */
static json_t *describe(struct choice *choice, const char *given)
{
    json_t *item = json_incref(json_object_get(choice->offered, given));
    if (item)
        return item;
    json_t *hex = is_id(given) ? fetch(choice, given) : json_string(given);
    json_t *decoded = json_is_string(hex) ? decode(choice, json_string_value(hex)) : NULL;
    json_int_t fee;
    if (decoded && find_fee(choice, &fee, decoded))
        item = json_pack("{s:O, s:s, s:I}", "data", hex, "txid", template_text(decoded, "txid"),
                         "fee", fee);
    json_decref(decoded);
    json_decref(hex);
    return item;
}

static bool add(struct choice *choice, json_t *list, const char *given)
{
    json_t *item = describe(choice, given);
    if (!item || json_array_append_new(list, item) != 0)
        return false;
    const char *id = template_txid(item);
    if (json_object_get(choice->chosen, id))
        return node_error_set(choice->error, NODE_MISCONFIGURED, "--tx %s is given twice", id);
    if (template_needs_extension(template_text(item, "data")))
        return node_error_set(choice->error, NODE_MISCONFIGURED,
                              "--tx %s is an MWEB transaction, which only the node can add", id);
    return json_object_set(choice->chosen, id, item) == 0;
}

static bool replace(struct node_error *error, struct upstream *upstream, json_t *template,
                    const struct options_transactions *wanted, const struct block_id *fork)
{
    /* The node has checked what it offers, but only for its tip. */
    bool takes_offers = wanted->count && !fork;
    struct choice choice = {upstream->client,
                            error,
                            takes_offers ? template_index(template) : NULL,
                            json_object(),
                            json_object(),
                            {.blocks = json_object()},
                            {.blocks = json_object()}};
    const json_t *offered = json_object_get(template, "transactions");
    for (size_t i = 0; takes_offers && i < json_array_size(offered); i++) {
        json_t *item = json_array_get(offered, i);
        json_object_set_nocheck(choice.offered, template_text(item, "data"), item);
    }
    if (fork) {
        memcpy(choice.branch.next, block_display(fork->bytes).text, sizeof choice.branch.next);
        memcpy(choice.best.next, block_display(template_parent(template).bytes).text,
               sizeof choice.best.next);
    }
    json_t *list = json_array();
    /* Every step that fails for another cause says so. */
    bool ok = !node_error_set(error, NODE_FAILING, "out of memory");
    for (size_t i = 0; i < wanted->count && ok; i++)
        ok = add(&choice, list, wanted->items[i]);
    ok = ok && (template_set_transactions(template, &error->failure.error, list) ||
                node_error_set(error, NODE_MISCONFIGURED, "%s", error->failure.error.text));
    json_decref(list);
    json_decref(choice.offered);
    json_decref(choice.chosen);
    json_decref(choice.spenders);
    json_decref(choice.branch.blocks);
    json_decref(choice.best.blocks);
    return ok;
}

static bool has_exactly(const json_t *template, const struct options_transactions *wanted)
{
    const json_t *list = json_object_get(template, "transactions");
    for (size_t i = 0; i < wanted->count; i++) {
        const json_t *item = json_array_get(list, i);
        const char *given = wanted->items[i];
        if (strcmp(given, is_id(given) ? template_txid(item) : template_text(item, "data")) != 0)
            return false;
    }
    return json_array_size(list) == wanted->count;
}

bool choose_transactions(struct node_error *error, struct upstream *upstream, json_t *template,
                         const struct options_transactions *wanted, const struct block_id *fork)
{
    const char *option = upstream->options->empty ? "--empty" : "--tx";
    if (template_has_coinbase(template))
        return has_exactly(template, wanted) ||
               node_error_set(error, NODE_MISCONFIGURED,
                              "%s cannot be met: the node builds the coinbase, which is valid only "
                              "with its own choice of transactions (now %zu), in its order",
                              option, json_array_size(json_object_get(template, "transactions")));
    if (template_extension_is_used(template))
        return node_error_set(error, NODE_MISCONFIGURED,
                              "%s cannot be met while an MWEB transaction waits: only the node can "
                              "make an MWEB block",
                              option);
    return replace(error, upstream, template, wanted, fork);
}
