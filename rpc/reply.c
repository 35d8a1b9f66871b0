#include "rpc/reply.h"

#include "rpc/hex_json.h"

#include <string.h>

static const char *remedy(const char *method, int code, const char *message)
{
    const char *no_payee = "; give the node an address to pay (mineraddress or miner_address)";
    bool is_template = strcmp(method, "getblocktemplate") == 0;
    switch (code) {
    case RPC_CODE_BAD_PARAMETER:
        return is_template ? "; check --chain, and the rules in the chain's definition" : "";
    case RPC_CODE_NO_PEERS:
        return "; the node needs a peer: check its network, or connect a second node";
    case RPC_CODE_SYNCING:
        return "; wait until it has synced, or on a private chain raise its maxtipage";
    case RPC_CODE_WARMING_UP:
        return "; wait until it has started";
    case RPC_CODE_NO_METHOD:
        return is_template ? "; a gateway may not pass it on, and a node that builds the coinbase "
                             "offers it only with an address to pay (mineraddress or miner_address)"
                           : "; check that the URL is a full node's";
    case RPC_CODE_NO_MINER_ADDRESS: /* Zebra gives it for passing conditions too */
        return is_template && strstr(message, "miner parameters") ? no_payee : "";
    default:
        return "";
    }
}

static bool has_too_many_values(const char *body, size_t size)
{
    if (size <= RPC_VALUES_MAX)
        return false;
    size_t count = 0;
    for (const char *at = body; (at = strpbrk(at, ",[{")); at++)
        if (++count > RPC_VALUES_MAX)
            return true;
    return false;
}

const char *rpc_reply_login_remedy(const struct rpc_endpoint *endpoint)
{
    if (endpoint->cookie_path[0])
        return "check that the cookie is this node's, by --cookie or --datadir";
    if (endpoint->password[0])
        return "check --user and --pass against the node's rpcuser and rpcpassword, or rpcauth";
    if (strlen(rpc_endpoint_path(endpoint)) > 1)
        return "check the key in the URL, or give --user and --pass";
    return "adit sent none: give --cookie, --datadir, or --user and --pass";
}

#define NOT_RPC "check that the URL is the node's RPC port"

/* What a status means when it comes without a node's answer. */
static const struct meaning {
    long least, most;
    const char *cause, *remedy; /* NULL for a remedy that depends on the request */
} meanings[] = {
    {300, 399, "the server redirects",
     "credentials follow no redirect, so give the node's own URL"},
    {400, 400, "the server cannot read the request",
     "check whether the URL needs https://, and that it is the node's RPC port"},
    {401, 401, "the node refused the credentials", NULL},
    {402, 402, "the gateway demands payment", "check the quota and the plan of your key"},
    {403, 403, "the call is forbidden", NULL},
    {404, 404, "the server has nothing at this path", "check the URL's port, path and any key"},
    {405, 405, "the server does not take POST here", "check the URL's port and path"},
    {407, 407, "a proxy demands a login", "adit uses no proxy, so give the node's own URL"},
    {408, 408, "the server gave up waiting for the request", "check the link to it"},
    {410, 410, "the server has withdrawn this address", "ask its operator for the new one"},
    {413, 413, "the request is too large for the server",
     "a block needs twice its size, so raise the limit of any proxy (client_max_body_size in "
     "nginx)"},
    {414, 414, "the URL is too long for the server", "check the URL"},
    {421, 421, "the server does not serve this host name", "check the URL's host"},
    {426, 426, "the server demands another protocol", "check whether the URL needs https://"},
    {429, 429, "too many calls: the server has a rate limit",
     "adit slows down, but a higher limit or a node of your own is better"},
    {431, 431, "the login is too long for the server", "check --user and --pass"},
    {451, 451, "the server is closed to this country", "use another node"},
    {400, 499, "the server refuses the request", NOT_RPC},
    {500, 500, "the server failed", "see its log"},
    {501, 501, "the server does not take POST", NOT_RPC},
    {502, 502, "a proxy cannot reach the node behind it",
     "check that the node runs, and the proxy's log"},
    {503, 503, "the server is busy, starting or stopping", "if that lasts, see its log"},
    {504, 504, "a proxy gave up waiting for the node behind it",
     "check the node's load, and raise the proxy's timeout"},
    {511, 511, "the network demands a login", "sign in to it with a browser"},
    {520, 530, "a gateway cannot reach the node behind it", "check that the node runs"},
    {500, 599, "the server failed", "see its log"},
    {0, LONG_MAX, "the reply is not JSON-RPC", NOT_RPC},
};

