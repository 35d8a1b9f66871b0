/* What the threads of one mining run share. It includes nothing of the folders that use it. */
#pragma once

#include "src/util/exit_code.h"
#include "src/util/log.h"

#include <jansson.h>
#include <stdint.h>

struct job;
struct miner;
struct node_error;
struct upstream;
struct submit_news;

/* Where `mine` and `generate` differ. Any thread may make the calls, and only edit_template may
 * block. One that is NULL allows everything, or does nothing. */
struct policy {
    /* Whether the devices should search the job now; `why` is for the status. */
    bool (*may_mine)(struct miner *miner, struct error *why, const struct job *job);
    /* Whether a block just found is wanted. After true, on_verdict will hear of it. */
    bool (*may_submit)(struct miner *miner, const struct job *job);
    /* Changes a node's template before a job is made of it. */
    bool (*edit_template)(struct miner *miner, struct node_error *error, struct upstream *upstream,
                          json_t *template);
    /* A block's state has changed. The submitter's lock is held. */
    void (*on_verdict)(struct miner *miner, const struct submit_news *news);
    /* About ten times a second, on the main thread. */
    void (*tick)(struct miner *miner, double now);
    /* Blocks made so far, and in all, for a run that ends at a count. */
    void (*progress)(struct miner *miner, uint64_t *done, uint64_t *total);
    /* The run's exit code, once the last verdict is in. `code` is what ended the run. */
    enum exit_code (*finish)(struct miner *miner, enum exit_code code);
    /* Starts what makes the jobs, once all that takes them is ready. */
    bool (*start)(struct miner *miner, struct error *error);
    /* Whether the user's own settings keep the job from everyone, remote miners too; that is
     * healthy. */
    bool (*is_paused)(struct miner *miner, struct error *why, const struct job *job);
    /* On a poller's thread, after each pause. It may block briefly, and may end the run. */
    void (*before_poll)(struct miner *miner);

    double give_up_after; /* seconds that the nodes may fail before the run ends; 0 for ever */
    bool is_service;      /* it runs on, so it audits past blocks and logs each job and block */
};

/* Each member is set before any thread that uses it starts, guards itself, and lasts as long as the
 * process. */
struct miner {
    const struct options *options;
    const struct policy *policy;
    struct shutdown *shutdown;
    struct jobs *jobs;
    struct nodes *nodes;           /* NULL until they are found */
    struct submitter *submitter;   /* likewise */
    struct supervisor *supervisor; /* likewise */
    struct stratum_server *server; /* likewise, and without --stratum-bind */
    struct stratum_client *client; /* for pools, in place of the nodes and the submitter */
};

/* The level for routine news of jobs and blocks. */
static inline enum log_level miner_log_level(const struct miner *miner, enum log_level level)
{
    return miner->policy->is_service ? level : LOG_LEVEL_DEBUG;
}
