/* jansson reads a string a character at a time, which takes most of the time from a template's
 * arrival to its job. So each long hex string is cut down to a stub that holds its offset, jansson
 * parses the rest, and the strings are put back. Only long hex strings look like a stub, and none
 * of those reaches jansson. */
#include "rpc/hex_json.h"

#include "block/bytes.h"

#include <stdlib.h>
#include <string.h>

enum {
    STUB_LENGTH = 2 * sizeof(uint32_t)
};

#define BLANKS " \t\r\n"

static const char digits[] = "0123456789abcdef";

static bool is_key(const char *closing_quote)
{
    return closing_quote[1 + strspn(closing_quote + 1, BLANKS)] == ':';
}

/* Shortens `copy` in place and returns its new size. It has no escapes, so quotes come in pairs. */
static size_t shorten(char *copy, size_t size)
{
    char *out = copy;
    char *uncopied = copy;
    for (char *open = strchr(copy, '"'), *close; open && (close = strchr(open + 1, '"'));
         open = strchr(close + 1, '"')) {
        char *string = open + 1;
        size_t length = (size_t)(close - string);
        if (length < STUB_LENGTH || strspn(string, digits) != length || is_key(close))
            continue;
        size_t kept = (size_t)(string - uncopied);
        memmove(out, uncopied, kept);
        uint8_t offset[sizeof(uint32_t)];
        block_store32(offset, (uint32_t)(string - copy));
        out = block_hex_encode(out + kept, offset, sizeof offset);
        *out++ = '"';
        uncopied = close + 1;
    }
    size_t rest = (size_t)(copy + size - uncopied);
    memmove(out, uncopied, rest);
    return (size_t)(out - copy) + rest;
}

/* NOLINTNEXTLINE(misc-no-recursion): jansson limits the depth */
static bool restore_strings(json_t *value, const char *text)
{
    if (json_is_string(value)) {
        const char *stub = json_string_value(value);
        uint8_t offset[sizeof(uint32_t)];
        if (strspn(stub, digits) != STUB_LENGTH || !block_hex_parse(offset, sizeof offset, stub))
            return true;
        const char *string = text + block_load32(offset);
        size_t length = (size_t)((const char *)rawmemchr(string, '"') - string);
        return json_string_setn_nocheck(value, string, length) == 0;
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!restore_strings(json_array_get(value, i), text))
            return false;
    for (void *item = json_object_iter(value); item; item = json_object_iter_next(value, item))
        if (!restore_strings(json_object_iter_value(item), text))
            return false;
    return true;
}

json_t *rpc_json_load(json_error_t *error, const char *text, size_t size)
{
    bool plain = size <= UINT32_MAX && !memchr(text, '\\', size) && !memchr(text, '\0', size);
    char *copy = plain ? strndup(text, size) : NULL;
    json_t *json = copy ? json_loadb(copy, shorten(copy, size), 0, NULL) : NULL;
    free(copy);
    if (json && restore_strings(json, text))
        return json;
    /* Only the text as it came gives an error's true place. */
    json_decref(json);
    return json_loadb(text, size, 0, error);
}
