/* Where the nodes offer jobs and the devices take them. It decides which node's job is mined, and
 * when none is. Any thread may call it, and it lasts as long as the process. */
#pragma once

#include "block/job.h"
#include "rpc/notify.h"

/* A job as a device holds it. Zeroed, it holds none. */
struct work {
    const struct block_job *job; /* one reference */
    size_t node;
    uint64_t serial; /* differs for each offer */
    uint64_t epoch;
};

struct dispatch;

/* With `is_exact`, nothing at all is mined while a block awaits its verdict, so that a run can stop
 * at an exact count. Returns NULL on failure. */
MUST_USE struct dispatch *dispatch_open(struct error *error, size_t node_count, bool is_exact);

/* The watch that is woken when this node should be asked for a new job. */
struct rpc_notify *dispatch_watch(struct dispatch *dispatch, size_t node);

/* Rises with each verdict on a find. Read it before fetching a template. */
uint64_t dispatch_epoch(struct dispatch *dispatch);

/* Replaces the node's job, unless a verdict since `epoch` may have outdated the template. The job
 * is mined for a few seconds, and for as long as dispatch_confirm keeps being called. True if it is
 * now the one to mine. */
bool dispatch_offer(struct dispatch *dispatch, size_t node, const struct block_job *job,
                    uint64_t epoch);

/* The node's tip is still its job's parent. */
void dispatch_confirm(struct dispatch *dispatch, size_t node);

/* The node failed to answer, so any other's job is preferred. */
void dispatch_doubt(struct dispatch *dispatch, size_t node);

/* The node's job must not be mined. */
void dispatch_withdraw(struct dispatch *dispatch, size_t node);

/* Replaces `work` with what is to be mined now, waiting up to `seconds` for something. False, with
 * `work` emptied, if there is nothing. */
MUST_USE bool dispatch_take(struct dispatch *dispatch, struct work *work, double seconds);

/* The same at once, but for showing: it includes a job that is held. */
MUST_USE bool dispatch_peek(struct dispatch *dispatch, struct work *work);

/* Announces a find on `work`, and holds its parent. False only under `is_exact`, for a find that
 * would be one too many. */
MUST_USE bool dispatch_claim(struct dispatch *dispatch, const struct work *work);

/* Keeps devices off a parent while a block on it awaits its verdict: a second would be its rival.
 */
void dispatch_hold(struct dispatch *dispatch, const struct block_id *parent);

/* A dormant hold keeps devices off its parent alone, even under `is_exact`. */
void dispatch_set_dormant(struct dispatch *dispatch, const struct block_id *parent,
                          bool is_dormant);

/* The node has accepted a block of ours. The others' jobs up to that height are passed over while
 * the block reaches them. */
void dispatch_note_win(struct dispatch *dispatch, size_t node, uint32_t height);

/* Ends one hold or claim, and asks every node for a new job. */
void dispatch_resume(struct dispatch *dispatch, const struct block_id *parent);

/* From now on there is nothing to mine. */
void dispatch_close(struct dispatch *dispatch);

bool dispatch_is_closed(struct dispatch *dispatch);
