/* A client's connection: one HTTP exchange at a time. Private to rpc/client.c. */
#pragma once

#include "rpc/client.h"
#include "rpc/reply.h"
#include "rpc/server.h"

#include <curl/curl.h>

struct rpc_client {
    const struct rpc_endpoint *endpoint;
    struct rpc_server *server;
    double timeout;
    bool was_admitted;
    CURL *curl;
    CURLM *multi; /* owns the connection; NULL while there is none */
    bool (*keep_waiting)(void *context);
    void *wait_context;
    double ask_at; /* when keep_waiting is next due */
    void (*prepare)(void *context);
    void *prepare_context;
    struct curl_slist *headers;
    unsigned long connections;
    struct rpc_secrets secrets;
    char curl_error[CURL_ERROR_SIZE];
};

/* Seconds on the monotonic clock. */
double rpc_now(void);

/* Takes the request's body, which must last until its last post, and reads any cookie. A NULL body
 * says that memory was short. */
MUST_USE bool rpc_http_prepare(struct rpc_client *client, struct rpc_failure *failure,
                               const char *body, size_t size);

/* Sends it once, and returns as rpc_call does. `*retry_after` is the reply's, or 0. */
MUST_USE json_t *rpc_http_post(struct rpc_client *client, struct rpc_failure *failure,
                               double *retry_after, const struct rpc_request *request,
                               double deadline);

/* False if the caller of rpc_on_wait abandons the call meanwhile. */
MUST_USE bool rpc_http_sleep_until(struct rpc_client *client, double time);
