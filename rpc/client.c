#include "rpc/client.h"

#include "rpc/reply.h"
#include "rpc/server.h"

#include <curl/curl.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    CONNECT_TIMEOUT_MS = 5000,
    RECEIVE_BUFFER = 512 << 10,
    WAIT_STEP_MS = 100,
    HTTP_TOO_MANY_CALLS = 429,
    HTTP_UNAVAILABLE = 503,
};

/* Seconds of being told to slow down after which a call fails, so that the user hears of it and
 * another node can take over. */
static const double REFUSALS_MOST = 5;

/* Seconds before a refused block goes out again; longer only for a server that names a time. */
static const double RESUBMIT_SOON = 0.2, RESUBMIT_LATEST = 1;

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
    struct curl_slist *headers;
    unsigned long connections;
    struct rpc_secrets secrets;
    char curl_error[CURL_ERROR_SIZE];
};

/* The body of a reply, as it arrives. */
struct reply {
    FILE *stream;
    size_t received;
    char *text;
    size_t size;
};

static size_t receive(const char *bytes, size_t unit, size_t count, void *context)
{
    struct reply *reply = context;
    reply->received += unit * count;
    return reply->received > RPC_REPLY_MAX ? 0 : fwrite(bytes, unit, count, reply->stream);
}

static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static void configure(struct rpc_client *client)
{
    const struct rpc_endpoint *endpoint = client->endpoint;
    CURL *curl = client->curl;
    curl_easy_setopt(curl, CURLOPT_URL, endpoint->request_url);
    curl_easy_setopt(curl, CURLOPT_PROXY, ""); /* a proxy would see the credentials */
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, client->headers);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER);
    curl_easy_setopt(curl, CURLOPT_MAXFILESIZE, (long)RPC_REPLY_MAX);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->curl_error);
    rpc_secrets_set_path(&client->secrets, rpc_endpoint_path(endpoint));
    if (endpoint->ca_file[0]) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, endpoint->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (endpoint->user[0] || endpoint->password[0]) {
        curl_easy_setopt(curl, CURLOPT_USERNAME, endpoint->user);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, endpoint->password);
        char login[2 * RPC_SECRET_MAX];
        snprintf(login, sizeof login, "%s:%s", endpoint->user, endpoint->password);
        rpc_secrets_set(&client->secrets, login);
    }
}

struct rpc_client *rpc_open(struct error *error, const struct rpc_endpoint *endpoint,
                            double timeout)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);

    struct rpc_client *client = calloc(1, sizeof *client);
    if (client) {
        client->endpoint = endpoint;
        client->server = rpc_server_of(endpoint);
        client->timeout = timeout > 0 ? timeout : INFINITY;
        client->curl = curl_easy_init();
        client->headers = curl_slist_append(NULL, "Content-Type: application/json");
    }
    /* "Expect: 100-continue" would hold a large block back for a round trip, or for a second. */
    if (!client || !client->server || !client->curl || !client->headers ||
        !curl_slist_append(client->headers, "Expect:")) {
        rpc_close(client);
        error_format(error, "out of memory");
        return NULL;
    }
    configure(client);
    return client;
}

void rpc_close(struct rpc_client *client)
{
    if (!client)
        return;
    rpc_hang_up(client);
    curl_easy_cleanup(client->curl);
    curl_slist_free_all(client->headers);
    free(client);
}

struct rpc_quote rpc_quote(const struct rpc_client *client, const char *words)
{
    return rpc_secrets_quote(&client->secrets, words);
}

void rpc_on_wait(struct rpc_client *client, bool (*keep_waiting)(void *context), void *context)
{
    client->keep_waiting = keep_waiting;
    client->wait_context = context;
}

void rpc_hang_up(struct rpc_client *client)
{
    curl_multi_cleanup(client->multi);
    client->multi = NULL;
}

unsigned long rpc_connections(const struct rpc_client *client)
{
    return client->connections;
}

/* A node writes a new cookie at each start, so it is read for each call. */
static bool read_cookie(struct rpc_client *client, struct rpc_failure *failure)
{
    const char *path = client->endpoint->cookie_path;
    if (!path[0])
        return true;
    FILE *file = fopen(path, "re");
    if (!file && errno == EACCES)
        return rpc_fail(failure, RPC_DENIED, 0,
                        "cannot read the cookie %s: %s; run adit as the node's user", path,
                        strerror(errno));
    if (!file && errno != ENOENT) /* its disk may come back */
        return rpc_fail(failure, RPC_UNREACHABLE, 0, "cannot read the cookie %s: %s", path,
                        strerror(errno));
    char text[RPC_SECRET_MAX] = "";
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
    }
    if (!text[0]) /* Zebra makes the file before it writes to it */
        return rpc_fail(failure, RPC_UNREACHABLE, 0,
                        "there is no cookie at %s; start the node (a desktop wallet needs "
                        "server=1), or check --cookie and --datadir",
                        path);
    char *login = rpc_text_trim(rpc_text_skip_bom(text));
    login[strcspn(login, "\r\n")] = '\0';
    if (!strchr(login, ':'))
        return rpc_fail(failure, RPC_DENIED, 0,
                        "%s is not a cookie file, which holds one line of USER:PASSWORD", path);
    curl_easy_setopt(client->curl, CURLOPT_USERPWD, login);
    rpc_secrets_set(&client->secrets, login);
    return true;
}

