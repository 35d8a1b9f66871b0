#include "src/status/http.h"

#include "src/status/export.h"
#include "src/util/log.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CONNECTIONS_MAX = 64,
    IDLE_SECONDS_MAX = 10,
    STALLED_AFTER_SECONDS = 30,
};

extern const char api_page[];

static const char plain_text[] = "text/plain; charset=utf-8";

/* The page may run its own script and ask its own server, and no more. */
static const char policy[] = "default-src 'none'; connect-src 'self'; img-src data:; "
                             "script-src 'unsafe-inline'; style-src 'unsafe-inline'";

static bool is_stalled(const struct status_report *report)
{
    return report->age > STALLED_AFTER_SECONDS;
}

static bool is_healthy(const struct status_report *report)
{
    enum status_state state = report->now.state;
    return !is_stalled(report) && (state == STATUS_MINING || state == STATUS_PAUSED);
}

static void write_health(FILE *out, const struct status_report *report)
{
    if (is_stalled(report))
        fputs("stalled: the mining loop has stopped reporting", out);
    else
        status_write_state(out, &report->now);
    fputc('\n', out);
}

static void write_page(FILE *out, const struct status_report *report)
{
    (void)report;
    fputs(api_page, out);
}

static const struct route {
    const char *path, *type;
    status_writer *writer;
} routes[] = {
    {"/", "text/html; charset=utf-8", write_page},
    {"/status", "application/json", export_json},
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

static enum MHD_Result serve(struct MHD_Connection *connection, struct status_board *board,
                             const struct route *route)
{
    struct status_report report;
    status_read(board, &report);
    bool fails = route->writer == write_health && !is_healthy(&report);
    char *body = status_format(route->writer, &report);
    enum MHD_Result result =
        reply(connection, fails ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK, route->type, body);
    free(body);
    return result;
}

static enum MHD_Result answer(void *board, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request)
{
    (void)version, (void)upload, (void)request;
    *upload_size = 0;
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, plain_text, "read-only\n");
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (strcmp(path, routes[i].path) == 0)
            return serve(connection, board, &routes[i]);
    return reply(connection, MHD_HTTP_NOT_FOUND, plain_text,
                 "not found; try /, /status, /metrics or /healthz\n");
}

/* Returns the socket, or -1 with errno. */
static int listen_at(const struct addrinfo *address)
{
    int on = 1;
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener, CONNECTIONS_MAX) == 0)
        return listener;
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

/* The socket is made here because libmicrohttpd does not say why it cannot make one. */
static bool open_listener(int *listener, struct error *error, const struct options_bind *place)
{
    char port[NI_MAXSERV];
    snprintf(port, sizeof port, "%u", place->port);
    struct addrinfo *addresses;
    int failure =
        getaddrinfo(place->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (failure)
        return error_set(error, "--api-bind: cannot resolve %s: %s", place->host,
                         gai_strerror(failure));
    *listener = listen_at(addresses);
    if (*listener < 0)
        error_format(error, "--api-bind: cannot listen on port %s of %s: %s", port, place->host,
                     strerror(errno));
    freeaddrinfo(addresses);
    return *listener >= 0;
}

static void log_url(int listener)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(listener, (struct sockaddr *)&address, &size) == 0 &&
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) == 0)
        log_info(strchr(host, ':') ? "status page at http://[%s]:%s/"
                                   : "status page at http://%s:%s/",
                 host, port);
}

/* A struct api is libmicrohttpd's daemon under another name. */
struct api *api_start(struct status_board *board, struct error *error,
                      const struct options_bind *place)
{
    int listener;
    if (!open_listener(&listener, error, place))
        return NULL;
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, board,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS_MAX, MHD_OPTION_END);
    if (daemon)
        log_url(listener);
    else
        error_format(error, "--api-bind: cannot start the server: %s", strerror(errno));
    return (struct api *)daemon;
}
