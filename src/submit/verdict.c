#include "src/submit/verdict.h"

#include "src/util/clock.h"

enum {
    IGNORED_MAX = 5,  /* seconds after which a block that a node ignores counts as rejected */
    IN_HAND_MAX = 30, /* the same, if the node says that it has the block */
    RACE_TRIES = 30,  /* that follow each other closely, while the block may still win its race */
    EAGER_TRIES = 10, /* where little is at stake; after these, SLOW_RETRY apart */
    SLOW_RETRY = 10,  /* seconds */
};

static const double RACE_RETRY = 0.1;

static enum status_block_state state_for(struct delivery *delivery, enum rpc_verdict verdict,
                                         double now)
{
    switch (verdict) {
    case RPC_ACCEPTED:
        return STATUS_BLOCK_ACCEPTED;
    case RPC_ORPHANED:
        return STATUS_BLOCK_ORPHANED;
    case RPC_REJECTED:
        return STATUS_BLOCK_REJECTED;
    case RPC_UNEXPLAINED:
    case RPC_IN_HAND:
        if (delivery->ignored_since == 0)
            delivery->ignored_since = now;
        if (now >= delivery->ignored_since + (verdict == RPC_IN_HAND ? IN_HAND_MAX : IGNORED_MAX))
            return STATUS_BLOCK_REJECTED;
        break;
    case RPC_PREMATURE:
        break;
    }
    return STATUS_BLOCK_PENDING;
}

static double retry_delay(const struct delivery *delivery, const struct attempt *attempt)
{
    if (attempt->is_settled || delivery->is_foreign || delivery->is_premature)
        return delivery->tries > EAGER_TRIES ? SLOW_RETRY : clock_backoff(delivery->tries);
    bool is_racing = delivery->tries <= RACE_TRIES && delivery->ignored_since == 0;
    return fmin(clock_backoff(delivery->tries), is_racing ? RACE_RETRY : CLOCK_NEVER);
}

void delivery_record(struct delivery *delivery, const struct attempt *attempt, double now)
{
    bool has_answer = attempt->result == ATTEMPT_VERDICT || attempt->result == ATTEMPT_WAS_THERE;
    enum status_block_state state =
        has_answer ? state_for(delivery, attempt->verdict, now) : STATUS_BLOCK_PENDING;
    delivery->tries++;
    delivery->is_foreign = attempt->result == ATTEMPT_FOREIGN;
    delivery->fate = (struct fate){.state = state};
    if (state == STATUS_BLOCK_ORPHANED || state == STATUS_BLOCK_REJECTED)
        delivery->fate.reason = attempt->reason;

    if (has_answer)
        delivery->is_premature = attempt->verdict == RPC_PREMATURE;
    delivery->due =
        state == STATUS_BLOCK_PENDING ? now + retry_delay(delivery, attempt) : CLOCK_NEVER;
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
