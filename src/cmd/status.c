/* `adit status`: the view of a running adit, from its status server. */
#include "src/cmd/cmd.h"
#include "src/status/terminal.h"
#include "src/status/view.h"
#include "src/util/clock.h"
#include "src/util/keys.h"
#include "src/util/log.h"
#include "src/util/print.h"
#include "src/util/shutdown.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    REPLY_MAX = 4 << 20,
    TIMEOUT = 5, /* seconds */
    FILE_COLUMNS = 200,
};

static const double REFRESH = 1;
static const double TICK = 0.1;

struct reply {
    size_t size;
    char bytes[REPLY_MAX];
};

static size_t receive(const char *bytes, size_t size, size_t count, void *argument)
{
    struct reply *reply = argument;
    if (size * count > REPLY_MAX - reply->size)
        return 0;
    memcpy(reply->bytes + reply->size, bytes, size * count);
    reply->size += size * count;
    return size * count;
}

/* The URL may be the page's or that of /status itself. */
static void set_url(CURL *curl, const char *given)
{
    static const char path[] = "/status";
    char url[RPC_URL_MAX + sizeof path];
    size_t length = strlen(given);
    length -= given[length - 1] == '/';
    if (length > strlen(path) && memcmp(given + length - strlen(path), path, strlen(path)) == 0)
        length -= strlen(path);
    snprintf(url, sizeof url, "%.*s%s", (int)length, given, path);
    curl_easy_setopt(curl, CURLOPT_URL, url);
}

/* Returns the object of /status, for the caller to release, or NULL. */
static json_t *fetch(struct error *error, const struct rpc_endpoint *server)
{
    static struct reply reply;
    char cause[CURL_ERROR_SIZE] = "";
    reply.size = 0;
    CURL *curl = curl_easy_init();
    set_url(curl, server->request_url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
    if (server->ca_file[0])
        curl_easy_setopt(curl, CURLOPT_CAINFO, server->ca_file);
    if (server->password[0]) {
        curl_easy_setopt(curl, CURLOPT_USERNAME, server->user);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, server->password);
    }
    CURLcode code = curl_easy_perform(curl);
    curl_easy_cleanup(curl);

    json_t *status = code == CURLE_OK ? json_loadb(reply.bytes, reply.size, 0, NULL) : NULL;
    if (json_is_string(json_object_get(status, "state")) && json_object_get(status, "devices"))
        return status;
    json_decref(status);
    if (code == CURLE_OK)
        error_format(error, "%s is not adit's status server", server->url);
    else
        error_format(error, "no status from %s: %s; is adit running with --api-bind there?",
                     server->url, cause[0] ? cause : curl_easy_strerror(code));
    return NULL;
}

static enum exit_code print_once(json_t *status, bool as_json)
{
    if (as_json) {
        print_json(status);
        return EXIT_DONE;
    }
    char *text = view_format(status, (struct view_window){FILE_COLUMNS, .rows = INT_MAX});
    json_decref(status);
    if (!text) {
        log_error("out of memory");
        return EXIT_SYSTEM;
    }
    fputs(text + 1, stdout);
    free(text);
    return EXIT_DONE;
}

/* It outlasts a restart of the service. */
static enum exit_code follow(const struct rpc_endpoint *server, json_t *status)
{
    struct error error;
    struct shutdown *shutdown = shutdown_open(&error, 0, EXIT_DONE);
    enum exit_code code = shutdown ? EXIT_DONE : EXIT_SYSTEM;
    if (!shutdown)
        log_error("%s", error.text);
    for (double due = clock_now() + REFRESH; shutdown;) {
        terminal_show(status, keys_claim() ? "q quit" : NULL);
        bool has_ended = false;
        while (!has_ended && clock_now() < due)
            has_ended = shutdown_wait(shutdown, &code, TICK) || keys_read() == 'q';
        if (has_ended)
            break;
        json_decref(status);
        if (!(status = fetch(&error, server)))
            status = json_pack("{ss so}", "state", "no answer", "reason", print_text(error.text));
        due = clock_now() + REFRESH;
    }
    json_decref(status);
    terminal_close();
    return code;
}

enum exit_code cmd_status(const struct options *options)
{
    struct error error;
    json_t *status = fetch(&error, &options->status_server);
    if (!status) {
        log_error("%s", error.text);
        return EXIT_NODE;
    }
    if (log_is_live() && isatty(STDOUT_FILENO))
        return follow(&options->status_server, status);
    return print_once(status, options->json);
}
