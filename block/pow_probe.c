#include "block/pow_probe.h"

#include "block/header.h"
#include "block/pow.h"
#include "block/wire.h"

#include <inttypes.h>
#include <string.h>

static enum block_tip_verdict skip(struct error *why, const char *reason)
{
    error_format(why, "%s", reason);
    return BLOCK_TIP_NOT_APPLICABLE;
}

static bool changes_after(const struct block_chain *chain, uint32_t height)
{
    for (size_t i = 0; i < chain->pow.count; i++)
        if (chain->pow.eras[i].height == height + 1)
            return true;
    return false;
}

/* A solution proves its parameters without the target, which some chains ease for chosen miners. */
static bool check_work(const struct block_pow *pow, struct error *why, const uint8_t *input,
                       const uint8_t *solution, uint32_t bits)
{
    if (pow->algorithm->solution_size)
        return block_pow_check_solution(pow, why, input, solution);
    struct block_target target;
    if (!block_target_from_bits(&target, bits))
        return error_set(why, "its header has another layout");
    return block_pow_check(pow, why, input, solution, &target);
}

static enum block_tip_verdict fail(const struct block_chain *chain, struct error *why,
                                   const struct block_pow *pow, uint32_t height)
{
    error_format(why, "the node's block %" PRIu32 " was not mined with %s%s%s (%s); %s", height,
                 pow->algorithm->name, *pow->pers ? " and " : "", pow->pers, why->text,
                 *chain->pow_advice ? chain->pow_advice
                                    : "correct --algo and --pers, or the chain's pow setting");
    return BLOCK_TIP_FAIL;
}

enum block_tip_verdict block_tip_check(const struct block_chain *chain, struct error *why,
                                       const struct block_pow *pow, uint32_t height,
                                       const char *hex)
{
    uint8_t bytes[BLOCK_HEADER_MAX];
    struct block_cursor cursor = {.next = bytes, .left = strnlen(hex, 2 * sizeof bytes) / 2};
    if (!block_hex_decode(bytes, cursor.left, hex))
        return skip(why, "the node did not give the tip in hex");

    const struct block_algorithm *algorithm = pow->algorithm;
    const uint8_t *input = block_take(&cursor, algorithm->input_size);
    uint64_t solution_size = algorithm->solution_size ? block_take_count(&cursor) : 0;
    const uint8_t *solution = block_take(&cursor, solution_size);
    if (!cursor.failed && algorithm->solution_size && !solution_size) {
        error_format(why, "the tip is from before the chain took up Equihash");
        return BLOCK_TIP_BEFORE_FORK;
    }
    if (height == 0)
        return skip(why, "the tip is the genesis block");
    if (!chain->checks_work)
        return skip(why, "the node does not check work on this network");
    if (changes_after(chain, height))
        return skip(why, "the proof of work changes with the next block");
    if (cursor.failed || solution_size != algorithm->solution_size) {
        error_format(why, "its header or solution has another size");
        return fail(chain, why, pow, height);
    }

    struct block_header header;
    block_header_read(algorithm, &header, input);
    if (!block_chain_owns_version(chain, header.version))
        return skip(why, "the tip was mined with another of the chain's algorithms");
    return check_work(pow, why, input, solution, header.bits) ? BLOCK_TIP_PASS
                                                              : fail(chain, why, pow, height);
}
