/* The built-in chains, for the tests of block/. Run the group with known_chains_load and _free. */
#pragma once

#include "rpc/template.h"
#include "src/config/chains.h"
#include "tests/unit/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct block_chains known_chains;

static inline int known_chains_load(void **state)
{
    (void)state;
    struct error error;
    if (chains_load(&known_chains, &error))
        return 0;
    print_error("%s\n", error.text);
    return -1;
}

static inline int known_chains_free(void **state)
{
    (void)state;
    chains_free(&known_chains);
    return 0;
}

static inline const struct block_chain *known_chain(const char *name, enum block_network network)
{
    const struct block_chain *chain = block_chains_find(&known_chains, name, network);
    assert_non_null(chain);
    return chain;
}

static inline void assert_says(const struct error *error, const char *words)
{
    if (!strstr(error->text, words))
        fail_msg("\"%s\" does not say \"%s\"", error->text, words);
}

static inline const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* No payout for a NULL address. */
static inline struct block_payout payout_to(const struct block_chain *chain, const char *address)
{
    struct block_payout payout = {0};
    struct error error;
    if (address && !block_payout_from_address(chain, &payout, &error, &known_chains, address))
        fail_msg("%s", error.text);
    return payout;
}

static inline const struct block_job *job_with(const json_t *template,
                                               const struct block_job_settings *settings)
{
    const struct block_job *job;
    struct error error;
    if (rpc_template_job(&job, &error, template, settings) != BLOCK_JOB_OK) {
        fail_msg("%s", error.text);
        abort();
    }
    return job;
}

static inline const struct block_job *job_for(const json_t *template,
                                              const struct block_chain *chain, const char *address)
{
    struct block_payout payout = payout_to(chain, address);
    return job_with(template, &(struct block_job_settings){.chain = chain, .payout = &payout});
}

static inline void assert_no_job(const json_t *template, const struct block_chain *chain,
                                 const char *address, enum block_job_result expected,
                                 const char *words)
{
    struct block_payout payout = payout_to(chain, address);
    const struct block_job_settings settings = {.chain = chain, .payout = &payout};
    const struct block_job *job;
    struct error error;
    assert_int_equal(rpc_template_job(&job, &error, template, &settings), expected);
    assert_null(job);
    assert_says(&error, words);
}

/* The template of a fixture, for the caller to change and release. */
static inline json_t *recorded_template(const char *name)
{
    json_t *fixture = test_fixture(name);
    json_t *template = json_incref(json_object_get(fixture, "template"));
    json_decref(fixture);
    return template;
}