static const char *forbidden_remedy(const struct rpc_request *request)
{
    if (request->was_admitted)
        return "add this method to the login's rpcwhitelist, or to what the gateway allows; if all "
               "calls fail, check rpcallowip";
    if (strlen(rpc_endpoint_path(request->endpoint)) > 1)
        return "check the key in the URL, and that the gateway allows this method";
    return "check that the node's rpcallowip has this machine, and any rpcwhitelist this method";
}

/* A web page says what it is in its title. */
static const char *gist(const char *body, char title[256])
{
    const char *start = strcasestr(body, "<title>");
    if (!start)
        return body + strspn(body, " \t\r\n");
    start += strlen("<title>");
    size_t length = strcspn(start, "<");
    snprintf(title, 256, "%.*s", length < 256 ? (int)length : 0, start); /* cuts no secret in two */
    return title;
}

static bool refuse_status(struct rpc_failure *failure, const struct rpc_request *request,
                          long status, const char *words)
{
    const struct meaning *row = meanings;
    while (status < row->least || status > row->most)
        row++;
    struct meaning meaning = *row;
    if (strstr(words, "Work queue depth exceeded"))
        meaning = (struct meaning){0, 0, "the node is busy", "raise its rpcworkqueue"};
    else if (status == 200 && !words[0])
        meaning = (struct meaning){0, 0, "the node sent an empty reply",
                                   "check the URL and the credentials"};
    if (!meaning.remedy)
        meaning.remedy =
            status == 401 ? rpc_reply_login_remedy(request->endpoint) : forbidden_remedy(request);
    char title[256];
    struct rpc_quote quote = rpc_secrets_quote(request->secrets, gist(words, title));
    return rpc_fail(failure, status == 401 || status == 403 ? RPC_DENIED : RPC_NO_ANSWER,
                    (int)status, "%s: %s (HTTP %ld%s%s%s); %s", request->method, meaning.cause,
                    status, quote.text[0] ? ", \"" : "", quote.text, quote.text[0] ? "\"" : "",
                    meaning.remedy);
}

/* Nodes send their errors with these. With any other, an error is a gateway's own, and says nothing
 * of a block; but one may say that it lacks a method. */
static bool is_from_node(long status, int code)
{
    return status == 200 || status == 400 || status == 404 || status == 500 ||
           (code == RPC_CODE_NO_METHOD && (status == 405 || status == 501));
}

/* An error reply has a null result too, so the error is tested first. */
static bool check_envelope(struct rpc_failure *failure, const struct rpc_request *request,
                           const json_t *reply, long status, const char *body)
{
    const json_t *error = json_object_get(reply, "error");
    const json_t *number = json_object_get(error, "code");
    const char *message = json_string_value(json_object_get(error, "message"));
    int code = (int)json_integer_value(number);
    if (json_is_integer(number) && is_from_node(status, code))
        return rpc_fail(failure, RPC_REFUSED, code, "%s: the node says \"%s\" (error %d)%s",
                        request->method,
                        rpc_secrets_quote(request->secrets, message ? message : "").text, code,
                        remedy(request->method, code, message ? message : ""));
    if (status != 200 || (error && !json_is_null(error)) || !json_object_get(reply, "result"))
        return refuse_status(failure, request, status, message ? message : body);
    return true;
}

json_t *rpc_reply_read(struct rpc_failure *failure, const struct rpc_request *request, long status,
                       const char *body, size_t size)
{
    if (has_too_many_values(body, size)) {
        (void)rpc_fail(failure, RPC_NO_ANSWER, (int)status, "%s: the reply has over %d JSON values",
                       request->method, RPC_VALUES_MAX);
        return NULL;
    }
    json_error_t syntax;
    json_t *reply = rpc_json_load(&syntax, body, size);
    json_t *result = NULL;
    if (!reply && json_error_code(&syntax) == json_error_stack_overflow)
        (void)rpc_fail(failure, RPC_NO_ANSWER, (int)status, "%s: the reply is nested too deeply",
                       request->method);
    else if (request->is_batch && status == 200 && json_is_array(reply))
        result = json_incref(reply);
    else if (check_envelope(failure, request, reply, status, body))
        result = json_incref(json_object_get(reply, "result"));
    json_decref(reply);
    return result;
}
