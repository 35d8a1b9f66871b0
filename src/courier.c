#include "src/courier.h"

#include "src/clock.h"
#include "src/ledger.h"
#include "src/log.h"
#include "src/thread.h"

#include <stdlib.h>

/* Seconds that an idle connection stays open. A node that is stopping waits for it to close. */
static const double LINGER = 0.5;

struct courier {
    struct ledger *ledger;
    size_t node;
    struct source source;
    bool is_failing;
};

/* Only a node of the block's own chain may judge it. */
static bool vouch(struct courier *courier, struct trouble *trouble, const struct find *find)
{
    return source_identify(&courier->source, trouble) &&
           source_check_chain(&courier->source, trouble, &find->chain);
}

static bool deliver(struct courier *courier, struct errand *errand, struct trouble *trouble)
{
    struct rpc_client *client = courier->source.client;
    const struct find *find = errand->find;
    errand->result = ERRAND_NOT_SENT;

    /* The node that gave the template gets the block before any question: this is a race. */
    if (!errand->is_trusted && !vouch(courier, trouble, find))
        return false;

    if (errand->is_unasked) {
        struct rpc_place place;
        if (!rpc_place(client, &place, &trouble->failure, &find->id, find->height))
            return trouble_from_call(trouble);
        if (place.standing == RPC_ON_CHAIN) {
            errand->result = ERRAND_WAS_THERE;
            errand->verdict = RPC_ACCEPTED;
            return true;
        }
    }

    errand->result = ERRAND_SENT;
    struct rpc_block block = {find->id, find->parent, find->height, find->hex, find->workid};
    if (!rpc_submit(client, &errand->verdict, &errand->reason, &trouble->failure, &block))
        return trouble_from_call(trouble);
    if (errand->is_trusted && errand->verdict != RPC_ACCEPTED && !vouch(courier, trouble, find))
        return false;
    errand->result = ERRAND_VERDICT;
    return true;
}

static void *run_courier(void *argument)
{
    struct courier *courier = argument;
    for (;;) {
        struct errand errand;
        for (double deadline = clock_now() + LINGER;
             !ledger_next_errand(courier->ledger, &errand, courier->node, deadline);
             deadline = CLOCK_NEVER)
            rpc_hang_up(courier->source.client);
        struct trouble trouble;
        bool ok = deliver(courier, &errand, &trouble);
        if (!ok && trouble.kind == TROUBLE_FOREIGN)
            errand.result = ERRAND_FOREIGN;
        const char *url = courier->source.endpoint->url;
        struct block_display id = block_display(errand.find->id.bytes);
        if (!ok)
            log_write(courier->is_failing ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARN,
                      "%s: no verdict yet on block %s, which will be sent again: %s", url, id.text,
                      trouble.failure.error.text);
        else if (errand.verdict != RPC_ACCEPTED)
            log_debug("%s: block %s: %s", url, id.text, errand.reason.text);
        courier->is_failing = !ok;
        ledger_report(courier->ledger, &errand);
    }
    return NULL;
}

bool courier_start(struct error *error, const struct run *run, size_t node)
{
    struct courier *courier = calloc(1, sizeof *courier);
    if (!courier)
        return error_set(error, "out of memory");
    courier->ledger = run->ledger;
    courier->node = node;
    if (source_open(&courier->source, error, run->options, &run->nodes.endpoints[node]) &&
        thread_start(error, "courier", run_courier, courier))
        return true;
    rpc_close(courier->source.client);
    free(courier);
    return false;
}
