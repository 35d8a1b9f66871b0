/* From getblocktemplate's JSON to plain data. */
#pragma once

#include "block/job.h"

#include <jansson.h>

/* Parses the reply's "result" and makes a job of it, as block_job_create() does. */
MUST_USE enum block_job_result rpc_template_job(const struct block_job **job, struct error *error,
                                                const json_t *json,
                                                const struct block_job_settings *settings);
