/* One byte picks the chain. The rest is a JSON object, laid over a sound template so that the
 * search starts from a job. */
#include "block/pow_probe.h"
#include "rpc/hex_json.h"
#include "rpc/template.h"
#include "tests/fuzz/fuzz_chains.h"

#include <string.h>

static const char sound_template[] =
    "{\"version\":1024,\"height\":500,\"curtime\":1,\"bits\":\"207fffff\",\"coinbasevalue\":1,"
    "\"previousblockhash\":\"c159861ffdb42d0db8f9891699a85a3e89346cb6d2c5b0473f63388801ce0c0d\","
    "\"transactions\":[]}";

/* The loader may leave these members out, and is otherwise held to jansson's result. */
static bool names_unread(const char *text, size_t size)
{
    static const char *const keys[] = {"\"depends\"", "\"fee\"", "\"sigops\"", "\"weight\""};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (memmem(text, size, keys[i], strlen(keys[i])))
            return true;
    return false;
}

static json_t *load(const char *text, size_t size)
{
    json_t *json = rpc_json_load(NULL, text, size), *expected = json_loadb(text, size, 0, NULL);
    if (names_unread(text, size) ? expected && !json
                                 : (json || expected) && !json_equal(json, expected))
        abort();
    json_decref(expected);
    return json;
}

/* A block goes into a request as it is, so it must be nothing but whole bytes in hex. */
static void check_proposal(const struct block_chain *chain, const struct block_job *job)
{
    char *hex = block_job_proposal(job);
    size_t length = strspn(hex, "0123456789abcdefABCDEF");
    struct error why;
    if (hex[length] || length % 2 ||
        (block_tip_check(chain, &why, &job->pow, job->height, hex) == BLOCK_TIP_PASS &&
         job->pow.algorithm->family == BLOCK_EQUIHASH))
        abort();
    free(hex);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 1)
        return 0;
    json_t *template = load((const char *)data + 1, size - 1);
    json_object_update_missing_new(template, json_loads(sound_template, 0, NULL));
    const struct block_job_settings settings = {
        .chain = fuzz_chain(data[0]),
        .payout = &(struct block_payout){0},
        .signature = "adit",
    };
    const struct block_job *job;
    struct error error;
    if (rpc_template_job(&job, &error, template, &settings) == BLOCK_JOB_OK)
        check_proposal(settings.chain, job);
    block_job_release(job);
    json_decref(template);
    return 0;
}
