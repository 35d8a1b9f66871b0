#include "rpc/endpoint.h"

#include "block/hash.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

bool rpc_host_is_loopback(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

bool rpc_endpoint_has_credentials(const struct rpc_endpoint *endpoint)
{
    return endpoint->password[0] || endpoint->cookie_path[0];
}

bool rpc_endpoint_is_pool(const struct rpc_endpoint *endpoint)
{
    return endpoint->scheme == RPC_STRATUM_TCP || endpoint->scheme == RPC_STRATUM_SSL;
}

static bool decode_secret(char out[RPC_SECRET_MAX], const char *text, size_t length)
{
    if (length == 0)
        return true;
    int size = 0;
    char *decoded = length < INT_MAX ? curl_easy_unescape(NULL, text, (int)length, &size) : NULL;
    bool fits = decoded && size < RPC_SECRET_MAX && strlen(decoded) == (size_t)size;
    if (fits)
        memcpy(out, decoded, (size_t)size + 1);
    curl_free(decoded);
    return fits;
}

/* libcurl is kept away from this part, so that a password needs no escapes for #, ? or @. */
static bool read_credentials(struct rpc_endpoint *endpoint, struct error *error, const char *text,
                             size_t length)
{
    if (memchr(text, '/', length))
        return error_set(error, "the URL has / before @; write / in a password as %%2F, and @ in a "
                                "path as %%40");
    const char *colon = memchr(text, ':', length);
    size_t user_length = colon ? (size_t)(colon - text) : length;
    if (!decode_secret(endpoint->user, text, user_length) ||
        (colon && !decode_secret(endpoint->password, colon + 1, length - user_length - 1)))
        return error_set(error, "the URL's user or password holds %%00 or is over %d bytes long",
                         RPC_SECRET_MAX - 1);
    return true;
}

static CURLUcode copy_part(char *out, size_t size, CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    CURLUcode code = curl_url_get(url, part, &text, flags);
    if (code == CURLUE_OK && (size_t)snprintf(out, size, "%s", text) >= size)
        code = CURLUE_MALFORMED_INPUT;
    curl_free(text);
    return code;
}

const char *rpc_endpoint_path(const struct rpc_endpoint *endpoint)
{
    const char *slashes = strstr(endpoint->request_url, "://");
    return slashes ? strchrnul(slashes + 3, '/') : "";
}

/* Three bytes tell endpoints apart, and are too few to tell a key by. */
static void make_url_to_show(struct rpc_endpoint *endpoint)
{
    const char *path = rpc_endpoint_path(endpoint);
    size_t origin = (size_t)(path - endpoint->request_url);
    uint8_t digest[32];
    block_sha256(digest, (const uint8_t *)path, strlen(path));
    snprintf(endpoint->url, RPC_URL_MAX, "%.*s", (int)origin + 1, endpoint->request_url);
    if (strlen(path) > 1)
        snprintf(endpoint->url + origin, RPC_URL_MAX - origin, "/...%02x%02x%02x", digest[0],
                 digest[1], digest[2]);
}

static bool read_location(struct rpc_endpoint *endpoint, struct error *error, const char *scheme,
                          const char *location)
{
    char text[RPC_URL_MAX];
    if ((size_t)snprintf(text, sizeof text, "%s%s", scheme, location) >= sizeof text)
        return error_set(error, "the URL is over %d bytes long", RPC_URL_MAX - 1);
    /* libcurl would read a bare port as an IPv4 address. */
    if (location[strspn(location, ":0123456789")] == '\0' || location[0] == '/')
        return error_set(error, "the URL has no host; write it like http://127.0.0.1:8332");

    char port[8];
    CURLU *url = curl_url();
    CURLUcode code = curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME);
    if (code == CURLUE_OK)
        code =
            copy_part(endpoint->request_url, sizeof endpoint->request_url, url, CURLUPART_URL, 0);
    if (code == CURLUE_OK)
        code = copy_part(endpoint->host, sizeof endpoint->host, url, CURLUPART_HOST, 0);
    if (code == CURLUE_OK)
        code = copy_part(port, sizeof port, url, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    curl_url_cleanup(url);
    if (code == CURLUE_NO_PORT)
        return error_set(error, "a pool's URL needs a port, like stratum+tcp://HOST:3333");
    if (code != CURLUE_OK)
        return error_set(error, "the URL is malformed (%s); write it like http://127.0.0.1:8332",
                         curl_url_strerror(code));
    endpoint->port = (unsigned)strtoul(port, NULL, 10);
    if (rpc_endpoint_is_pool(endpoint))
        snprintf(endpoint->request_url, RPC_URL_MAX, "%s%s:%s", scheme, endpoint->host, port);
    make_url_to_show(endpoint);
    endpoint->is_loopback = rpc_host_is_loopback(endpoint->host);
    return true;
}

/* The first spelling of each scheme is the usual one, and stands at the scheme's own index. */
static const struct {
    const char *prefix;
    enum rpc_scheme scheme;
} schemes[] = {
    {"http://", RPC_HTTP},
    {"https://", RPC_HTTPS},
    {"stratum+tcp://", RPC_STRATUM_TCP},
    {"stratum+ssl://", RPC_STRATUM_SSL},
    {"stratum://", RPC_STRATUM_TCP},
    {"stratum+tls://", RPC_STRATUM_SSL},
    {"stratum+tcps://", RPC_STRATUM_SSL},
    {"ssl://", RPC_STRATUM_SSL},
};

/* Returns what follows the scheme, or NULL for an unknown one. */
static const char *read_scheme(struct rpc_endpoint *endpoint, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        size_t length = strlen(schemes[i].prefix);
        if (strncasecmp(text, schemes[i].prefix, length) == 0) {
            endpoint->scheme = schemes[i].scheme;
            return text + length;
        }
    }
    return strstr(text, "://") ? NULL : text;
}

bool rpc_endpoint_parse(struct rpc_endpoint *endpoint, struct error *error, const char *text)
{
    *endpoint = (struct rpc_endpoint){0};
    text = read_scheme(endpoint, text);
    if (!text)
        return error_set(error, "a node's URL begins with http:// or https://, and a pool's with "
                                "stratum+tcp:// or stratum+ssl://");
    const char *scheme = schemes[endpoint->scheme].prefix;
    const char *at = strrchr(text, '@');
    if (at && !read_credentials(endpoint, error, text, (size_t)(at - text)))
        return false;
    return read_location(endpoint, error, scheme, at ? at + 1 : text);
}

bool rpc_endpoint_of_listener(struct rpc_endpoint *endpoint, struct error *error, const char *host,
                              unsigned port)
{
    if (!host[0] || strcmp(host, "0.0.0.0") == 0)
        host = "127.0.0.1";
    else if (strcmp(host, "::") == 0)
        host = "::1";
    char url[RPC_URL_MAX];
    snprintf(url, sizeof url, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
    return rpc_endpoint_parse(endpoint, error, url);
}