static bool check_transfer(const struct rpc_client *client, struct rpc_failure *failure,
                           CURLcode code)
{
    const char *words = client->curl_error[0] ? client->curl_error : curl_easy_strerror(code);
    switch (code) {
    case CURLE_OK:
        return true;
    case CURLE_COULDNT_CONNECT:
        return rpc_fail(failure, RPC_UNREACHABLE, 0,
                        "cannot connect (connection refused or no route); start the node with "
                        "server=1, or check --url");
    case CURLE_COULDNT_RESOLVE_HOST:
        return rpc_fail(failure, RPC_UNREACHABLE, 0,
                        "cannot look up the name %s; check --url and this machine's DNS",
                        client->endpoint->host);
    case CURLE_SSL_CONNECT_ERROR:
        return rpc_fail(failure, RPC_UNREACHABLE, 0,
                        "cannot connect by TLS: %s; a node's own port takes http://", words);
    case CURLE_SSL_CACERT_BADFILE:
        return rpc_fail(failure, RPC_UNREACHABLE, 0,
                        "cannot read the certificates to trust: %s; check --ca-file", words);
    case CURLE_PEER_FAILED_VERIFICATION:
        return rpc_fail(failure, RPC_UNREACHABLE, 0,
                        "the node's certificate is not trusted: %s; give its issuer with --ca-file",
                        words);
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        return rpc_fail(failure, RPC_NO_ANSWER, 0,
                        "the server does not speak HTTP; give the node's RPC port, or for a pool "
                        "begin the URL with stratum+tcp://");
    case CURLE_GOT_NOTHING:
        if (client->was_admitted)
            return rpc_fail(
                failure, RPC_NO_ANSWER, 0,
                "the node sent an empty reply; check that it runs, and takes the same credentials");
        return rpc_fail(failure, RPC_NO_ANSWER, 0,
                        "the node sent an empty reply, as some do to refuse the credentials; %s; "
                        "and check that the URL has the RPC port",
                        rpc_reply_login_remedy(client->endpoint));
    case CURLE_FILESIZE_EXCEEDED:
    case CURLE_WRITE_ERROR:
        return rpc_fail(failure, RPC_NO_ANSWER, 0, "the reply is too large: the limit is %d MiB",
                        RPC_REPLY_MAX >> 20);
    default:
        return rpc_fail(failure, RPC_NO_ANSWER, 0,
                        "no answer: %s; check the node's log and its load", words);
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool keeps_waiting(struct rpc_client *client)
{
    if (!client->keep_waiting || now() < client->ask_at)
        return true;
    bool keeps = client->keep_waiting(client->wait_context);
    client->ask_at = now() + WAIT_STEP_MS / 1e3;
    return keeps;
}

static CURLcode transfer(struct rpc_client *client)
{
    if (!client->multi)
        client->multi = curl_multi_init();
    if (curl_multi_add_handle(client->multi, client->curl) != CURLM_OK)
        return CURLE_OUT_OF_MEMORY;
    int running = 1;
    while (curl_multi_perform(client->multi, &running) == CURLM_OK && running &&
           keeps_waiting(client))
        curl_multi_poll(client->multi, NULL, 0, WAIT_STEP_MS, NULL);
    const CURLMsg *done = curl_multi_info_read(client->multi, &running);
    CURLcode code = done ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(client->multi, client->curl);
    return code;
}

/* Gives libcurl the addresses that are known for the host, so that it looks up none. */
static CURLcode transfer_to_known_address(struct rpc_client *client)
{
    char addresses[RPC_ADDRESSES_SIZE], entry[RPC_HOST_SIZE + 16 + RPC_ADDRESSES_SIZE];
    struct curl_slist known = {.data = entry};
    if (rpc_server_addresses(client->server, addresses)) {
        snprintf(entry, sizeof entry, "%s:%u:%s", client->endpoint->host, client->endpoint->port,
                 addresses);
        curl_easy_setopt(client->curl, CURLOPT_RESOLVE, &known);
    }
    CURLcode code = transfer(client);
    curl_easy_setopt(client->curl, CURLOPT_RESOLVE, NULL);
    return code;
}

/* One call, through all its tries. */
struct call {
    struct rpc_request request;
    struct rpc_failure *failure;
    bool is_urgent;
    double deadline;
    double gives_up;    /* on a server that keeps saying to slow down */
    double retry_after; /* as the last reply gave it, or 0 */
};

static json_t *post(struct rpc_client *client, struct call *call)
{
    struct reply reply = {0};
    reply.stream = open_memstream(&reply.text, &reply.size);
    CURLcode code = CURLE_OUT_OF_MEMORY;
    client->curl_error[0] = '\0';
    if (reply.stream) {
        double left = fmax(call->deadline - now(), 0);
        curl_easy_setopt(client->curl, CURLOPT_TIMEOUT_MS,
                         isinf(left) ? 0L : (long)(left * 1e3) + 1);
        curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, &reply);
        code = transfer_to_known_address(client);
        if (fclose(reply.stream) != 0)
            code = CURLE_OUT_OF_MEMORY;
    }
    long status = 0, connections = 0;
    curl_off_t retry_after = 0;
    char *address = NULL;
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(client->curl, CURLINFO_NUM_CONNECTS, &connections);
    curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &retry_after);
    curl_easy_getinfo(client->curl, CURLINFO_PRIMARY_IP, &address);
    client->connections += (unsigned long)connections;
    call->retry_after = (double)retry_after;

    json_t *result = NULL;
    if (check_transfer(client, call->failure, code))
        result = rpc_reply_read(call->failure, &call->request, status, reply.text, reply.size);
    free(reply.text);
    if (result || rpc_was_answered(call->failure)) {
        client->was_admitted = true;
        rpc_server_answered(client->server, address ? address : "");
    } else if (code != CURLE_ABORTED_BY_CALLBACK && rpc_server_failed(client->server)) {
        rpc_hang_up(client);
    }
    return result;
}

