/* The configuration file. */
#include "rpc/paths.h"
#include "rpc/text.h"
#include "src/config/chains.h"
#include "src/config/ini.h"
#include "src/config/internal.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USER_FILE "~/.config/adit/adit.conf"
#define SYSTEM_FILE "/etc/adit/adit.conf"

struct reader {
    struct options_layer *layer;
    struct block_chains *chains;
    const char *directory;
};

bool options_find_file(char path[PATH_MAX])
{
    struct error no_home;
    if (rpc_path_default(path, &no_home, USER_FILE) && access(path, F_OK) == 0)
        return true;
    /* The service's file may be closed to other users, which must not stop them. */
    memcpy(path, SYSTEM_FILE, sizeof SYSTEM_FILE);
    return access(path, R_OK) == 0;
}

static bool ends_value(const char *text)
{
    return !text[0] || (isblank((unsigned char)text[0]) && ini_is_comment(text));
}

static bool unquote(char **value, struct error *error)
{
    for (char *end = *value; (end = strchr(end + 1, **value));) {
        if (ends_value(end + 1)) {
            *end = '\0';
            ++*value;
            return true;
        }
    }
    return error_set(error, "the value begins with a quote but does not end with one; if the "
                            "quote is part of it, put the whole value in quotes");
}

/* What web pages make of quotes and spaces. In a password or a worker's name it would go unseen. */
static bool has_pasted_mark(const char *text)
{
    static const char *const marks[] = {"\u2018", "\u2019", "\u201c", "\u201d", "\u00a0", "\u200b"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *mark = strstr(text, marks[i]);
        if (mark && (mark == text || strcmp(text + strlen(text) - strlen(marks[i]), marks[i]) == 0))
            return true;
    }
    return false;
}

/* Removes quotes and a trailing comment. Where the comment could be part of the value, as in a
 * password or in "/mnt/disk #2", it refuses to guess. */
static bool read_value(char **value, struct error *error, const struct options_type *type)
{
    char *end = *value;
    if (*end == '"' || *end == '\'')
        return unquote(value, error);
    bool is_all_comment = ini_is_comment(end) && !(end[0] && isgraph((unsigned char)end[1]));
    while (!is_all_comment && !ends_value(end))
        end++;
    const char *mark = rpc_text_trim(end);
    if (*mark && (type->is_literal || (type->is_path && isgraph((unsigned char)mark[1])) ||
                  (type == &options_url && strchr(mark, '@'))))
        return error_set(error,
                         "the %c could begin a comment or be part of the value; put the "
                         "value in quotes",
                         *mark);
    *end = '\0';
    return !has_pasted_mark(*value) ||
           error_set(error,
                     "the value begins or ends with a curly quote or an invisible character; "
                     "remove that, or put the value in plain quotes");
}

static bool set_option(const struct reader *reader, struct error *error,
                       const struct options_row *row, char *value)
{
    if (row->is_not_in_file)
        return error_set(error, "%s is only for the command line", row->name);
    if (!row->type->is_list && reader->layer->is_given[row - options_rows])
        return error_set(error, "%s is set twice", row->name);
    if (!read_value(&value, error, row->type))
        return error_set(error, "%s: %s", row->name, error->text);
    return options_layer_set(reader->layer, error, row, value, reader->directory);
}

static bool read_key(void *context, struct error *error, const char *section, const char *key,
                     char *value)
{
    const struct reader *reader = context;
    char name[64];
    snprintf(name, sizeof name, "%s", key);
    options_lower(name);
    for (char *c = name; (c = strchr(c, '_'));)
        *c = '-';
    const struct options_row *row = options_row_find(strcmp(name, "coin") ? name : "chain");

    if (chains_owns_section(section)) {
        if (!read_value(&value, error, &options_path))
            return error_set(error, "%s: %s", key, error->text);
        return chains_set(reader->chains, error, section, key, value) ||
               error_set(error, "%s%s", error->text,
                         options_row_find(name)
                             ? " (adit's own options go above the first [chain] section)"
                             : "");
    }
    if (section[0] && strcasecmp(section, "adit") != 0)
        return error_set(error, "unknown section [%s]; expected [adit] or [chain NAME]", section);
    if (row)
        return set_option(reader, error, row, value);
    const char *advice = options_advice(name);
    return error_set(error, "unknown key \"%s\"; %s%s", key, advice ? advice : "",
                     advice ? " (a key is the option without its dashes)"
                            : "adit.conf(5) lists the keys");
}

static bool read_text(struct reader *reader, struct error *error, char *text, const char *path)
{
    const char *start = rpc_text_skip_bom(text);
    if (start[strspn(start, " \t\r\n")] == '{')
        return error_set(error,
                         "%s is JSON; adit's file has a line of KEY = VALUE for each option, like "
                         "`url = 127.0.0.1:8332`; see adit.conf(5)",
                         path);
    return ini_read(error, text, path, read_key, reader);
}

bool options_read_file(struct options_layer *layer, struct block_chains *chains,
                       struct error *error, const char *path)
{
    FILE *file = fopen(path, "re");
    char *text = file ? rpc_text_read(error, file) : NULL;
    if (!text)
        return error_set(error, "cannot read the configuration file %s: %s", path,
                         file ? error->text : strerror(errno));
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    bool is_read = read_text(&(struct reader){layer, chains, dirname(copy)}, error, text, path);
    free(text);
    return is_read;
}
