#include "src/submit/submitter.h"

#include "src/submit/queue.h"
#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <stdlib.h>

/* Seconds that an idle connection stays open. A node that is stopping waits for it to close. */
static const double LINGER = 0.5;

struct submitter {
    struct queue *queue;
    size_t node;
    struct session source;
    bool is_failing;
};

/* Only a node of the block's own chain may judge it. */
static bool vouch(struct submitter *submitter, struct trouble *trouble, const struct find *find)
{
    return session_identify(&submitter->source, trouble) &&
           session_check_chain(&submitter->source, trouble, &find->chain);
}

static bool deliver(struct submitter *submitter, struct attempt *attempt, struct trouble *trouble)
{
    struct rpc_client *client = submitter->source.client;
    const struct find *find = attempt->find;
    attempt->result = ATTEMPT_NOT_SENT;

    /* The node that gave the template gets the block before any question: this is a race. */
    if (!attempt->is_trusted && !vouch(submitter, trouble, find))
        return false;

    if (attempt->is_unasked) {
        struct rpc_place place;
        if (!rpc_place(client, &place, &trouble->failure, &find->id, find->height))
            return trouble_from_call(trouble);
        if (place.standing == RPC_ON_CHAIN) {
            attempt->result = ATTEMPT_WAS_THERE;
            attempt->verdict = RPC_ACCEPTED;
            return true;
        }
    }

    attempt->result = ATTEMPT_SENT;
    struct rpc_block block = {find->id, find->parent, find->height, find->hex, find->workid};
    if (!rpc_submit(client, &attempt->verdict, &attempt->reason, &trouble->failure, &block))
        return trouble_from_call(trouble);
    if (attempt->is_trusted && attempt->verdict != RPC_ACCEPTED && !vouch(submitter, trouble, find))
        return false;
    attempt->result = ATTEMPT_VERDICT;
    return true;
}

static void *run_submitter(void *argument)
{
    struct submitter *submitter = argument;
    for (;;) {
        struct attempt attempt;
        for (double deadline = clock_now() + LINGER;
             !queue_next_attempt(submitter->queue, &attempt, submitter->node, deadline);
             deadline = CLOCK_NEVER)
            rpc_hang_up(submitter->source.client);
        struct trouble trouble;
        bool ok = deliver(submitter, &attempt, &trouble);
        if (!ok && trouble.kind == TROUBLE_FOREIGN)
            attempt.result = ATTEMPT_FOREIGN;
        const char *url = submitter->source.endpoint->url;
        struct block_display id = block_display(attempt.find->id.bytes);
        if (!ok)
            log_write(submitter->is_failing ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARN,
                      "%s: no verdict yet on block %s, which will be sent again: %s", url, id.text,
                      trouble.failure.error.text);
        else if (attempt.verdict != RPC_ACCEPTED)
            log_debug("%s: block %s: %s", url, id.text, attempt.reason.text);
        submitter->is_failing = !ok;
        queue_report(submitter->queue, &attempt);
    }
    return NULL;
}

bool submitter_start(struct error *error, const struct miner *run, size_t node)
{
    struct submitter *submitter = calloc(1, sizeof *submitter);
    if (!submitter)
        return error_set(error, "out of memory");
    submitter->queue = run->queue;
    submitter->node = node;
    if (session_open(&submitter->source, error, run->options, &run->nodes.endpoints[node]) &&
        thread_start(error, "submitter", run_submitter, submitter))
        return true;
    rpc_close(submitter->source.client);
    free(submitter);
    return false;
}
