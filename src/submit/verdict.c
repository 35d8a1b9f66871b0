#include "src/submit/verdict.h"

#include "src/util/clock.h"

enum {
    IGNORED_MAX = 5,    /* seconds after which a block that a node ignores counts as rejected */
    IN_HAND_MAX = 30,   /* the same, if the node says that it has the block */
    SECOND_OPINION = 2, /* seconds that bad news waits for a node that has yet to answer */
    RACE_TRIES = 30,    /* that follow each other closely, while the block may still win its race */
    EAGER_TRIES = 15,   /* where little is at stake; after these, SLOW_RETRY apart */
    SLOW_RETRY = 10,    /* seconds */
};

static const double RACE_RETRY = 0.1;

static enum block_state state_for(struct submission *submission, enum rpc_verdict verdict,
                                  double now)
{
    switch (verdict) {
    case RPC_ACCEPTED:
        return BLOCK_ACCEPTED;
    case RPC_ORPHANED:
        return BLOCK_ORPHANED;
    case RPC_REJECTED:
        return BLOCK_REJECTED;
    case RPC_UNEXPLAINED:
    case RPC_IN_HAND:
        if (submission->ignored_since == 0)
            submission->ignored_since = now;
        if (now >= submission->ignored_since + (verdict == RPC_IN_HAND ? IN_HAND_MAX : IGNORED_MAX))
            return BLOCK_REJECTED;
        break;
    case RPC_PREMATURE:
        break;
    }
    return BLOCK_PENDING;
}

static double retry_delay(const struct submission *submission, bool is_settled)
{
    if (is_settled || submission->is_foreign || submission->is_premature)
        return submission->tries > EAGER_TRIES ? SLOW_RETRY : clock_backoff(submission->tries);
    bool is_racing = submission->tries <= RACE_TRIES && submission->ignored_since == 0;
    return fmin(clock_backoff(submission->tries), is_racing ? RACE_RETRY : CLOCK_NEVER);
}

void verdict_record(struct submission *submission, const struct answer *answer, bool is_settled,
                    double now)
{
    bool has_verdict = answer->kind == ANSWER_VERDICT || answer->kind == ANSWER_WAS_THERE;
    enum block_state state =
        has_verdict ? state_for(submission, answer->verdict, now) : BLOCK_PENDING;
    submission->tries++;
    submission->is_foreign = answer->kind == ANSWER_FOREIGN;
    if (submission->outcome.state == BLOCK_PENDING)
        submission->judged = now;
    submission->outcome = (struct outcome){.state = state};
    if (state == BLOCK_ORPHANED || state == BLOCK_REJECTED)
        submission->outcome.reason = answer->reason;
    if (has_verdict || answer->kind == ANSWER_OFF_CHAIN)
        submission->is_premature = !has_verdict || answer->verdict == RPC_PREMATURE;

    /* A node that gives no reason may have trouble of its own, so it gets the block for as long as
     * the height is open. */
    bool is_final =
        state != BLOCK_PENDING && (state != BLOCK_REJECTED || answer->verdict == RPC_REJECTED);
    submission->due = is_final ? CLOCK_NEVER : now + retry_delay(submission, is_settled);
}

bool verdict_has_bad_news(const struct submission *submissions, size_t count, double now)
{
    bool all_tried = true;
    double first = CLOCK_NEVER;
    for (size_t i = 0; i < count; i++) {
        all_tried &= submissions[i].tries > 0;
        if (submissions[i].outcome.state != BLOCK_PENDING)
            first = fmin(first, submissions[i].judged);
    }
    return first + (all_tried ? 0 : SECOND_OPINION) <= now;
}

/* One node's acceptance is enough. A rejection is believed only from the node that set the block's
 * terms, or from all: another may be misconfigured. */
struct outcome verdict_decide(const struct submission *submissions, size_t count, size_t origin,
                              double now)
{
    const struct outcome *first[BLOCK_STATES] = {0};
    for (size_t i = count; i-- > 0;)
        if (!submissions[i].is_foreign)
            first[submissions[i].outcome.state] = &submissions[i].outcome;
    static const struct outcome pending = {.state = BLOCK_PENDING};
    if (first[BLOCK_ACCEPTED])
        return *first[BLOCK_ACCEPTED];
    if (!verdict_has_bad_news(submissions, count, now))
        return pending;
    if (origin < count && submissions[origin].outcome.state == BLOCK_REJECTED)
        return submissions[origin].outcome;
    if (first[BLOCK_ORPHANED])
        return *first[BLOCK_ORPHANED];
    if (first[BLOCK_REJECTED] && !first[BLOCK_PENDING])
        return *first[BLOCK_REJECTED];
    return pending;
}