/* Pacing */

static bool sleep_until(struct rpc_client *client, double time)
{
    for (double left; (left = time - now()) > 0;) {
        nanosleep(&(struct timespec){.tv_nsec = (long)(fmin(left, WAIT_STEP_MS / 1e3) * 1e9)},
                  NULL);
        if (!keeps_waiting(client))
            return false;
    }
    return true;
}

/* False if the turn is too far off, or the caller abandons the call. */
static bool wait_for_turn(struct rpc_client *client, const struct call *call)
{
    struct rpc_server *server = client->server;
    pthread_mutex_lock(&server->lock);
    bool is_coming;
    do {
        double turn = rpc_pace_next(&server->pace, now());
        is_coming =
            !server->refusal || (turn < call->deadline && server->pace.resume < call->gives_up);
        if (is_coming)
            rpc_pace_take(&server->pace, now());
        pthread_mutex_unlock(&server->lock);
        is_coming = is_coming && sleep_until(client, turn);
        pthread_mutex_lock(&server->lock);
    } while (is_coming && now() < server->pace.resume);
    int refusal = server->refusal;
    pthread_mutex_unlock(&server->lock);
    if (!is_coming && call->failure->code != refusal) /* else the server's own words stand */
        json_decref(rpc_reply_read(call->failure, &call->request, refusal, "", 0));
    return is_coming;
}

/* Returns whether the server said to slow down, and so has not acted on the call. */
static bool note_pace(struct rpc_server *server, const struct call *call, double sent, bool is_done)
{
    int status = is_done || call->failure->fault != RPC_NO_ANSWER ? 0 : call->failure->code;
    bool is_refused =
        status == HTTP_TOO_MANY_CALLS || (status == HTTP_UNAVAILABLE && call->retry_after > 0);
    pthread_mutex_lock(&server->lock);
    if (is_refused) {
        rpc_pace_refused(&server->pace, sent, now(), status == HTTP_TOO_MANY_CALLS,
                         call->retry_after);
        server->refusal = status;
    } else {
        rpc_pace_passed(&server->pace, sent);
    }
    pthread_mutex_unlock(&server->lock);
    return is_refused;
}

/* `body` is NULL if memory was short. */
static json_t *send_request(struct rpc_client *client, struct rpc_failure *failure,
                            const char *method, const char *body, size_t size)
{
    if (!check_transfer(client, failure, body ? CURLE_OK : CURLE_OUT_OF_MEMORY))
        return NULL;
    if (!read_cookie(client, failure)) {
        /* A stopping node removes its cookie, then waits for every connection to close. */
        rpc_hang_up(client);
        return NULL;
    }
    curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(client->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
    struct call call = {
        .request = {method, client->endpoint, &client->secrets, body[0] == '[',
                    client->was_admitted},
        .failure = failure,
        .is_urgent = strcmp(method, "submitblock") == 0,
        .deadline = now() + client->timeout,
        .gives_up = now() + REFUSALS_MOST,
    };
    client->ask_at = now() + WAIT_STEP_MS / 1e3;
    failure->code = 0;
    while (call.is_urgent || wait_for_turn(client, &call)) {
        double sent = now();
        json_t *result = post(client, &call);
        if (!note_pace(client->server, &call, sent, result))
            return result;
        double again = now() + (call.retry_after > 0 ? RESUBMIT_LATEST : RESUBMIT_SOON);
        if (call.is_urgent && (again >= call.deadline || !sleep_until(client, again)))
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
