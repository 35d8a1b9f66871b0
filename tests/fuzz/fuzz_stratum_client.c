/* A pool's lines. Whatever reads as a job must give the same header once it is written again. */
#include "rpc/stratum/client.h"
#include "rpc/stratum/job.h"

#include <stdlib.h>
#include <string.h>

static void check_job(const json_t *params, const struct stratum_subscription *subscription)
{
    const struct stratum_choice choice = {0};
    const char *name;
    struct error error;
    const struct block_job *job = stratum_job_read(&name, &error, params, subscription, &choice);
    if (!job)
        return;
    struct block_share share = block_job_share(job);
    memcpy(stratum_share_field(job, &share), subscription->prefix, subscription->prefix_size);
    free(stratum_share_write(4, "rig", name, job, &share, subscription->prefix_size));

    char *line = stratum_job_write(name, job, &share, 0);
    struct stratum_message message;
    if (!stratum_message_read(&message, &error, line, strlen(line)))
        abort();
    const struct block_job *copy =
        stratum_job_read(&name, &error, message.values, subscription, &choice);
    if (!copy || !block_pow_equal(&job->pow, &copy->pow))
        abort();
    uint8_t input[BLOCK_INPUT_MAX] = {0}, again[BLOCK_INPUT_MAX] = {0};
    block_job_input(job, input, &share);
    block_job_input(copy, again, &share);
    if (memcmp(input, again, sizeof input) != 0)
        abort();
    block_job_release(copy);
    block_job_release(job);
    json_decref(message.root);
    free(line);
}

/* False where the client would hang up. */
static bool hear(struct stratum_subscription *subscription, const struct stratum_message *message)
{
    struct error error;
    if (message->kind == STRATUM_REPLY && message->id == STRATUM_ID_SUBSCRIBE)
        return stratum_subscription_read(subscription, &error, message->values);
    if (message->kind == STRATUM_SET_EXTRANONCE)
        return stratum_subscription_change(subscription, &error, message->values);
    if (message->kind == STRATUM_NOTIFY)
        check_job(message->values, subscription);
    if (message->kind == STRATUM_SET_DIFFICULTY)
        stratum_target(block_algorithms, message->difficulty);
    if (message->kind == STRATUM_OTHER_CALL)
        free(stratum_answer_write(message, "agent"));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct stratum_subscription subscription = {.dialect = STRATUM_ZIP301};
    for (bool ok = true; ok && size > 0;) {
        const uint8_t *end = memchr(data, '\n', size);
        size_t length = end ? (size_t)(end - data) + 1 : size;
        struct stratum_message message;
        struct error error;
        ok = stratum_message_read(&message, &error, (const char *)data, length) &&
             hear(&subscription, &message);
        json_decref(message.root);
        data += length;
        size -= length;
    }
    return 0;
}
