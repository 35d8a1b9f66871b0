#include "rpc/node.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADERS_AHEAD_MAX = 2,     /* a new block's header arrives a moment before its body */
    ESTIMATE_AHEAD_USUAL = 15, /* an estimate runs on by the clock while a chain stands still */
    ESTIMATE_AHEAD_MAX = 1000,
};

bool chain_key_equal(const struct chain_key *a, const struct chain_key *b)
{
    return strcasecmp(a->coin, b->coin) == 0 && strcmp(a->network, b->network) == 0 &&
           strcmp(a->genesis, b->genesis) == 0;
}

bool rpc_is_unoffered(const struct rpc_failure *failure)
{
    /* Nodes say "method not found". Gateways also say "invalid request" or "not supported". */
    static const int errors[] = {RPC_CODE_NO_METHOD, -32600, -32604, -32004};
    static const int statuses[] = {400, 403, 404, 405, 501};
    bool is_error = failure->fault == RPC_REFUSED;
    for (size_t i = 0; i < (is_error ? COUNT_OF(errors) : COUNT_OF(statuses)); i++)
        if (failure->code == (is_error ? errors : statuses)[i])
            return true;
    return false;
}

static bool malformed(struct rpc_failure *failure, const char *method, const char *what)
{
    return rpc_fail(failure, RPC_MALFORMED, 0,
                    "%s: the reply has no valid %s; check that the URL is a full node's", method,
                    what);
}

json_t *rpc_raw_header(struct rpc_client *client, struct rpc_failure *failure,
                       const struct block_id *id)
{
    json_t *hex =
        rpc_call(client, failure, "getblockheader", "\"%s\",false", block_display(id->bytes).text);
    if (hex && !json_is_string(hex) && !malformed(failure, "getblockheader", "text")) {
        json_decref(hex);
        return NULL;
    }
    return hex;
}

json_t *rpc_address_script(struct rpc_client *client, struct rpc_failure *failure,
                           const char *address)
{
    json_t *json = json_string(address);
    char *params = json_dumps(json, JSON_ENCODE_ANY);
    json_decref(json);
    if (!params)
        return json_null(); /* no address is other than text */
    json_t *reply = rpc_call(client, failure, "validateaddress", "%s", params);
    free(params);
    if (!reply)
        return NULL;
    json_t *script = json_object_get(reply, "scriptPubKey");
    bool is_valid = script && json_is_true(json_object_get(reply, "isvalid"));
    script = is_valid ? json_incref(script) : json_null();
    json_decref(reply);
    return script;
}

static bool call_for_id(struct rpc_client *client, struct block_id *id, struct rpc_failure *failure,
                        const char *method, const char *params)
{
    json_t *result = rpc_call(client, failure, method, "%s", params);
    bool ok = result && (block_display_parse(id->bytes, json_string_value(result)) ||
                         malformed(failure, method, "block hash"));
    json_decref(result);
    return ok;
}

static bool block_at(struct rpc_client *client, struct block_id *id, struct rpc_failure *failure,
                     uint32_t height)
{
    char params[16];
    snprintf(params, sizeof params, "%" PRIu32, height);
    return call_for_id(client, id, failure, "getblockhash", params);
}

bool rpc_tip(struct rpc_client *client, struct block_id *tip, struct rpc_failure *failure)
{
    return call_for_id(client, tip, failure, "getbestblockhash", "");
}

static void copy_member(char *out, size_t size, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (text)
        snprintf(out, size, "%s", text);
}

static json_t *chain_info(struct rpc_client *client, uint32_t *height, struct rpc_failure *failure)
{
    json_t *info = rpc_call(client, failure, "getblockchaininfo", "%s", "");
    const json_t *blocks = json_object_get(info, "blocks");
    if (info && !json_is_integer(blocks) && !malformed(failure, "getblockchaininfo", "height")) {
        json_decref(info);
        return NULL;
    }
    *height = (uint32_t)json_integer_value(blocks);
    return info;
}

/* For a method that not every node has: `*result` is then NULL, and that is no failure. */
static bool call_if_offered(struct rpc_client *client, json_t **result, struct rpc_failure *failure,
                            const char *method)
{
    *result = rpc_call(client, failure, method, "%s", "");
    return *result || rpc_is_unoffered(failure);
}

