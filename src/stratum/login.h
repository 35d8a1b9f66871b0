/* Who may mine here, and under what name. */
#pragma once

#include "block/chain.h"
#include "src/stratum/status.h"

/* Miners log in as ADDRESS.NAME where a pool pays them, and here every block pays `payee`. So this
 * fails if the login holds any other address. `name` gets the login, cleaned, and without
 * the payee's address if a name follows that. */
MUST_USE bool login_read(char name[STRATUM_NAME_SIZE], struct error *error, const char *login,
                         const struct block_chains *chains, const struct block_chain *chain,
                         const char *payee);
