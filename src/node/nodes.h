/* The table of nodes: what each has shown, and how it is doing. After every change it publishes
 * the job that failover.h chooses. Any thread may call it, and it lasts as long as the process. */
#pragma once

#include "rpc/notify.h"
#include "src/node/endpoints.h"
#include "src/node/upstream.h"
#include "src/work/jobs.h"

struct nodes;

/* `endpoints` must outlive the table. Returns NULL on failure. */
MUST_USE struct nodes *nodes_open(struct error *error, const struct endpoints *endpoints,
                                  struct jobs *jobs);

size_t nodes_count(const struct nodes *nodes);
const struct rpc_endpoint *nodes_endpoint(const struct nodes *nodes, size_t node);

/* What is woken when the node should be asked for a new job. */
struct rpc_notify *nodes_notify(const struct nodes *nodes, size_t node);

/* The run's chain, as the first node in order of preference that answered gave it. */
struct nodes_chain {
    struct block_chain chain;
    struct chain_key key;
};

/* Makes the upstream's chain the run's if there is none yet, and then returns true. Waits until the
 * nodes that are preferred to `node` have had their chance. */
bool nodes_adopt(struct nodes *nodes, size_t node, const struct upstream *upstream);

/* NULL until a chain is adopted. After that it never changes. */
const struct nodes_chain *nodes_chain(struct nodes *nodes);

/* The same, once there is one. */
const struct nodes_chain *nodes_await_chain(struct nodes *nodes);

/* Lets leases run out. Call it about ten times a second. */
void nodes_tick(struct nodes *nodes);

/* ---- From a node's poller. `asked` is the time before the call that brought the news. */

void nodes_report_tip(struct nodes *nodes, size_t node, const struct chain_tip *tip, double asked);

/* Fails if nothing shows that the job pays whom the first node's jobs pay. */
MUST_USE bool nodes_check_payee(struct nodes *nodes, struct error *error, size_t node,
                                const struct block_job *job);

/* Replaces the node's job, which is mined for as long as nodes_confirm keeps being called. `name`
 * is the node's own, and `doubt` is empty or why that work may be worthless. True if it is now the
 * one to mine. */
bool nodes_report_job(struct nodes *nodes, const struct job *job, const struct chain_tip *parent,
                      const char *name, const char *doubt, double asked);

/* The node's tip is this block. False if it has no job on that, and needs a new one. */
bool nodes_confirm(struct nodes *nodes, size_t node, const struct block_id *tip);

/* Whether this block is ours, and the last that the node accepted. */
bool nodes_is_own_tip(struct nodes *nodes, size_t node, const struct block_id *id);

/* The node has an error, which deserves to end the run with `code` unless that is EXIT_DONE.
 * Returns the code to end with if that is so of every node, else EXIT_DONE. */
enum exit_code nodes_report_error(struct nodes *nodes, size_t node, const struct node_error *error,
                                  enum exit_code code);

void nodes_report_unit_work(struct nodes *nodes, double unit_work);

/* Whether any node has given a job yet. */
bool nodes_have_started(struct nodes *nodes);

/* How the later nodes' tips compare with this node's, at most. */
enum nodes_rivalry {
    NODES_AGREE,
    NODES_DIFFER,
    NODES_AHEAD,
    NODES_FAR_AHEAD, /* by more than a block */
};

enum nodes_rivalry nodes_rivalry(struct nodes *nodes, size_t node);

void nodes_report_invalid_tips(struct nodes *nodes, size_t node,
                               const struct rpc_invalid_tips *invalid);

/* What the node `judge` holds to be invalid. */
struct rpc_invalid_tips nodes_invalid_tips(struct nodes *nodes, size_t judge);
void nodes_report_validity(struct nodes *nodes, size_t node, bool is_invalid);

/* ---- For the submitter. */

/* The node has judged a block, so its job on that parent is outdated. `accepted` is the block if it
 * joined the node's chain, else NULL. False if the verdict does not count, since the node is not
 * known to be on the best chain. */
bool nodes_report_verdict(struct nodes *nodes, size_t node, const struct block_id *parent,
                          uint32_t height, const struct block_id *accepted);

/* ---- For anyone. Text is as the nodes gave it. */

struct node_status {
    const char *url; /* without secrets */
    char name[128];  /* what the node calls itself; may be empty */
    char error[512]; /* why it gives no work, or why its work is doubtful; may be empty */
    bool is_up;
    bool is_in_use;
    bool is_paused; /* by the chain's own rules */
    bool has_tip;
    struct block_id tip;
    double heard; /* when its poller last got anywhere, or failed */
};

struct nodes_status {
    size_t count;
    struct node_status nodes[OPTIONS_URLS_MAX];
    uint64_t templates; /* made into jobs so far */
    double unit_work;   /* of a block at the nodes' difficulty 1; 0 until one has said */
};

void nodes_describe(struct nodes *nodes, struct nodes_status *status);