static double read_work(const json_t *object)
{
    char number[80];
    const char *hex = json_string_value(json_object_get(object, "chainwork"));
    snprintf(number, sizeof number, "0x%s", hex ? hex : "0");
    return strtod(number, NULL);
}

static json_int_t number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void expect_height(struct rpc_identity *identity, json_int_t height, json_int_t margin)
{
    json_int_t missing = height - identity->tip.height;
    if (missing > margin && missing > identity->blocks_missing && missing <= UINT32_MAX)
        identity->blocks_missing = (uint32_t)missing;
}

/* Most nodes refuse a template while they are behind, but not all, and not on every network. One
 * that only estimates the height, and does not judge its own download, does not mind having no
 * peers either. */
static void find_lag(struct rpc_identity *identity, const json_t *chain, const json_t *network,
                     const json_t *info)
{
    const json_t *downloading = json_object_get(chain, "initialblockdownload");
    const json_t *downloaded = json_object_get(chain, "initial_block_download_complete");
    const json_t *peers = json_object_get(network, "connections");
    json_int_t height = identity->tip.height;
    json_int_t headers = number_in(chain, "headers");
    json_int_t longest = number_in(info, "longestchain");
    bool only_estimates = !downloading && !downloaded && json_object_get(chain, "estimatedheight");
    /* On some nodes the estimate is only the best header again. */
    json_int_t estimate = only_estimates ? number_in(chain, "estimatedheight") : 0;

    if (json_is_true(downloading) || json_is_false(downloaded))
        error_format(&identity->lag, "it is in its initial block download, at height %lld", height);
    else if (json_is_false(json_object_get(info, "synced")) &&
             longest > height + ESTIMATE_AHEAD_MAX)
        error_format(&identity->lag, "it has %lld of its peers' %lld blocks", height, longest);
    else if (estimate > headers && estimate > height + ESTIMATE_AHEAD_MAX)
        error_format(&identity->lag, "it has %lld of about %lld blocks", height, estimate);
    else if (only_estimates && json_is_integer(peers) && json_integer_value(peers) == 0)
        error_format(&identity->lag, "it has no peers");
    expect_height(identity, headers, HEADERS_AHEAD_MAX);
    expect_height(identity, longest, HEADERS_AHEAD_MAX);
    expect_height(identity, estimate, ESTIMATE_AHEAD_USUAL);
}

bool rpc_identify(struct rpc_client *client, struct rpc_identity *identity,
                  struct rpc_failure *failure)
{
    *identity = (struct rpc_identity){0};
    struct block_id genesis;
    json_t *network = NULL;
    json_t *info = NULL;
    json_t *chain = chain_info(client, &identity->tip.height, failure);
    bool ok = chain && block_at(client, &genesis, failure, 0) &&
              call_if_offered(client, &network, failure, "getnetworkinfo") &&
              call_if_offered(client, &info, failure, "getinfo");
    if (ok) {
        snprintf(identity->genesis, sizeof identity->genesis, "%s",
                 block_display(genesis.bytes).text);
        copy_member(identity->network, sizeof identity->network, chain, "chain");
        copy_member(identity->info_name, sizeof identity->info_name, info, "name");
        copy_member(identity->subversion, sizeof identity->subversion, info, "subversion");
        copy_member(identity->subversion, sizeof identity->subversion, network, "subversion");
        if (!block_display_parse(identity->tip.id.bytes,
                                 json_string_value(json_object_get(chain, "bestblockhash"))))
            ok = rpc_tip(client, &identity->tip.id, failure);
        identity->tip.work = read_work(chain);
        find_lag(identity, chain, network ? network : info, info);
    }
    json_decref(chain);
    json_decref(network);
    json_decref(info);
    return ok;
}

static bool read_header(struct rpc_header *header, struct rpc_failure *failure, const json_t *json)
{
    /* Where a chain is notarised, "confirmations" stays at 1 until then. */
    const json_t *confirmations = json_object_get(json, "rawconfirmations");
    if (!confirmations)
        confirmations = json_object_get(json, "confirmations");
    if (!json_is_integer(confirmations))
        return malformed(failure, "getblockheader", "confirmations");
    const json_t *parent = json_object_get(json, "previousblockhash");
    if (parent && !block_display_parse(header->parent.bytes, json_string_value(parent)))
        return malformed(failure, "getblockheader", "previousblockhash");
    header->is_known = true;
    header->work = read_work(json);
    header->time = (uint32_t)number_in(json, "time");
    header->confirmations = json_integer_value(confirmations);
    header->version = (uint32_t)json_integer_value(json_object_get(json, "version"));
    return true;
}

