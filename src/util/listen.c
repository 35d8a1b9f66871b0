#include "src/util/listen.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Returns the socket, or -1 with errno. */
static int listen_at(const struct addrinfo *address)
{
    int on = 1;
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

static bool is_repeat(const struct addrinfo *first, const struct addrinfo *address)
{
    for (; first != address; first = first->ai_next)
        if (first->ai_addrlen == address->ai_addrlen &&
            memcmp(first->ai_addr, address->ai_addr, address->ai_addrlen) == 0)
            return true;
    return false;
}

size_t listen_open(int sockets[LISTEN_ADDRESSES_MAX], struct error *error, const char *option,
                   const char *host, unsigned port)
{
    char service[NI_MAXSERV];
    snprintf(service, sizeof service, "%u", port);
    /* With no name, getaddrinfo gives both loopback addresses, whatever /etc/hosts says. */
    const char *name = strcasecmp(host, "localhost") == 0 ? NULL : host;
    struct addrinfo *first;
    int failure =
        getaddrinfo(name, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &first);
    if (failure) {
        error_format(error, "%s: cannot resolve %s: %s", option, host, gai_strerror(failure));
        return 0;
    }
    size_t count = 0;
    for (const struct addrinfo *at = first; at && count < LISTEN_ADDRESSES_MAX; at = at->ai_next) {
        if (is_repeat(first, at))
            continue;
        if ((sockets[count] = listen_at(at)) >= 0) {
            count++;
            continue;
        }
        bool is_absent = errno == EADDRNOTAVAIL || errno == EAFNOSUPPORT;
        error_format(error, "%s: cannot listen on port %u of %s: %s", option, port, host,
                     strerror(errno));
        if (is_absent)
            continue;
        while (count > 0)
            close(sockets[--count]);
        break;
    }
    freeaddrinfo(first);
    return count;
}

struct listen_address listen_address(int listener)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[64] = "", port[8] = "";
    if (getsockname(listener, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    struct listen_address shown;
    snprintf(shown.text, sizeof shown.text, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
    return shown;
}
