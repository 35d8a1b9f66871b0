#include "rpc/stratum/client.h"

#include "rpc/stratum/fields.h"
#include "rpc/stratum/server.h"

#include <math.h>
#include <string.h>

enum {
    NONCE_SIZE = 32,
    NONCE_PREFIX_MAX = 24, /* leaves four bytes to tell searches apart, and four to count */
};

static const char *method_of(const struct stratum_message *message)
{
    return json_string_value(json_object_get(message->root, "method"));
}

/* Servers write an error as [code, text, ...], as {code, message}, or as text alone. */
static void read_reply(struct stratum_message *message)
{
    const json_t *id = json_object_get(message->root, "id");
    const json_t *error = json_object_get(message->root, "error");
    message->kind = STRATUM_REPLY;
    message->id = json_integer_value(id) > 0 ? (uint64_t)json_integer_value(id) : 0;
    message->values = json_object_get(message->root, "result");
    bool has_error = error && !json_is_null(error) && !json_is_false(error);
    bool has_result =
        message->values && !json_is_null(message->values) && !json_is_false(message->values);
    if (has_result && !has_error)
        return;

    bool is_list = json_is_array(error);
    const json_t *code = is_list ? json_array_get(error, 0) : json_object_get(error, "code");
    const json_t *text = is_list ? json_array_get(error, 1) : json_object_get(error, "message");
    const char *reason = json_string_value(text ? text : error);
    message->text = reason ? reason : "no reason given";
    bool is_stale = json_integer_value(code) == STRATUM_STALE || strcasestr(message->text, "stale");
    bool is_duplicate = json_integer_value(code) == STRATUM_DUPLICATE;
    message->code = is_stale ? STRATUM_STALE : is_duplicate ? STRATUM_DUPLICATE : STRATUM_OTHER;
}

bool stratum_message_read(struct stratum_message *message, struct error *error, const char *line,
                          size_t size)
{
    static const char *const methods[STRATUM_OTHER_CALL] = {
        [STRATUM_NOTIFY] = "mining.notify",
        [STRATUM_SET_TARGET] = "mining.set_target",
        [STRATUM_SET_DIFFICULTY] = "mining.set_difficulty",
        [STRATUM_SET_EXTRANONCE] = "mining.set_extranonce",
        [STRATUM_RECONNECT] = "client.reconnect",
        [STRATUM_SHOW_MESSAGE] = "client.show_message",
    };
    *message = (struct stratum_message){.root = stratum_line_read(error, line, size), .text = ""};
    if (!message->root)
        return false;
    const char *method = method_of(message);
    if (!method) {
        read_reply(message);
        return true;
    }
    message->kind = STRATUM_NOTIFY;
    while (message->kind < STRATUM_OTHER_CALL && strcmp(method, methods[message->kind]) != 0)
        message->kind++;
    const json_t *params = message->values = json_object_get(message->root, "params");
    const char *first = stratum_text_at(params, 0);
    message->text = first ? first : "";

    if (message->kind == STRATUM_SET_TARGET)
        return stratum_target_read(&message->target, error, first);
    if (message->kind == STRATUM_SET_DIFFICULTY) {
        message->difficulty = stratum_number_at(params, 0);
        return message->difficulty > 0 || error_set(error, "the difficulty must be above 0");
    }
    if (message->kind == STRATUM_RECONNECT) {
        double port = stratum_number_at(params, 1);
        message->port = port >= 1 && port <= UINT16_MAX ? (unsigned)port : 0;
        message->wait = fmax(stratum_number_at(params, 2), 0);
    }
    return true;
}

/* The prefix is at `index`, and in v1 the size of the miner's part follows it. */
static bool read_prefix(struct stratum_subscription *subscription, struct error *error,
                        const json_t *values, size_t index)
{
    size_t size = json_string_length(json_array_get(values, index)) / 2;
    if (subscription->dialect == STRATUM_ZIP301) {
        if (size > NONCE_PREFIX_MAX)
            return error_set(error, "the nonce prefix is over %d bytes", NONCE_PREFIX_MAX);
        subscription->suffix_size = NONCE_SIZE - size;
    } else {
        double suffix = stratum_number_at(values, index + 1);
        suffix = isnan(suffix) ? (double)subscription->suffix_size : suffix;
        if (suffix < 1 || (double)size + suffix > BLOCK_EXTRANONCE_MAX)
            return error_set(error, "the extranonce must leave a byte to the miner, and fit in %d",
                             BLOCK_EXTRANONCE_MAX);
        subscription->suffix_size = (size_t)suffix;
    }
    subscription->prefix_size = size;
    return stratum_bytes_read(subscription->prefix, size, error, "nonce prefix",
                              stratum_text_at(values, index));
}

bool stratum_subscription_read(struct stratum_subscription *subscription, struct error *error,
                               const json_t *result)
{
    *subscription = (struct stratum_subscription){
        .dialect = isnan(stratum_number_at(result, 2)) ? STRATUM_ZIP301 : STRATUM_V1};
    return read_prefix(subscription, error, result, 1);
}

bool stratum_subscription_change(struct stratum_subscription *subscription, struct error *error,
                                 const json_t *params)
{
    return read_prefix(subscription, error, params, 0);
}

/* The port is a string, as real miners send it. */
char *stratum_subscribe_write(const struct block_algorithm *algorithm, const char *agent,
                              const char *host, unsigned port)
{
    bool is_v1 = algorithm && stratum_dialect_of(algorithm) == STRATUM_V1;
    return stratum_call_write(STRATUM_ID_SUBSCRIBE, "mining.subscribe",
                              is_v1
                                  ? json_pack("[s]", agent)
                                  : json_pack("[s n s o]", agent, host, json_sprintf("%u", port)));
}

char *stratum_authorize_write(const char *worker, const char *password)
{
    return stratum_call_write(STRATUM_ID_AUTHORIZE, "mining.authorize",
                              json_pack("[s s]", worker, password));
}

char *stratum_extranonce_subscribe_write(void)
{
    return stratum_call_write(STRATUM_ID_EXTRANONCE, "mining.extranonce.subscribe", json_array());
}

char *stratum_answer_write(const struct stratum_message *message, const char *agent)
{
    json_t *id = json_object_get(message->root, "id");
    if (!id || json_is_null(id))
        return strdup("");
    const char *method = method_of(message);
    bool is_ping = strcmp(method, "mining.ping") == 0;
    if (!is_ping && strcmp(method, "client.get_version") != 0)
        return stratum_reply_write(id, STRATUM_OTHER, "unknown method");
    return stratum_line_write(
        json_pack("{sO ss sn}", "id", id, "result", is_ping ? "pong" : agent, "error"));
}
