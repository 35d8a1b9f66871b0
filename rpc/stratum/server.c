#include "rpc/stratum/server.h"

#include "rpc/stratum/fields.h"

#include <math.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static const char *text_or_empty(const json_t *params, size_t index)
{
    const char *text = stratum_text_at(params, index);
    return text ? text : "";
}

static bool check_difficulty(struct error *error, double difficulty)
{
    return (isnormal(difficulty) && difficulty > 0) ||
           error_set(error, "a difficulty must be a number above 0");
}

/* Some firmware sends a worker's name in Latin-1. */
static json_t *read_line(struct error *error, const char *line, size_t size)
{
    json_t *message = stratum_line_read(error, line, size);
    char *text = message ? NULL : malloc(2 * size + 1);
    if (!text)
        return message;
    size_t length = 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)line[i];
        if (byte >= 0x80)
            text[length++] = (char)(0xc0 | byte >> 6);
        text[length++] = (char)(byte >= 0x80 ? byte & 0xbf : byte);
    }
    message = length > size ? stratum_line_read(error, text, length) : NULL;
    free(text);
    return message;
}

bool stratum_request_read(struct stratum_request *request, struct error *error, const char *line,
                          size_t size, const struct block_algorithm *algorithm)
{
    json_t *message = read_line(error, line, size);
    const json_t *params = json_object_get(message, "params");
    const char *method = json_string_value(json_object_get(message, "method"));
    *request = (struct stratum_request){.message = message,
                                        .id = json_object_get(message, "id"),
                                        .agent = text_or_empty(params, 0),
                                        .worker = text_or_empty(params, 0),
                                        .password = text_or_empty(params, 1),
                                        .job = text_or_empty(params, 1),
                                        .params = params};
    if (!message)
        return false;
    if (!method) {
        request->kind = STRATUM_NO_REQUEST;
        return json_object_get(message, "result") || json_object_get(message, "error") ||
               error_set(error, "a request must name its method");
    }
    if (strcmp(method, "mining.submit") == 0) {
        request->kind = STRATUM_SUBMIT;
    } else if (strcmp(method, "mining.subscribe") == 0) {
        request->kind = STRATUM_SUBSCRIBE;
    } else if (strcmp(method, "mining.authorize") == 0) {
        request->kind = STRATUM_AUTHORIZE;
    } else if (strcmp(method, "mining.extranonce.subscribe") == 0) {
        request->kind = STRATUM_EXTRANONCE_SUBSCRIBE;
    } else if (strcmp(method, "mining.suggest_difficulty") == 0) {
        request->kind = STRATUM_SUGGEST;
        request->difficulty = stratum_number_at(params, 0);
        return check_difficulty(error, request->difficulty);
    } else if (strcmp(method, "mining.suggest_target") == 0) {
        struct block_target target;
        if (!stratum_target_read(&target, error, stratum_text_at(params, 0)))
            return false;
        request->kind = STRATUM_SUGGEST;
        request->difficulty = stratum_difficulty(algorithm, &target);
    } else {
        return error_set(error, "unknown method");
    }
    return true;
}

static bool ends_part(char character)
{
    return !character || character == ',' || character == ';';
}

static bool read_setting(double *value, struct error *error, const char *part, const char *name)
{
    part += strspn(part, " ");
    if (strncmp(part, name, strlen(name)) != 0)
        return true;
    char *end;
    *value = strtod(part + strlen(name), &end);
    return check_difficulty(error, ends_part(end[strspn(end, " ")]) ? *value : 0);
}

bool stratum_password_read(struct stratum_password *password, struct error *error, const char *text,
                           const char *secret)
{
    *password = (struct stratum_password){.has_secret = !secret};
    size_t size = secret ? strlen(secret) : 0;
    for (const char *part = text;; part += 1 + strspn(part + 1, " ")) {
        if (!password->has_secret && strnlen(part, size) == size && ends_part(part[size]) &&
            sodium_memcmp(part, secret, size) == 0) {
            password->has_secret = true;
            part += size;
        } else if (!read_setting(&password->fixed, error, part, "d=") ||
                   !read_setting(&password->least, error, part, "md=")) {
            return false;
        }
        part += strcspn(part, ",;");
        if (!*part)
            return true;
    }
}

/* Some firmware discards a reply that lacks any of the three members. */
static char *write_reply(json_t *id, json_t *result, json_t *error)
{
    return stratum_line_write(json_pack("{sO? so so}", "id", id, "result", result, "error", error));
}

char *stratum_reply_write(json_t *id, enum stratum_code code, const char *why)
{
    return code == STRATUM_OK ? write_reply(id, json_true(), json_null())
                              : write_reply(id, json_null(), json_pack("[i s n]", code, why));
}

char *stratum_subscription_write(json_t *id, const struct stratum_subscription *subscription)
{
    json_t *prefix = stratum_bytes_write(subscription->prefix, subscription->prefix_size);
    json_t *result =
        subscription->dialect == STRATUM_ZIP301
            ? json_pack("[n O]", prefix)
            : json_pack("[[[s O] [s O]] O i]", "mining.set_difficulty", prefix, "mining.notify",
                        prefix, prefix, (int)subscription->suffix_size);
    json_decref(prefix);
    return write_reply(id, result, json_null());
}

char *stratum_difficulty_write(const struct block_algorithm *algorithm, double difficulty)
{
    if (stratum_dialect_of(algorithm) == STRATUM_V1)
        return stratum_call_write(0, "mining.set_difficulty", json_pack("[f]", difficulty));
    struct block_target target = stratum_target(algorithm, difficulty);
    return stratum_call_write(0, "mining.set_target",
                              json_pack("[s]", block_display(target.bytes).text));
}
