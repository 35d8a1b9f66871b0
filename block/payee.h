/* Whom a job pays. Each function fills the job's payee, payee_text and reward, and fails where the
 * user must change the address or the node's setting. */
#pragma once

#include "block/coinbase.h"
#include "block/job.h"

/* Sets the payout of a coinbase that adit builds. */
MUST_USE bool block_payee_choose(struct block_job *job, struct block_coinbase *coinbase,
                                 struct error *error, const struct block_template *template,
                                 const struct block_job_settings *settings);

/* Checks that the miner's part of the node's coinbase goes to the user. */
MUST_USE bool block_payee_check(struct block_job *job, struct error *error,
                                const struct block_coinbase_view *coinbase,
                                const struct block_job_settings *settings);
