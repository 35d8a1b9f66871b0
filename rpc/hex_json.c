/* jansson reads a string a character at a time, which takes most of the time from a template's
 * arrival to its job. So each long hex string is cut down to a stub that holds its offset, jansson
 * parses the rest, and the strings are put back. Only long hex strings look like a stub, and none
 * of those reaches jansson. With many small transactions the cost is in the number of values
 * instead, so those that no miner reads are cut out. */
#include "rpc/hex_json.h"

#include "block/bytes.h"
#include "block/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    STUB_LENGTH = 2 * sizeof(uint32_t)
};

#define BLANKS " \t\r\n"

static const char digits[] = "0123456789abcdef";

/* What follows a key's colon, or NULL if the string that ends here is not a key. */
static char *value_after(char *closing_quote)
{
    char *next = closing_quote + 1;
    if (*next != ':')
        next += strspn(next, BLANKS);
    return *next == ':' ? next + 1 : NULL;
}

static bool is_unread(const char *key, size_t length)
{
    static const char unread[][8] = {"depends", "fee", "sigops", "weight"};
    for (size_t i = 0; length < sizeof unread[0] && i < COUNT_OF(unread); i++)
        if (unread[i][length] == '\0' && memcmp(key, unread[i], length) == 0)
            return true;
    return false;
}

/* The end of a member's whole number or list of them; NULL for any other value. */
static char *skip_numbers(char *value)
{
    value += strspn(value, " -0123456789");
    if (*value == '[') {
        value += 1 + strspn(value + 1, " ,0123456789");
        if (*value++ != ']')
            return NULL;
    }
    return *value == ',' || *value == '}' ? value : NULL;
}

/* Text that is being shortened in place. */
struct cutter {
    char *out;      /* the end of what is kept */
    char *uncopied; /* the start of what is not yet kept or cut */
};

static void cut(struct cutter *cutter, const char *start, char *end)
{
    size_t kept = (size_t)(start - cutter->uncopied);
    memmove(cutter->out, cutter->uncopied, kept);
    cutter->out += kept;
    cutter->uncopied = end;
}

/* The member goes with the comma before it, so an object's first one stays. */
static void cut_member(struct cutter *cutter, const char *opening_quote, char *value)
{
    const char *start = opening_quote;
    while (start > cutter->uncopied && start[-1] == ' ')
        start--;
    char *end = skip_numbers(value);
    if (end && start > cutter->uncopied && start[-1] == ',')
        cut(cutter, start - 1, end);
}

/* Shortens `copy` in place and returns its new size. It has no escapes, so quotes come in pairs. */
static size_t shorten(char *copy, size_t size)
{
    struct cutter cutter = {copy, copy};
    for (char *open = strchr(copy, '"'), *close; open && (close = strchr(open + 1, '"'));
         open = strchr(close + 1, '"')) {
        char *string = open + 1, *value = value_after(close);
        size_t length = (size_t)(close - string);
        if (value && is_unread(string, length))
            cut_member(&cutter, open, value);
        if (value || length < STUB_LENGTH || strspn(string, digits) != length)
            continue;
        cut(&cutter, string, close + 1);
        uint8_t offset[sizeof(uint32_t)];
        block_store32(offset, (uint32_t)(string - copy));
        cutter.out = block_hex_encode(cutter.out, offset, sizeof offset);
        *cutter.out++ = '"';
    }
    cut(&cutter, copy + size, NULL);
    return (size_t)(cutter.out - copy);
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
