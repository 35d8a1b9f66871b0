#include "rpc/http.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define RPC_ON "RPC on (server=1, or for Zebra listen_addr under [rpc])"

enum {
    CONNECT_TIMEOUT_MS = 5000,
    RECEIVE_BUFFER = 512 << 10,
    WAIT_STEP_MS = 100,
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

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's */
static int on_connected(void *argument, char *peer, char *own, int peer_port, int own_port)
{
    (void)peer, (void)own, (void)peer_port, (void)own_port;
    struct rpc_client *client = argument;
    client->prepare(client->prepare_context);
    return CURL_PREREQFUNC_OK;
}

void rpc_on_connected(struct rpc_client *client, void (*prepare)(void *context), void *context)
{
    client->prepare = prepare;
    client->prepare_context = context;
    curl_easy_setopt(client->curl, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(client->curl, CURLOPT_PREREQDATA, client);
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
                        "there is no cookie at %s; start the node with " RPC_ON
                        ", or check --cookie and --datadir",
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
        return rpc_fail(
            failure, RPC_UNREACHABLE, 0,
            "cannot connect (connection refused or no route); start the node with " RPC_ON
            ", or check --url");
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

double rpc_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool keeps_waiting(struct rpc_client *client)
{
    if (!client->keep_waiting || rpc_now() < client->ask_at)
        return true;
    bool keeps = client->keep_waiting(client->wait_context);
    client->ask_at = rpc_now() + WAIT_STEP_MS / 1e3;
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

bool rpc_http_prepare(struct rpc_client *client, struct rpc_failure *failure, const char *body,
                      size_t size)
{
    if (!check_transfer(client, failure, body ? CURLE_OK : CURLE_OUT_OF_MEMORY))
        return false;
    if (!read_cookie(client, failure)) {
        /* A stopping node removes its cookie, then waits for every connection to close. */
        rpc_hang_up(client);
        return false;
    }
    curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(client->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
    client->ask_at = rpc_now() + WAIT_STEP_MS / 1e3;
    return true;
}

json_t *rpc_http_post(struct rpc_client *client, struct rpc_failure *failure, double *retry_after,
                      const struct rpc_request *request, double deadline)
{
    struct reply reply = {0};
    reply.stream = open_memstream(&reply.text, &reply.size);
    CURLcode code = CURLE_OUT_OF_MEMORY;
    client->curl_error[0] = '\0';
    if (reply.stream) {
        double left = fmax(deadline - rpc_now(), 0);
        curl_easy_setopt(client->curl, CURLOPT_TIMEOUT_MS,
                         isinf(left) ? 0L : (long)(left * 1e3) + 1);
        curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, &reply);
        code = transfer_to_known_address(client);
        if (fclose(reply.stream) != 0)
            code = CURLE_OUT_OF_MEMORY;
    }
    long status = 0, connections = 0;
    curl_off_t seconds = 0;
    char *address = NULL;
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(client->curl, CURLINFO_NUM_CONNECTS, &connections);
    curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &seconds);
    curl_easy_getinfo(client->curl, CURLINFO_PRIMARY_IP, &address);
    client->connections += (unsigned long)connections;
    *retry_after = (double)seconds;

    json_t *result = NULL;
    if (check_transfer(client, failure, code))
        result = rpc_reply_read(failure, request, status, reply.text, reply.size);
    free(reply.text);
    if (result || rpc_was_answered(failure)) {
        client->was_admitted = true;
        rpc_server_answered(client->server, address ? address : "");
    } else if (code != CURLE_ABORTED_BY_CALLBACK && rpc_server_failed(client->server)) {
        rpc_hang_up(client);
    }
    return result;
}

bool rpc_http_sleep_until(struct rpc_client *client, double time)
{
    for (double left; (left = time - rpc_now()) > 0;) {
        nanosleep(&(struct timespec){.tv_nsec = (long)(fmin(left, WAIT_STEP_MS / 1e3) * 1e9)},
                  NULL);
        if (!keeps_waiting(client))
            return false;
    }
    return true;
}