bool rpc_header(struct rpc_client *client, struct rpc_header *header, struct rpc_failure *failure,
                const struct block_id *id)
{
    *header = (struct rpc_header){0};
    json_t *json =
        rpc_call(client, failure, "getblockheader", "\"%s\",true", block_display(id->bytes).text);
    if (!json)
        return rpc_refused_with(failure, RPC_CODE_NOT_FOUND) ||
               rpc_refused_with(failure, RPC_CODE_BAD_PARAMETER) || rpc_is_unoffered(failure);
    bool ok = read_header(header, failure, json);
    json_decref(json);
    return ok;
}

bool rpc_place(struct rpc_client *client, struct rpc_place *place, struct rpc_failure *failure,
               const struct block_id *id, uint32_t height)
{
    struct rpc_header header;
    if (!rpc_header(client, &header, failure, id))
        return false;
    *place = (struct rpc_place){header.confirmations, RPC_ON_CHAIN, header.is_known};
    if (header.confirmations > 0)
        return true;

    uint32_t tip_height;
    json_t *info = chain_info(client, &tip_height, failure);
    if (!info)
        return false;
    json_decref(info);
    if (tip_height < height) {
        place->standing = tip_height + 1 == height ? RPC_VACANT : RPC_BEYOND;
        return true;
    }
    /* The block may have joined the chain since the first question. */
    struct block_id holder;
    if (!block_at(client, &holder, failure, height))
        return false;
    place->standing = block_id_equal(&holder, id) ? RPC_ON_CHAIN : RPC_DISPLACED;
    place->confirmations = tip_height - height + 1;
    return true;
}

/* Walks down a branch of this length, with no more calls than are left. */
static bool find_root(struct rpc_client *client, struct chain_tip *root, unsigned *calls_left,
                      struct rpc_failure *failure, json_int_t length)
{
    for (; length > 1 && *calls_left > 0; length--, --*calls_left) {
        struct rpc_header header;
        if (!rpc_header(client, &header, failure, &root->id))
            return false;
        if (!header.is_known)
            break;
        *root = (struct chain_tip){.id = header.parent, .height = root->height - 1};
    }
    return true;
}

bool rpc_invalid_tips(struct rpc_client *client, struct rpc_invalid_tips *invalid,
                      struct rpc_failure *failure)
{
    json_t *tips;
    unsigned calls_left = 2000;
    bool ok = true;
    *invalid = (struct rpc_invalid_tips){0};
    if (!call_if_offered(client, &tips, failure, "getchaintips"))
        return false;
    /* Nodes list them highest first. */
    for (size_t i = 0; ok && i < json_array_size(tips) && invalid->count < RPC_INVALID_TIPS_MAX;
         i++) {
        struct chain_tip *tip = &invalid->tips[invalid->count];
        const char *status;
        const char *hash;
        if (json_unpack(json_array_get(tips, i), "{s:s, s:s}", "status", &status, "hash", &hash) ||
            strcmp(status, "invalid") != 0 || !block_display_parse(tip->id.bytes, hash))
            continue;
        tip->height = (uint32_t)number_in(json_array_get(tips, i), "height");
        struct chain_tip *root = &invalid->roots[invalid->count++];
        *root = *tip;
        ok = find_root(client, root, &calls_left, failure,
                       number_in(json_array_get(tips, i), "branchlen"));
    }
    json_decref(tips);
    return ok;
}

bool rpc_follows_any(struct rpc_client *client, bool *follows, struct rpc_failure *failure,
                     const struct rpc_invalid_tips *invalid)
{
    *follows = false;
    for (size_t i = 0; i < invalid->count && !*follows; i++) {
        struct rpc_place place;
        if (!rpc_place(client, &place, failure, &invalid->roots[i].id, invalid->roots[i].height))
            return false;
        *follows = place.standing == RPC_ON_CHAIN;
    }
    return true;
}
