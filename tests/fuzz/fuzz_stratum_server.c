/* A miner's line. Whatever reads as a share must read the same once it is written again, and
 * whatever is refused must have a reply of one line. */
#include "rpc/stratum/job.h"
#include "rpc/stratum/server.h"

#include <stdlib.h>
#include <string.h>

static void check_share(const struct stratum_request *request, const struct block_job *job)
{
    size_t fixed = job->pow.algorithm->solution_size ? 4 : 12;
    struct block_share share = {0}, again = {0};
    struct error error;
    if (!stratum_share_read(&share, &error, request->params, job, fixed))
        return;
    char *line = stratum_share_write(4, request->worker, request->job, job, &share, fixed);
    struct stratum_request copy;
    if (!stratum_request_read(&copy, &error, line, strlen(line), job->pow.algorithm) ||
        !stratum_share_read(&again, &error, copy.params, job, fixed) ||
        memcmp(&share, &again, sizeof share) != 0)
        abort();
    json_decref(copy.message);
    free(line);
}

static void check_line(char *line)
{
    if (!line || strchr(line, '\n') != line + strlen(line) - 1)
        abort();
    free(line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct stratum_request request;
    struct stratum_password password;
    struct error error;
    const struct block_algorithm *any = &block_algorithms[size % block_algorithm_count];
    if (!stratum_request_read(&request, &error, (const char *)data, size, any)) {
        check_line(stratum_reply_write(request.id, STRATUM_OTHER, error.text));
    } else if (request.kind == STRATUM_SUGGEST) {
        check_line(stratum_difficulty_write(any, request.difficulty));
    } else if (request.kind == STRATUM_AUTHORIZE) {
        if (stratum_password_read(&password, &error, request.password, "a,b") &&
            (password.has_secret > !!strstr(request.password, "a,b") || password.fixed < 0))
            abort();
    } else if (request.kind == STRATUM_SUBMIT) {
        for (size_t i = 0; i < block_algorithm_count; i++)
            check_share(&request, &(struct block_job){.pow.algorithm = &block_algorithms[i],
                                                      .coinbase.extranonce_size = 16});
    }
    json_decref(request.message);
    return 0;
}
