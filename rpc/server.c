#include "rpc/server.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

struct rpc_server *rpc_server_of(const struct rpc_endpoint *endpoint)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct rpc_server *servers;
    pthread_mutex_lock(&lock);
    struct rpc_server *server = servers;
    while (server && strcmp(server->url, endpoint->url) != 0)
        server = server->next;
    if (!server && (server = calloc(1, sizeof *server))) {
        pthread_mutex_init(&server->lock, NULL);
        memcpy(server->url, endpoint->url, sizeof server->url);
        struct in_addr number;
        if (!endpoint->is_loopback && endpoint->host[0] != '[' &&
            inet_pton(AF_INET, endpoint->host, &number) != 1)
            memcpy(server->host, endpoint->host, sizeof server->host);
        server->next = servers;
        servers = server;
    }
    pthread_mutex_unlock(&lock);
    return server;
}

/* Leaves out what does not fit, and a link-local address, which is of no use without its zone. */
static void append(char *list, size_t size, const char *address)
{
    size_t length = strlen(list);
    if (strncmp(address, "fe80:", 5) != 0 && length + strlen(address) + sizeof "[]," <= size)
        snprintf(list + length, size - length, strchr(address, ':') ? "[%s]," : "%s,", address);
}

static void *look_up(void *argument)
{
    struct rpc_server *server = argument;
    char list[sizeof server->looked_up] = "";
    struct addrinfo *found;
    if (getaddrinfo(server->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) ==
        0) {
        char address[NI_MAXHOST];
        for (const struct addrinfo *each = found; each; each = each->ai_next)
            if (getnameinfo(each->ai_addr, each->ai_addrlen, address, sizeof address, NULL, 0,
                            NI_NUMERICHOST) == 0)
                append(list, sizeof list, address);
        freeaddrinfo(found);
    }
    pthread_mutex_lock(&server->lock);
    if (list[0])
        memcpy(server->looked_up, list, sizeof list);
    server->is_looking_up = false;
    pthread_mutex_unlock(&server->lock);
    return NULL;
}

static bool has_moved(const struct rpc_server *server)
{
    for (const char *each = server->looked_up; *each; each = strchr(each, ',') + 1)
        if (strncmp(each, server->answered, strlen(server->answered)) == 0)
            return false;
    return server->looked_up[0];
}

bool rpc_server_addresses(struct rpc_server *server, char list[RPC_ADDRESSES_SIZE])
{
    pthread_mutex_lock(&server->lock);
    bool is_known = server->answered[0];
    const char *const parts[] = {server->answered, server->looked_up};
    char *end = stpcpy(stpcpy(list, parts[server->prefers_lookup]), parts[!server->prefers_lookup]);
    if (is_known)
        end[-1] = '\0';
    pthread_mutex_unlock(&server->lock);
    return is_known;
}

void rpc_server_answered(struct rpc_server *server, const char *address)
{
    if (!server->host[0] || !address[0])
        return;
    pthread_mutex_lock(&server->lock);
    server->answered[0] = '\0';
    append(server->answered, sizeof server->answered, address);
    server->prefers_lookup = false;
    pthread_mutex_unlock(&server->lock);
}

bool rpc_server_failed(struct rpc_server *server)
{
    pthread_mutex_lock(&server->lock);
    pthread_t thread;
    if (server->answered[0] && !server->is_looking_up &&
        pthread_create(&thread, NULL, look_up, server) == 0) {
        pthread_detach(thread);
        server->is_looking_up = true;
    }
    /* Some other machine may listen at either address, so they take turns until a node answers. */
    bool is_moved = has_moved(server);
    server->prefers_lookup = is_moved && !server->prefers_lookup;
    pthread_mutex_unlock(&server->lock);
    return is_moved;
}
