#include "src/stratum/dial.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/bufferevent_ssl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <unistd.h>

enum {
    CONNECT_LIMIT = 5, /* seconds for each address */
};

/* Returns the socket, or -1. */
static int connect_to(struct error *error, const char *host, unsigned port)
{
    char service[NI_MAXSERV];
    snprintf(service, sizeof service, "%u", port);
    struct addrinfo *addresses;
    int failure =
        getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (failure) {
        error_format(error, "cannot resolve %s: %s", host, gai_strerror(failure));
        return -1;
    }
    int peer = -1;
    for (const struct addrinfo *each = addresses; each && peer < 0; each = each->ai_next) {
        peer = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        struct timeval limit = {.tv_sec = CONNECT_LIMIT};
        if (peer >= 0 && setsockopt(peer, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
            setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
            connect(peer, each->ai_addr, each->ai_addrlen) == 0 &&
            evutil_make_socket_nonblocking(peer) == 0)
            break;
        error_format(error, "cannot connect: %s",
                     strerror(errno == EINPROGRESS ? ETIMEDOUT : errno));
        if (peer >= 0)
            close(peer);
        peer = -1;
    }
    freeaddrinfo(addresses);
    return peer;
}

static SSL *new_tls(struct error *error, const char *host, const char *ca_file)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    bool has_trust = context && (ca_file[0] ? SSL_CTX_load_verify_file(context, ca_file)
                                            : SSL_CTX_set_default_verify_paths(context));
    SSL *tls = has_trust ? SSL_new(context) : NULL;
    SSL_CTX_free(context);
    struct in6_addr number;
    bool is_name = !inet_pton(AF_INET, host, &number) && !inet_pton(AF_INET6, host, &number);
    if (tls && SSL_set_min_proto_version(tls, TLS1_2_VERSION) && SSL_set1_host(tls, host) &&
        (!is_name || SSL_set_tlsext_host_name(tls, host))) {
        SSL_set_verify(tls, SSL_VERIFY_PEER, NULL);
        return tls;
    }
    SSL_free(tls);
    ERR_clear_error();
    if (!has_trust && ca_file[0])
        error_format(error, "cannot read any certificate from %s", ca_file);
    else
        error_format(error, "cannot set up TLS");
    return NULL;
}

struct bufferevent *dial_open(struct error *error, struct event_base *base,
                              const struct rpc_endpoint *endpoint, unsigned port)
{
    char host[RPC_HOST_SIZE];
    snprintf(host, sizeof host, "%s", endpoint->host + (endpoint->host[0] == '['));
    host[strcspn(host, "]")] = '\0';
    SSL *tls = NULL;
    if (endpoint->scheme == RPC_STRATUM_SSL && !(tls = new_tls(error, host, endpoint->ca_file)))
        return NULL;
    int peer = connect_to(error, host, port);
    if (peer < 0) {
        SSL_free(tls);
        return NULL;
    }
    struct bufferevent *stream =
        tls ? bufferevent_openssl_socket_new(base, peer, tls, BUFFEREVENT_SSL_CONNECTING,
                                             BEV_OPT_CLOSE_ON_FREE)
            : bufferevent_socket_new(base, peer, BEV_OPT_CLOSE_ON_FREE);
    if (!stream) {
        error_format(error, "out of memory");
        close(peer);
    }
    return stream;
}

void dial_explain(struct error *error, struct bufferevent *stream, short what)
{
    int cause = errno;
    const SSL *tls = bufferevent_openssl_get_ssl(stream);
    long verdict = tls ? SSL_get_verify_result(tls) : X509_V_OK;
    const char *reason = NULL;
    for (unsigned long code; tls && !reason && (code = bufferevent_get_openssl_error(stream));)
        reason = ERR_reason_error_string(code);
    if (verdict != X509_V_OK)
        error_format(error, "its certificate is refused: %s; --ca-file names one to trust",
                     X509_verify_cert_error_string(verdict));
    else if (reason)
        error_format(error, "TLS failed: %s", reason);
    else if (what & BEV_EVENT_EOF || !cause)
        error_format(error, "it closed the connection");
    else
        error_format(error, "the connection broke: %s", strerror(cause));
}
