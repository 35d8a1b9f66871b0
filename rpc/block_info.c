#include "rpc/block_info.h"

#include "block/target.h"

static double read_unit_work(const json_t *header)
{
    uint8_t bits[4];
    struct block_target target;
    double difficulty = json_number_value(json_object_get(header, "difficulty"));
    if (difficulty <= 0 ||
        !block_hex_parse(bits, sizeof bits, json_string_value(json_object_get(header, "bits"))) ||
        !block_target_from_bits(&target, __builtin_bswap32(block_load32(bits))))
        return 0;
    return block_target_work(&target) / difficulty;
}

bool rpc_block_info(struct rpc_client *client, struct rpc_block_info *info,
                    struct rpc_failure *failure, const struct block_id *id)
{
    json_t *header =
        rpc_call(client, failure, "getblockheader", "\"%s\",true", block_display(id->bytes).text);
    if (!header)
        return false;
    json_int_t height = 0;
    json_int_t time = 0;
    json_int_t median = 0;
    bool ok = json_unpack(header, "{s:I, s:I, s?I}", "height", &height, "time", &time, "mediantime",
                          &median) == 0;
    *info = (struct rpc_block_info){(uint32_t)height, (uint32_t)time,
                                    (uint32_t)(median ? median : time), read_unit_work(header)};
    json_decref(header);
    return ok || rpc_fail(failure, RPC_MALFORMED, 0,
                          "getblockheader: the reply has no valid height and time");
}
