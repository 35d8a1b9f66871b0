/* Makes JSON-RPC requests, and sends them at the rate that the server allows. */
#include "rpc/http.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    HTTP_TOO_MANY_CALLS = 429,
    HTTP_UNAVAILABLE = 503,
};

/* Seconds of being told to slow down after which a call fails, so that the user hears of it and
 * another node can take over. */
static const double REFUSALS_MOST = 5;

/* Seconds before a refused block goes out again; longer only for a server that names a time. */
static const double RESUBMIT_SOON = 0.2, RESUBMIT_LATEST = 1;

/* One call, through all its tries. */
struct call {
    struct rpc_request request;
    struct rpc_failure *failure;
    bool is_urgent;
    double deadline;
    double gives_up;    /* on a server that keeps saying to slow down */
    double retry_after; /* as the last reply gave it, or 0 */
};

/* False if the turn is too far off, or the caller abandons the call. */
static bool wait_for_turn(struct rpc_client *client, const struct call *call)
{
    struct rpc_server *server = client->server;
    pthread_mutex_lock(&server->lock);
    bool is_coming;
    do {
        double turn = rpc_rate_limit_next(&server->limit, rpc_now());
        is_coming =
            !server->refusal || (turn < call->deadline && server->limit.resume < call->gives_up);
        if (is_coming)
            rpc_rate_limit_take(&server->limit, rpc_now());
        pthread_mutex_unlock(&server->lock);
        is_coming = is_coming && rpc_http_sleep_until(client, turn);
        pthread_mutex_lock(&server->lock);
    } while (is_coming && rpc_now() < server->limit.resume);
    int refusal = server->refusal;
    pthread_mutex_unlock(&server->lock);
    if (!is_coming && call->failure->code != refusal) /* else the server's own words stand */
        json_decref(rpc_reply_read(call->failure, &call->request, refusal, "", 0));
    return is_coming;
}

/* Returns whether the server said to slow down, and so has not acted on the call. */
static bool note_reply(struct rpc_server *server, const struct call *call, double sent,
                       bool is_done)
{
    int status = is_done || call->failure->fault != RPC_NO_ANSWER ? 0 : call->failure->code;
    bool is_refused =
        status == HTTP_TOO_MANY_CALLS || (status == HTTP_UNAVAILABLE && call->retry_after > 0);
    pthread_mutex_lock(&server->lock);
    if (is_refused) {
        rpc_rate_limit_refused(&server->limit, sent, rpc_now(), status == HTTP_TOO_MANY_CALLS,
                               call->retry_after);
        server->refusal = status;
    } else {
        rpc_rate_limit_passed(&server->limit, sent);
    }
    pthread_mutex_unlock(&server->lock);
    return is_refused;
}

/* `body` is NULL if memory was short. */
static json_t *send_request(struct rpc_client *client, struct rpc_failure *failure,
                            const char *method, const char *body, size_t size)
{
    if (!rpc_http_prepare(client, failure, body, size))
        return NULL;
    struct call call = {
        .request = {method, client->endpoint, &client->secrets, body && body[0] == '[',
                    client->was_admitted},
        .failure = failure,
        .is_urgent = strcmp(method, "submitblock") == 0,
        .deadline = rpc_now() + client->timeout,
        .gives_up = rpc_now() + REFUSALS_MOST,
    };
    failure->code = 0;
    /* A gateway may refuse to hold a call open, however seldom it comes. */
    if (isinf(call.deadline))
        return rpc_http_post(client, failure, &call.retry_after, &call.request, call.deadline);
    while (call.is_urgent || wait_for_turn(client, &call)) {
        double sent = rpc_now();
        json_t *result =
            rpc_http_post(client, failure, &call.retry_after, &call.request, call.deadline);
        if (!note_reply(client->server, &call, sent, result))
            return result;
        double again = rpc_now() + (call.retry_after > 0 ? RESUBMIT_LATEST : RESUBMIT_SOON);
        if (call.is_urgent && (again >= call.deadline || !rpc_http_sleep_until(client, again)))
            break;
    }
    return NULL;
}

/* The request is formatted, not built as JSON: a block is megabytes of hex that needs no escaping.
 */
json_t *rpc_call(struct rpc_client *client, struct rpc_failure *failure, const char *method,
                 const char *params, ...)
{
    char *request = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&request, &size);
    if (stream) {
        fprintf(stream, "{\"jsonrpc\":\"1.0\",\"id\":1,\"method\":\"%s\",\"params\":[", method);
        va_list arguments;
        va_start(arguments, params);
        vfprintf(stream, params, arguments);
        va_end(arguments);
        fputs("]}", stream);
    }
    bool is_made = stream && fclose(stream) == 0;
    json_t *result = send_request(client, failure, method, is_made ? request : NULL, size);
    free(request);
    return result;
}

json_t *rpc_call_each(struct rpc_client *client, struct rpc_failure *failure, const char *method,
                      const json_t *params)
{
    size_t count = json_array_size(params);
    json_t *calls = json_array(), *results = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(calls, json_pack("{s:s, s:I, s:s, s:O}", "jsonrpc", "2.0", "id",
                                               (json_int_t)i, "method", method, "params",
                                               json_array_get(params, i)));
        json_array_append_new(results, json_null());
    }
    bool is_made = json_array_size(calls) == count && json_array_size(results) == count;
    char *request = is_made ? json_dumps(calls, JSON_COMPACT) : NULL;
    json_t *replies = send_request(client, failure, method, request, request ? strlen(request) : 0);
    bool is_whole = replies && json_array_size(replies) == count;
    for (size_t i = 0; is_whole && i < count; i++) { /* in any order */
        const json_t *reply = json_array_get(replies, i), *id = json_object_get(reply, "id");
        json_t *result = json_object_get(reply, "result");
        is_whole = json_is_integer(id) && json_array_set(results, (size_t)json_integer_value(id),
                                                         result ? result : json_null()) == 0;
    }
    if (replies && !is_whole)
        (void)rpc_fail(failure, RPC_MALFORMED, 0, "%s: the reply does not match the batch", method);
    free(request);
    json_decref(calls);
    json_decref(replies);
    if (is_whole)
        return results;
    json_decref(results);
    return NULL;
}
