#include "src/submit/announce.h"

#include "src/node/nodes.h"
#include "src/util/event.h"
#include "src/util/print.h"

static json_t *describe(const char *event, const struct found_block *block)
{
    return json_pack("{ss so so sI ss so so}", "event", event, "chain",
                     print_text(block->chain.coin), "network", print_text(block->chain.network),
                     "height", (json_int_t)block->height, "id", block_display(block->id.bytes).text,
                     "reward", print_text(block->reward_text.text), "finder",
                     print_text(block->finder));
}

/* Blocks are routine only to `generate` on regtest. */
static enum log_level good_news_level(const struct miner *miner)
{
    return nodes_chain(miner->nodes)->chain.network == BLOCK_REGTEST
               ? miner_log_level(miner, LOG_LEVEL_NOTICE)
               : LOG_LEVEL_NOTICE;
}

void announce_found(const struct miner *miner, const struct found_block *block)
{
    event_emit(good_news_level(miner), describe("found", block), "%s found block %s at height %u",
               block->finder, block_display(block->id.bytes).text, block->height);
    if (miner->policy->is_service)
        log_ring_bell();
}

void announce_outcome(const struct miner *miner, const struct submit_news *news)
{
    const struct found_block *block = news->block;
    const char *advice = nodes_chain(miner->nodes)->chain.advice;
    enum block_state state = news->outcome->state;
    bool is_rejected = state == BLOCK_REJECTED;
    bool is_good = state == BLOCK_ACCEPTED || state == BLOCK_MATURED;
    enum log_level level = is_rejected ? LOG_LEVEL_ERROR : LOG_LEVEL_WARN;
    event_emit(is_good ? good_news_level(miner) : level, describe(block_state_name(state), block),
               "block %s at height %u %s: %s%s%s", block_display(block->id.bytes).text,
               block->height, block_state_name(state),
               is_good ? block->reward_text.text : news->outcome->reason.text,
               is_rejected && advice[0] ? "; " : "", is_rejected ? advice : "");
}
