/* The one record of a run's blocks: which node has yet to get which, and what their verdicts add up
 * to. It keeps every pending block and the last few settled ones. It has no lock and no clock. */
#pragma once

#include "src/config/options.h"
#include "src/submit/verdict.h"

#include <sys/queue.h>

enum {
    QUEUE_AUDITED = 32 /* settled blocks that are kept */
};

enum queue_finder {
    QUEUE_EARLIER_RUN,
    QUEUE_DEVICE,
    QUEUE_REMOTE_MINER,
};

/* A block whose state has changed. The pointers last for the call that it is passed to. */
struct submit_news {
    const struct found_block *block;
    const struct outcome *outcome;
    enum block_state before;
    enum queue_finder finder;
    bool was_sent; /* by this run, perhaps */
    size_t node;   /* that was heard last */
};

struct queue_entry {
    TAILQ_ENTRY(queue_entry) link;
    const struct found_block *block;
    struct outcome outcome;
    enum queue_finder finder;
    size_t origin; /* as for verdict_decide */
    size_t last_node;
    double since; /* when it became pending in this run */
    bool was_sent;
    bool needs_audit;
    bool is_final; /* matured, and too deep for a reorganisation */
    struct submission submissions[OPTIONS_URLS_MAX];
    struct {
        bool is_open;
        bool is_racing;
        double since;
    } calls[OPTIONS_URLS_MAX];
};

/* The members may be read. */
struct queue {
    TAILQ_HEAD(queue_entries, queue_entry) entries; /* oldest first */
    size_t entry_count;
    uint64_t counts[BLOCK_STATES]; /* of all blocks so far */
    size_t node_count;
    struct block_id tips[OPTIONS_URLS_MAX];
    size_t audit_node; /* the node that audits; node_count for none */
    void (*on_news)(void *context, const struct submit_news *news);
    void *context;
};

void queue_init(struct queue *queue, size_t node_count,
                void (*on_news)(void *context, const struct submit_news *news), void *context);

/* The entry of this block, or NULL. */
const struct queue_entry *queue_find(const struct queue *queue, const struct block_id *id);

/* Adds and holds a block that is not in the queue. A pending one is due at every node; any other
 * is only audited. False if memory is short. */
MUST_USE bool queue_add(struct queue *queue, const struct found_block *block,
                        const struct outcome *outcome, enum queue_finder finder, size_t origin,
                        double now);

/* A call to make to a node. */
struct attempt {
    const struct found_block *block; /* a reference, which the report drops */
    size_t node;
    bool is_audit;   /* only ask where it stands */
    bool is_first;   /* at this node */
    bool is_trusted; /* this run found it on this node's template, and has no word of the node's
                        being swapped */
    bool is_unsent;  /* by this run, and perhaps on the chain already */
};

/* Begins the most pressing attempt that is due at the node. If none is, it returns false and sets
 * `due` to when one may be; any change to the queue may bring that forward. */
MUST_USE bool queue_next(struct queue *queue, struct attempt *attempt, double *due, size_t node,
                         double now);

void queue_report(struct queue *queue, const struct attempt *attempt, const struct answer *answer,
                  double now);

/* `place` is NULL if the node did not say. */
void queue_report_audit(struct queue *queue, const struct attempt *attempt,
                        const struct rpc_place *place, unsigned maturity, double now);

/* The node is at this tip. A block on that parent is due at once if the node has yet to judge it,
 * or if it is accepted: the node has then lost it.
 */
void queue_note_tip(struct queue *queue, size_t node, const struct block_id *tip);

/* Has the node check where each settled block stands, until that is final. */
void queue_audit(struct queue *queue, size_t node);

/* Settles the blocks whose bad news has waited long enough for other nodes. */
void queue_tick(struct queue *queue, double now);

/* Whether a block on this parent awaits its verdict, so that a second would be its rival. */
bool queue_holds(const struct queue *queue, const struct block_id *parent, double now);

/* Whether an audited block on this parent counts as accepted. A node that offers work there has
 * lost or dropped it, and the next audit tells which. */
bool queue_has_accepted(const struct queue *queue, const struct block_id *parent);

/* Whether every block has been tried at every node. */
bool queue_is_tried(const struct queue *queue);

/* When the oldest attempt that is still open began; 0 if none is. */
double queue_oldest_call(const struct queue *queue);
