/* Chain sections, built in and from the user's configuration, read into block/chain.h's data. */
#pragma once

#include "block/chain.h"

#define CHAINS_NO_TICKER "coins"

/* Fills the list with the chains of conf/chains.ini. After a failure there is nothing to free. */
MUST_USE bool chains_load(struct block_chains *chains, struct error *error);

void chains_free(struct block_chains *chains);

/* Whether a section (the text between the brackets) is a chain's: "chain NAME", in any case. */
bool chains_owns_section(const char *section);

/* Applies one `key = value` of such a section, which adds the chain if it is new. That may move the
 * list's items. The error names the key and the cause; the caller adds file and line. */
MUST_USE bool chains_set(struct block_chains *chains, struct error *error, const char *section,
                         const char *key, const char *value);
