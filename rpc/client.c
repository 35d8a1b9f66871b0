#include "rpc/client.h"

#include "rpc/reply.h"

#include <curl/curl.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    CONNECT_TIMEOUT_MS = 5000,
    RECEIVE_BUFFER = 512 << 10,
    WAIT_STEP_MS = 100,
};

struct rpc_client {
    const struct rpc_endpoint *endpoint;
    CURL *curl;
    CURLM *multi; /* owns the connection; NULL while there is none */
    bool (*keep_waiting)(void *context);
    void *wait_context;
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

static void configure(struct rpc_client *client, double timeout)
{
    const struct rpc_endpoint *endpoint = client->endpoint;
    CURL *curl = client->curl;
    curl_easy_setopt(curl, CURLOPT_URL, endpoint->request_url);
    curl_easy_setopt(curl, CURLOPT_PROXY, ""); /* a proxy would see the credentials */
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, client->headers);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, timeout > 0 ? (long)(timeout * 1000) + 1 : 0L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER);
    curl_easy_setopt(curl, CURLOPT_MAXFILESIZE, (long)RPC_REPLY_MAX);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->curl_error);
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
        client->curl = curl_easy_init();
        client->headers = curl_slist_append(NULL, "Content-Type: application/json");
    }
    /* "Expect: 100-continue" would hold a large block back for a round trip, or for a second. */
    if (!client || !client->curl || !client->headers ||
        !curl_slist_append(client->headers, "Expect:")) {
        rpc_close(client);
        error_format(error, "out of memory");
        return NULL;
    }
    configure(client, timeout);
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
    if (!file && errno == ENOENT)
        return rpc_fail(failure, RPC_UNREACHABLE, 0,
                        "there is no cookie at %s; start the node, or check --cookie and --datadir",
                        path);
    if (!file)
        return rpc_fail(failure, RPC_DENIED, 0,
                        "cannot read the cookie %s: %s; run adit as the node's user", path,
                        strerror(errno));
    char text[RPC_SECRET_MAX] = "";
    bool has_line = fgets(text, sizeof text, file);
    fclose(file);
    if (!has_line || !strchr(text, ':'))
        return rpc_fail(failure, RPC_DENIED, 0,
                        "%s is not a cookie file, which holds one line of USER:PASSWORD", path);
    text[strcspn(text, "\r\n")] = '\0';
    const char *login = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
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
    case CURLE_SSL_CONNECT_ERROR:
        return rpc_fail(failure, RPC_UNREACHABLE, 0, "cannot connect: %s; check --url", words);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return rpc_fail(failure, RPC_UNREACHABLE, 0,
                        "the node's certificate is not trusted: %s; give its issuer with --ca-file",
                        words);
    case CURLE_GOT_NOTHING:
        return rpc_fail(failure, RPC_NO_ANSWER, 0,
                        "the node sent an empty reply; check the credentials, which some nodes "
                        "refuse in this way");
    case CURLE_FILESIZE_EXCEEDED:
    case CURLE_WRITE_ERROR:
        return rpc_fail(failure, RPC_NO_ANSWER, 0, "the reply is too large: the limit is %d MiB",
                        RPC_REPLY_MAX >> 20);
    default:
        return rpc_fail(failure, RPC_NO_ANSWER, 0,
                        "no answer: %s; check the node's log and its load", words);
    }
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static CURLcode transfer(struct rpc_client *client)
{
    if (!client->multi)
        client->multi = curl_multi_init();
    if (curl_multi_add_handle(client->multi, client->curl) != CURLM_OK)
        return CURLE_OUT_OF_MEMORY;
    int running = 1;
    for (int64_t due = now_ms() + WAIT_STEP_MS;
         curl_multi_perform(client->multi, &running) == CURLM_OK && running;) {
        if (now_ms() >= due) {
            if (client->keep_waiting && !client->keep_waiting(client->wait_context))
                break;
            due = now_ms() + WAIT_STEP_MS;
        }
        curl_multi_poll(client->multi, NULL, 0, WAIT_STEP_MS, NULL);
    }
    const CURLMsg *done = curl_multi_info_read(client->multi, &running);
    CURLcode code = done ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(client->multi, client->curl);
    return code;
}

static json_t *post(struct rpc_client *client, struct rpc_failure *failure, const char *method)
{
    struct reply reply = {0};
    reply.stream = open_memstream(&reply.text, &reply.size);
    CURLcode code = CURLE_OUT_OF_MEMORY;
    client->curl_error[0] = '\0';
    if (reply.stream) {
        curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, &reply);
        code = transfer(client);
        if (fclose(reply.stream) != 0)
            code = CURLE_OUT_OF_MEMORY;
    }
    long status = 0;
    long connections = 0;
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(client->curl, CURLINFO_NUM_CONNECTS, &connections);
    client->connections += (unsigned long)connections;

    json_t *result = NULL;
    if (check_transfer(client, failure, code))
        result = rpc_reply_read(failure, &client->secrets, method, status, reply.text, reply.size);
    free(reply.text);
    return result;
}

/* The request is formatted, not built as JSON: a block is megabytes of hex that needs no escaping.
 */
json_t *rpc_call(struct rpc_client *client, struct rpc_failure *failure, const char *method,
                 const char *params, ...)
{
    if (!read_cookie(client, failure)) {
        /* A stopping node removes its cookie, then waits for every connection to close. */
        rpc_hang_up(client);
        return NULL;
    }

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
    json_t *result = NULL;
    if (check_transfer(client, failure,
                       stream && fclose(stream) == 0 ? CURLE_OK : CURLE_OUT_OF_MEMORY)) {
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, request);
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
        result = post(client, failure, method);
    }
    free(request);
    return result;
}
