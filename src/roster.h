/* How each node is doing, and which chain the run is on. Any thread may call it, and it lasts as
 * long as the process. */
#pragma once

#include "src/exit_code.h"
#include "src/locate.h"
#include "src/source.h"
#include "src/status.h"

struct roster;

/* Returns NULL if memory is short. */
MUST_USE struct roster *roster_open(struct error *error, const struct locate_nodes *nodes);

/* The run's chain, as the first node in order of preference that answered gave it. Never changes.
 */
struct roster_chain {
    struct block_chain chain;
    struct chain_key key;
};

/* Makes the source's chain the run's if there is none yet, and then returns true. Waits until the
 * nodes that are preferred to `node` have had their chance. */
bool roster_adopt(struct roster *roster, size_t node, const struct source *source);

/* NULL until a chain is adopted. */
const struct roster_chain *roster_chain(struct roster *roster);

/* The node gave a job. */
void roster_report_job(struct roster *roster, size_t node, const struct source *source);

/* The node has a trouble, which deserves to end the run with `code` unless that is EXIT_DONE.
 * Returns the code to end with if that is so of every node, else EXIT_DONE. */
enum exit_code roster_report_trouble(struct roster *roster, size_t node,
                                     const struct trouble *trouble, enum exit_code code);

/* Whether any node has given a job yet. */
bool roster_has_started(struct roster *roster);

/* Fills the chain, the nodes, the template count, and the state that holds if there is no job. */
void roster_describe(struct roster *roster, struct status_snapshot *snapshot);
