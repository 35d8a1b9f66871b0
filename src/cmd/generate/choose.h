/* --empty and --tx: a template with exactly the transactions that the user names. */
#pragma once

#include "src/node/upstream.h"

/* `fork` is NULL, or the block that will be built on in place of the template's parent. A node's
 * own coinbase allows only the list that the template already has. */
MUST_USE bool choose_transactions(struct node_error *error, struct upstream *upstream,
                                  json_t *template, const struct options_transactions *wanted,
                                  const struct block_id *fork);
