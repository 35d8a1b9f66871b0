#include "rpc/stratum/fields.h"

#include <byteswap.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *stratum_line_read(struct error *error, const char *line, size_t size)
{
    json_t *message = json_loadb(line, size, 0, NULL);
    if (json_is_object(message))
        return message;
    json_decref(message);
    error_format(error, "a line is not a JSON object, as Stratum's are");
    return NULL;
}

char *stratum_line_write(json_t *message)
{
    char *text = json_dumps(message, JSON_COMPACT);
    json_decref(message);
    char *line = NULL;
    if (text && asprintf(&line, "%s\n", text) < 0)
        line = NULL;
    free(text);
    return line;
}

char *stratum_call_write(uint64_t id, const char *method, json_t *params)
{
    return stratum_line_write(json_pack("{so ss so}", "id",
                                        id ? json_integer((json_int_t)id) : json_null(), "method",
                                        method, "params", params));
}

const char *stratum_text_at(const json_t *array, size_t index)
{
    return json_string_value(json_array_get(array, index));
}

double stratum_number_at(const json_t *array, size_t index)
{
    const json_t *value = json_array_get(array, index);
    if (json_is_number(value))
        return json_number_value(value);
    const char *text = json_string_value(value);
    if (!text)
        return NAN;
    char *end;
    double number = strtod(text, &end);
    return isfinite(number) && end != text && !*end ? number : NAN;
}

bool stratum_bytes_read(uint8_t *bytes, size_t size, struct error *error, const char *name,
                        const char *hex)
{
    return block_hex_parse(bytes, size, hex) ||
           error_set(error, "the %s must be %zu hex digits", name, 2 * size);
}

json_t *stratum_bytes_write(const uint8_t *bytes, size_t size)
{
    char *hex = malloc(2 * size + 1);
    if (hex)
        block_hex_encode(hex, bytes, size);
    json_t *string = json_string_nocheck(hex);
    free(hex);
    return string;
}

static uint32_t in_order(enum stratum_dialect dialect, uint32_t word)
{
    return dialect == STRATUM_V1 ? bswap_32(word) : word;
}

bool stratum_word_read(uint32_t *word, struct error *error, enum stratum_dialect dialect,
                       const char *name, const char *hex)
{
    uint8_t bytes[4];
    if (!stratum_bytes_read(bytes, sizeof bytes, error, name, hex))
        return false;
    *word = in_order(dialect, block_load32(bytes));
    return true;
}

json_t *stratum_word_write(enum stratum_dialect dialect, uint32_t word)
{
    uint8_t bytes[4];
    block_store32(bytes, in_order(dialect, word));
    return stratum_bytes_write(bytes, sizeof bytes);
}

bool stratum_target_read(struct block_target *target, struct error *error, const char *hex)
{
    struct block_display padded = block_display((uint8_t[32]){0});
    size_t size = hex ? strlen(hex) : 0;
    if (size > 0 && size < sizeof padded.text && strspn(hex, "0") < size) {
        memcpy(padded.text + sizeof padded.text - 1 - size, hex, size);
        if (block_display_parse(target->bytes, padded.text))
            return true;
    }
    return error_set(error, "the target must be 64 hex digits, and above zero");
}
