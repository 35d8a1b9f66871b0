#include "rpc/reply.h"

#include "rpc/hex_json.h"

#include <string.h>

static const char *remedy(const char *method, int code)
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
        return is_template ? no_payee : "; check that the URL is a full node's";
    case RPC_CODE_NO_MINER_ADDRESS:
        return is_template ? no_payee : "";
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

static bool check_status(struct rpc_failure *failure, long status, const char *body, size_t size)
{
    if (status == 401)
        return rpc_fail(failure, RPC_DENIED, 401,
                        "the node refused the credentials (HTTP 401); check --user and --pass, "
                        "or --cookie");
    if (status == 403)
        return rpc_fail(failure, RPC_DENIED, 403,
                        "the node forbids this client (HTTP 403); check its rpcallowip and "
                        "rpcwhitelist");
    if (status / 100 == 3)
        return rpc_fail(failure, RPC_NO_ANSWER, (int)status,
                        "the server redirects (HTTP %ld), and credentials follow no redirect; give "
                        "the node's own URL",
                        status);
    if (size == 0)
        return rpc_fail(
            failure, RPC_NO_ANSWER, (int)status,
            "the node sent an empty reply (HTTP %ld); check the URL and the credentials", status);
    if (has_too_many_values(body, size))
        return rpc_fail(failure, RPC_NO_ANSWER, (int)status, "the reply has over %d JSON values",
                        RPC_VALUES_MAX);
    return true;
}

static bool check_syntax(struct rpc_failure *failure, const struct rpc_secrets *secrets,
                         const json_t *reply, const json_error_t *syntax, long status,
                         const char *body)
{
    if (reply)
        return true;
    if (json_error_code(syntax) == json_error_stack_overflow)
        return rpc_fail(failure, RPC_NO_ANSWER, (int)status, "the reply is nested too deeply");
    bool is_busy = status == 500 || status == 503;
    return rpc_fail(failure, RPC_NO_ANSWER, (int)status,
                    "the reply is not JSON (HTTP %ld): \"%s\"; %s", status,
                    rpc_secrets_quote(secrets, body).text,
                    is_busy ? "if the node is busy, raise its rpcworkqueue"
                            : "check that the URL is the node's RPC port");
}

/* An error reply has a null result too, so the error is tested first. */
static bool check_envelope(struct rpc_failure *failure, const struct rpc_secrets *secrets,
                           const json_t *reply, const char *method, long status)
{
    const json_t *error = json_object_get(reply, "error");
    const json_t *number = json_object_get(error, "code");
    if (json_is_integer(number)) {
        int code = (int)json_integer_value(number);
        const char *message = json_string_value(json_object_get(error, "message"));
        message = message ? message : "";
        return rpc_fail(failure, RPC_REFUSED, code, "%s: the node says \"%s\" (error %d)%s", method,
                        rpc_secrets_quote(secrets, message).text, code, remedy(method, code));
    }
    if (status != 200 || (error && !json_is_null(error)) || !json_object_get(reply, "result"))
        return rpc_fail(failure, RPC_NO_ANSWER, (int)status,
                        "the reply is not JSON-RPC (HTTP %ld); check that the URL is the node's "
                        "RPC port",
                        status);
    return true;
}

json_t *rpc_reply_read(struct rpc_failure *failure, const struct rpc_secrets *secrets,
                       const char *method, long status, const char *body, size_t size)
{
    if (!check_status(failure, status, body, size))
        return NULL;
    json_error_t syntax;
    json_t *reply = rpc_json_load(&syntax, body, size);
    json_t *result = NULL;
    if (check_syntax(failure, secrets, reply, &syntax, status, body) &&
        check_envelope(failure, secrets, reply, method, status))
        result = json_incref(json_object_get(reply, "result"));
    json_decref(reply);
    return result;
}

bool rpc_refused_with(const struct rpc_failure *failure, enum rpc_code code)
{
    return failure->fault == RPC_REFUSED && failure->code == code;
}

bool rpc_was_answered(const struct rpc_failure *failure)
{
    return failure->fault == RPC_REFUSED || failure->fault == RPC_MALFORMED;
}
