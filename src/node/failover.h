/* How each node is doing, and which chain the run is on. Any thread may call it, and it lasts as
 * long as the process. */
#pragma once

#include "src/node/endpoints.h"
#include "src/node/session.h"
#include "src/status/stats.h"
#include "src/util/exit_code.h"

struct failover;

/* Returns NULL if memory is short. */
MUST_USE struct failover *failover_open(struct error *error, const struct locate_nodes *nodes);

/* The run's chain, as the first node in order of preference that answered gave it. Never changes.
 */
struct failover_chain {
    struct block_chain chain;
    struct chain_key key;
};

/* Makes the source's chain the run's if there is none yet, and then returns true. Waits until the
 * nodes that are preferred to `node` have had their chance. */
bool failover_adopt(struct failover *failover, size_t node, const struct session *source);

/* NULL until a chain is adopted. */
const struct failover_chain *failover_chain(struct failover *failover);

/* The node gave a job. */
void failover_report_job(struct failover *failover, size_t node, const struct session *source);

/* The node has a trouble, which deserves to end the run with `code` unless that is EXIT_DONE.
 * Returns the code to end with if that is so of every node, else EXIT_DONE. */
enum exit_code failover_report_trouble(struct failover *failover, size_t node,
                                       const struct trouble *trouble, enum exit_code code);

/* Whether any node has given a job yet. */
bool failover_has_started(struct failover *failover);

/* Fills the chain, the nodes, the template count, and the state that holds if there is no job. */
void failover_describe(struct failover *failover, struct status_snapshot *snapshot);
