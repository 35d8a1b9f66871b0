#include "src/delivery.h"

#include "src/clock.h"

enum {
    UNEXPLAINED_MAX = 5, /* tries after which a block that a node ignores counts as rejected */
    EAGER_TRIES = 10,    /* at a node that cannot judge the block; after these, SLOW_RETRY apart */
    SLOW_RETRY = 10,     /* seconds */
};

static enum status_block_state state_for(struct delivery *delivery, enum rpc_verdict verdict)
{
    switch (verdict) {
    case RPC_ACCEPTED:
        return STATUS_BLOCK_ACCEPTED;
    case RPC_ORPHANED:
        return STATUS_BLOCK_ORPHANED;
    case RPC_REJECTED:
        return STATUS_BLOCK_REJECTED;
    case RPC_UNEXPLAINED:
        return ++delivery->unexplained < UNEXPLAINED_MAX ? STATUS_BLOCK_PENDING
                                                         : STATUS_BLOCK_REJECTED;
    case RPC_PREMATURE:
        break;
    }
    return STATUS_BLOCK_PENDING;
}

void delivery_record(struct delivery *delivery, const struct errand *errand, double now)
{
    bool has_answer = errand->result == ERRAND_VERDICT || errand->result == ERRAND_WAS_THERE;
    enum status_block_state state =
        has_answer ? state_for(delivery, errand->verdict) : STATUS_BLOCK_PENDING;
    delivery->tries++;
    delivery->is_foreign = errand->result == ERRAND_FOREIGN;
    delivery->fate = (struct fate){.state = state};
    if (state == STATUS_BLOCK_ORPHANED || state == STATUS_BLOCK_REJECTED)
        delivery->fate.reason = errand->reason;

    bool cannot_judge = has_answer && errand->verdict == RPC_PREMATURE;
    if (state != STATUS_BLOCK_PENDING)
        delivery->due = CLOCK_NEVER;
    else if (cannot_judge && delivery->tries > EAGER_TRIES)
        delivery->due = now + SLOW_RETRY;
    else
        delivery->due = now + clock_backoff(delivery->tries);
}

/* One node's acceptance is enough. Bad news waits until every node has had a try, and a rejection
 * is believed only from the node that set the block's terms, or from all: another may be
 * misconfigured. */
struct fate delivery_decide(const struct delivery *deliveries, size_t count, size_t origin)
{
    const struct fate *first[STATUS_BLOCK_STATES] = {0};
    bool all_tried = true;
    for (size_t i = count; i-- > 0;) {
        all_tried &= deliveries[i].tries > 0;
        if (!deliveries[i].is_foreign)
            first[deliveries[i].fate.state] = &deliveries[i].fate;
    }
    static const struct fate pending = {.state = STATUS_BLOCK_PENDING};
    if (first[STATUS_BLOCK_ACCEPTED])
        return *first[STATUS_BLOCK_ACCEPTED];
    if (!all_tried)
        return pending;
    if (origin < count && deliveries[origin].fate.state == STATUS_BLOCK_REJECTED)
        return deliveries[origin].fate;
    if (first[STATUS_BLOCK_ORPHANED])
        return *first[STATUS_BLOCK_ORPHANED];
    if (first[STATUS_BLOCK_REJECTED] && !first[STATUS_BLOCK_PENDING])
        return *first[STATUS_BLOCK_REJECTED];
    return pending;
}
