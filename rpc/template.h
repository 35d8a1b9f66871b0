/* From getblocktemplate's JSON to plain data. */
#pragma once

#include "block/job.h"

#include <jansson.h>

/* Reads the reply's "result". The template borrows its strings from `json`, which must outlive it.
 * The error names the field; after a failure there is nothing to free. */
MUST_USE bool rpc_template_parse(struct block_template *template, struct error *error,
                                 const json_t *json);

void rpc_template_free(struct block_template *template);

/* Parses the reply's "result" and makes a job of it, as block_job_create() does. */
MUST_USE enum block_job_result rpc_template_job(const struct block_job **job, struct error *error,
                                                const json_t *json,
                                                const struct block_job_settings *settings);
