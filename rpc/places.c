#include "rpc/places.h"

/* Up to the tip, the id at a block's height tells all. Above it, only whether the node knows the
 * block is left to ask. False if a batch failed. */
static bool ask_in_batch(struct rpc_client *client, struct rpc_place *places,
                         struct rpc_failure *failure, uint32_t tip_height,
                         const struct chain_tip *blocks, size_t count, bool is_above)
{
    json_t *params = json_array();
    for (size_t i = 0; i < count; i++)
        if ((blocks[i].height > tip_height) == is_above)
            json_array_append_new(
                params, is_above ? json_pack("[sb]", block_display(blocks[i].id.bytes).text, 1)
                                 : json_pack("[I]", (json_int_t)blocks[i].height));
    json_t *results =
        json_array_size(params)
            ? rpc_call_each(client, failure, is_above ? "getblockheader" : "getblockhash", params)
            : json_array();
    bool ok = results;
    for (size_t i = 0, next = 0; ok && i < count; i++) {
        uint32_t height = blocks[i].height;
        if ((height > tip_height) != is_above)
            continue;
        const json_t *result = json_array_get(results, next++);
        struct block_id holder;
        /* The chain has moved since the tip was asked for, or the node refused this call. */
        if (is_above ? json_integer_value(json_object_get(result, "confirmations")) > 0
                     : !block_display_parse(holder.bytes, json_string_value(result)))
            ok = rpc_place(client, &places[i], failure, &blocks[i].id, height);
        else if (is_above)
            places[i] =
                (struct rpc_place){.standing = height == tip_height + 1 ? RPC_VACANT : RPC_BEYOND,
                                   .is_known = json_is_object(result)};
        else
            places[i] = (struct rpc_place){
                .confirmations = tip_height - height + 1,
                .standing = block_id_equal(&holder, &blocks[i].id) ? RPC_ON_CHAIN : RPC_DISPLACED};
    }
    json_decref(params);
    json_decref(results);
    return ok;
}

bool rpc_places(struct rpc_client *client, struct rpc_place *places, struct rpc_failure *failure,
                uint32_t tip_height, const struct chain_tip *blocks, size_t count)
{
    if (ask_in_batch(client, places, failure, tip_height, blocks, count, false) &&
        ask_in_batch(client, places, failure, tip_height, blocks, count, true))
        return true;
    for (size_t i = 0; i < count; i++)
        if (!rpc_place(client, &places[i], failure, &blocks[i].id, blocks[i].height))
            return false;
    return true;
}
