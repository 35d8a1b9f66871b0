#include "src/config/ini.h"

#include "rpc/text.h"

#include <ctype.h>
#include <string.h>

bool ini_is_comment(const char *text)
{
    return strchr("#;", text[strspn(text, " \t")]) != NULL;
}

/* Cuts at LF, CRLF or CR. */
static char *next_line(char **rest)
{
    char *line = *rest;
    char *end = line + strcspn(line, "\r\n");
    *rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
    *end = '\0';
    return line;
}

static bool read_line(const char **section, struct error *error, char *line,
                      ini_key_reader *read_key, void *context)
{
    if (ini_is_comment(line))
        return true;
    if (line[0] == '[' && strchr(line, ']')) {
        *section = rpc_text_trim(strsep(&line, "]") + 1);
        return ini_is_comment(line) || error_set(error, "a [section] needs a line of its own");
    }
    const char *key = rpc_text_trim(strsep(&line, "=:"));
    const char *end = key;
    while (isalnum((unsigned char)*end) || (*end && strchr("-_.", *end)))
        end++;
    /* Nothing is quoted: in `pass my=secret`, half the password looks like the key. */
    if (!line || *end || end == key)
        return error_set(error, "expected KEY = VALUE (a switch takes yes or no), a [section] or "
                                "a comment");
    return read_key(context, error, *section, key, rpc_text_trim(line));
}

bool ini_read(struct error *error, char *text, const char *name, ini_key_reader *read_key,
              void *context)
{
    const char *section = "";
    text = rpc_text_skip_bom(text);
    for (unsigned number = 1; text; number++)
        if (!read_line(&section, error, rpc_text_trim(next_line(&text)), read_key, context))
            return error_set(error, "%s:%u: %s", name, number, error->text);
    return true;
}
