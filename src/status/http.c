#include "src/status/http.h"

#include "src/status/export.h"
#include "src/status/health.h"
#include "src/util/clock.h"
#include "src/util/listen.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CLIENTS_MAX = 128, /* at an address; one more ends the oldest */
    CLOSING_MAX = 32,
    IDLE_SECONDS_MAX = 10,
    STALLED_AFTER_SECONDS = 30,
};

static const double RETRY_INTERVAL = 1;

/* One address. Once it is served, only its own thread uses this. */
struct listener {
    struct MHD_Connection *clients[CLIENTS_MAX]; /* oldest first */
    size_t client_count;
    struct status_report report; /* too large for a stack */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct status_report published;

extern const char api_page[];

static const char plain_text[] = "text/plain; charset=utf-8";

/* The page may run its own script and ask its own server, and no more. */
static const char policy[] = "default-src 'none'; connect-src 'self'; img-src data:; "
                             "script-src 'unsafe-inline'; style-src 'unsafe-inline'";

void http_publish(const struct status_report *report)
{
    pthread_mutex_lock(&lock);
    published = *report;
    pthread_mutex_unlock(&lock);
}

static void read_report(struct status_report *report)
{
    pthread_mutex_lock(&lock);
    *report = published;
    pthread_mutex_unlock(&lock);
    if (clock_now() > report->now.clock + STALLED_AFTER_SECONDS)
        report->health =
            (struct status_health){.state = STATUS_IDLE, .reason = {"the main thread is stuck"}};
}

static char *write_page(const struct status_report *report)
{
    (void)report;
    return strdup(api_page);
}

static char *write_status(const struct status_report *report)
{
    json_t *status = export_json(report);
    char *text = json_dumps(status, JSON_COMPACT | JSON_REAL_PRECISION(10)), *line;
    if (!text || asprintf(&line, "%s\n", text) < 0)
        line = NULL;
    free(text);
    json_decref(status);
    return line;
}

static char *write_health(const struct status_report *report)
{
    char *line;
    return asprintf(&line, "%s\n", health_describe(&report->health).text) < 0 ? NULL : line;
}

static const struct route {
    const char *path, *type;
    char *(*write)(const struct status_report *report); /* to free(), or NULL */
} routes[] = {
    {"/", "text/html; charset=utf-8", write_page},
    {"/status", "application/json", write_status},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", export_metrics},
    {"/healthz", plain_text, write_health},
};

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned code, const char *type,
                             const char *body)
{
    struct MHD_Response *response =
        body ? MHD_create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY)
             : NULL;
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Allow", "GET, HEAD");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Content-Security-Policy", policy);
    enum MHD_Result result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result serve(struct MHD_Connection *connection, struct listener *listener,
                             const struct route *route)
{
    read_report(&listener->report);
    bool fails = route->write == write_health && !listener->report.health.is_healthy;
    char *body = route->write(&listener->report);
    enum MHD_Result result =
        reply(connection, fails ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK, route->type, body);
    free(body);
    return result;
}

static enum MHD_Result answer(void *listener, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request)
{
    (void)version, (void)upload, (void)request;
    *upload_size = 0;
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, plain_text, "read-only\n");
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (strcmp(path, routes[i].path) == 0)
            return serve(connection, listener, &routes[i]);
    return reply(connection, MHD_HTTP_NOT_FOUND, plain_text,
                 "not found; try /, /status, /metrics or /healthz\n");
}

static void forget_client(struct listener *listener, const struct MHD_Connection *connection)
{
    size_t left = 0;
    for (size_t i = 0; i < listener->client_count; i++)
        if (listener->clients[i] != connection)
            listener->clients[left++] = listener->clients[i];
    listener->client_count = left;
}

/* A new client always gets in, so that slow and idle ones cannot lock out a health check. */
static void count_client(void *argument, struct MHD_Connection *connection, void **context,
                         enum MHD_ConnectionNotificationCode code)
{
    (void)context;
    struct listener *listener = argument;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        forget_client(listener, connection);
        return;
    }
    if (listener->client_count == CLIENTS_MAX) {
        struct MHD_Connection *oldest = listener->clients[0];
        shutdown(MHD_get_connection_info(oldest, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                 SHUT_RDWR);
        forget_client(listener, oldest);
    }
    listener->clients[listener->client_count++] = connection;
}

/* They are made here because libmicrohttpd does not say why it cannot make one. */
static size_t open_sockets(int sockets[LISTEN_ADDRESSES_MAX], struct error *error,
                           const struct options_bind *place)
{
    return listen_open(sockets, error, "--api-bind", place->host, place->port);
}

static bool serve_sockets(struct error *error, const int *sockets, size_t count)
{
    static struct listener listeners[LISTEN_ADDRESSES_MAX];
    for (size_t i = 0; i < count; i++) {
        if (!MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer,
                              &listeners[i], MHD_OPTION_LISTEN_SOCKET, sockets[i],
                              MHD_OPTION_NOTIFY_CONNECTION, count_client, &listeners[i],
                              MHD_OPTION_CONNECTION_LIMIT, CLIENTS_MAX + CLOSING_MAX,
                              MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS_MAX, MHD_OPTION_END))
            return error_set(error, "--api-bind: cannot start the server: %s", strerror(errno));
        log_info("status page at http://%s/", listen_address(sockets[i]).text);
    }
    return true;
}

bool http_start(struct error *error, const struct options_bind *place)
{
    int sockets[LISTEN_ADDRESSES_MAX];
    size_t count = open_sockets(sockets, error, place);
    return count > 0 && serve_sockets(error, sockets, count);
}

static void *keep_trying(void *place)
{
    int sockets[LISTEN_ADDRESSES_MAX];
    size_t count;
    struct error error, last = {""};
    while ((count = open_sockets(sockets, &error, place)) == 0) {
        if (strcmp(error.text, last.text) != 0)
            log_warn("%s; mining goes on, and adit keeps trying", error.text);
        last = error;
        clock_sleep(RETRY_INTERVAL);
    }
    if (!serve_sockets(&error, sockets, count))
        log_error("%s", error.text);
    return NULL;
}

bool http_start_patiently(struct error *error, const struct options_bind *place)
{
    return thread_start(error, "http-bind", keep_trying, (void *)place);
}
