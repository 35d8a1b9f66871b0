/* The lines of adit.conf and chains.ini: KEY = VALUE, [section] and comments. */
#pragma once

#include "block/error.h"

/* `value` is trimmed, but still has any quotes and trailing comment. */
typedef bool ini_key_reader(void *context, struct error *error, const char *section,
                            const char *key, char *value);

/* Hands each key to `read_key`, cutting up `text` on the way. The error begins NAME:LINE. */
MUST_USE bool ini_read(struct error *error, char *text, const char *name, ini_key_reader *read_key,
                       void *context);

/* Whether the text is blank, or a comment after blanks. */
bool ini_is_comment(const char *text);
