#include "rpc/node.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    HEADERS_AHEAD_MAX = 2,     /* a new block's header arrives a moment before its body */
    ESTIMATE_AHEAD_MAX = 1000, /* the estimate runs on by the clock while a chain stands still */
};

static bool malformed(struct rpc_failure *failure, const char *method, const char *what)
{
    return rpc_fail(failure, RPC_MALFORMED, 0,
                    "%s: the reply has no valid %s; check that the URL is a full node's", method,
                    what);
}

json_t *rpc_call_for_text(struct rpc_client *client, struct rpc_failure *failure,
                          const char *method, const char *params)
{
    json_t *result = rpc_call(client, failure, method, "%s", params);
    if (result && !json_is_string(result) && !malformed(failure, method, "text")) {
        json_decref(result);
        return NULL;
    }
    return result;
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
    return *result || rpc_refused_with(failure, RPC_CODE_NO_METHOD) ||
           (failure->fault == RPC_DENIED && failure->code == 403);
}

/* Most nodes refuse a template while they are behind, but not all, and not on every network. One
 * that only estimates the height, and does not judge its own download, does not mind having no
 * peers either. */
static void find_lag(struct rpc_identity *identity, const json_t *chain, const json_t *network)
{
    const json_t *downloading = json_object_get(chain, "initialblockdownload");
    const json_t *downloaded = json_object_get(chain, "initial_block_download_complete");
    const json_t *estimate = json_object_get(chain, "estimatedheight");
    const json_t *peers = json_object_get(network, "connections");
    json_int_t height = identity->height;
    json_int_t headers = json_integer_value(json_object_get(chain, "headers"));
    bool judges_itself = downloading || downloaded;

    if (json_is_true(downloading) || json_is_false(downloaded))
        error_format(&identity->lag, "it is in its initial block download, at height %lld", height);
    else if (!judges_itself && json_integer_value(estimate) > height + ESTIMATE_AHEAD_MAX)
        error_format(&identity->lag, "it has %lld of about %lld blocks", height,
                     json_integer_value(estimate));
    else if (!judges_itself && estimate && json_is_integer(peers) && json_integer_value(peers) == 0)
        error_format(&identity->lag, "it has no peers");
    if (headers > height + HEADERS_AHEAD_MAX)
        identity->blocks_missing = (uint32_t)(headers - height);
}

bool rpc_identify(struct rpc_client *client, struct rpc_identity *identity,
                  struct rpc_failure *failure)
{
    *identity = (struct rpc_identity){0};
    struct block_id genesis;
    json_t *network = NULL;
    json_t *info = NULL;
    json_t *chain = chain_info(client, &identity->height, failure);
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
        find_lag(identity, chain, network ? network : info);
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
               rpc_refused_with(failure, RPC_CODE_BAD_PARAMETER) ||
               rpc_refused_with(failure, RPC_CODE_NO_METHOD);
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
    *place = (struct rpc_place){RPC_ON_CHAIN, header.confirmations, header.is_known};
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
