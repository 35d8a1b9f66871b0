#include "src/config/file.h"

#include "rpc/paths.h"
#include "src/config/chains.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#define USER_FILE "~/.config/adit/adit.conf"
#define SYSTEM_FILE "/etc/adit/adit.conf"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"

enum {
    LINE_SIZE = 8192,
    LINES_MAX = 100000,
    SECTION_MAX = 49, /* inih cuts a longer name without saying so */
};

struct reader {
    struct options_layer *layer;
    struct block_chains *chains;
    struct error *error;
    const char *directory;
    FILE *file;
    int line;
    bool has_failed;
};

bool config_find(char path[PATH_MAX])
{
    struct error no_home;
    if (rpc_path_default(path, &no_home, USER_FILE) && access(path, F_OK) == 0)
        return true;
    /* The service's file may be closed to other users, which must not stop them. */
    memcpy(path, SYSTEM_FILE, sizeof SYSTEM_FILE);
    return access(path, R_OK) == 0;
}

/* Lines */

static bool is_comment_mark(char c)
{
    return c == '#' || c == ';';
}

static bool is_blank_or_comment(const char *text)
{
    text += strspn(text, BLANKS);
    return *text == '\0' || is_comment_mark(*text);
}

/* inih would ignore whatever follows a heading. */
static bool check_heading(struct error *error, const char *line)
{
    line += strspn(line, BYTE_ORDER_MARK BLANKS);
    const char *end = strchr(line, ']');
    if (line[0] != '[' || !end)
        return true;
    if (end - line - 1 > SECTION_MAX)
        return error_set(error, "the section's name is over %d bytes long", SECTION_MAX);
    return is_blank_or_comment(end + 1) || error_set(error, "a [section] needs a line of its own");
}

/* Reads up to LF, CRLF or CR, and drops that. */
static bool read_line(FILE *file, char *line, size_t size, struct error *error)
{
    size_t length = 0;
    int c;
    while ((c = getc(file)) != EOF && c != '\n' && c != '\r') {
        if (c == '\0')
            return error_set(error, "the file holds a NUL byte, as UTF-16 does; save it as UTF-8");
        if (length + 1 == size)
            return error_set(error, "the line is over %zu bytes long", size - 1);
        line[length++] = (char)c;
    }
    line[length] = '\0';
    if (c == '\r' && (c = getc(file)) != '\n')
        ungetc(c, file);
    return !ferror(file) || error_set(error, "cannot read the file: %s", strerror(errno));
}

/* Feeds inih, which would split a long line in two and does not tell its handler line numbers. */
static char *next_line(char *line, int size, void *context)
{
    struct reader *reader = context;
    if (reader->has_failed || feof(reader->file))
        return NULL;
    if (++reader->line > LINES_MAX)
        error_format(reader->error, "the file is over %d lines long", LINES_MAX);
    else if (read_line(reader->file, line, (size_t)size, reader->error) &&
             check_heading(reader->error, line))
        return line;
    reader->has_failed = true;
    return NULL;
}

/* Values */

static bool unquote(char *out, struct error *error, const char *text)
{
    for (const char *end = text; (end = strchr(end + 1, text[0]));) {
        if (end[1] == '\0' || (isblank((unsigned char)end[1]) && is_blank_or_comment(end + 1))) {
            snprintf(out, LINE_SIZE, "%.*s", (int)(end - text - 1), text + 1);
            return true;
        }
    }
    return error_set(error, "the value begins with a quote but does not end with one; if the "
                            "quote is part of it, put the whole value in quotes");
}

/* What word processors make of quotes and spaces. In a password they would go unnoticed. */
static bool check_typography(struct error *error, const char *text)
{
    static const char *const marks[] = {"\u2018", "\u2019", "\u201c", "\u201d",
                                        "\u201e", "\u00a0", "\u200b"};
    size_t length = strlen(text);
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        size_t size = strlen(marks[i]);
        if (length >= size &&
            (memcmp(text, marks[i], size) == 0 || strcmp(text + length - size, marks[i]) == 0))
            return error_set(error, "the value begins or ends with a curly quote or an invisible "
                                    "character; remove that, or put the value in plain quotes");
    }
    return true;
}

/* The first # or ; that follows a blank or stands alone at the start; else the text's end. */
static const char *find_comment(const char *text)
{
    if (is_comment_mark(text[0]) && (text[1] == '\0' || isblank((unsigned char)text[1])))
        return text;
    while (*text && !(isblank((unsigned char)text[0]) && is_blank_or_comment(text)))
        text++;
    return text;
}

/* Removes quotes and a trailing comment. Where the comment could be part of the value, as in a
 * password or in "/mnt/disk #2", it refuses to guess. */
static bool read_value(char out[LINE_SIZE], struct error *error, const char *text,
                       const struct options_type *type)
{
    if (text[0] == '"' || text[0] == '\'')
        return unquote(out, error, text);
    const char *end = find_comment(text);
    const char *mark = end + strspn(end, BLANKS);
    if (*mark && (type->is_literal || (type->is_path && isgraph((unsigned char)mark[1])) ||
                  (type == &options_url && strchr(mark, '@'))))
        return error_set(error,
                         "the %c could begin a comment or be part of the value; put the "
                         "value in quotes",
                         *mark);
    snprintf(out, LINE_SIZE, "%.*s", (int)(end - text), text);
    return check_typography(error, out);
}

/* Keys */

static const struct options_row *row_of_key(const char *key)
{
    char name[LINE_SIZE];
    snprintf(name, sizeof name, "%s", key);
    options_lower(name);
    for (char *c = name; (c = strchr(c, '_'));)
        *c = '-';
    return options_row_find(name);
}

static bool set_option(struct reader *reader, const char *key, const char *text)
{
    struct error *error = reader->error;
    const struct options_row *row = row_of_key(key);
    if (!row)
        return error_set(error, "unknown key \"%s\"; adit.conf(5) lists the keys", key);
    if (row->is_not_in_file)
        return error_set(error, "%s is only for the command line", row->name);
    if (!row->type->is_list && options_layer_has(reader->layer, row))
        return error_set(error, "%s is set twice", row->name);
    char value[LINE_SIZE];
    if (!read_value(value, error, text, row->type))
        return error_set(error, "%s: %s", row->name, error->text);
    return options_layer_set(reader->layer, error, row, value, reader->directory);
}

static bool set_chain_key(struct reader *reader, const char *section, const char *key,
                          const char *text)
{
    char value[LINE_SIZE];
    if (!read_value(value, reader->error, text, &options_path))
        return error_set(reader->error, "%s: %s", key, reader->error->text);
    if (chains_set(reader->chains, reader->error, section, key, value))
        return true;
    if (row_of_key(key))
        error_format(reader->error, "%s (adit's own options go above the first [chain] section)",
                     reader->error->text);
    return false;
}

static bool set_key(struct reader *reader, const char *section, const char *key, const char *text)
{
    /* Anything else is not quoted: in `pass my=secret`, half the password looks like the key. */
    const char *end = key;
    while (isalnum((unsigned char)*end) || (*end && strchr("-_.", *end)))
        end++;
    if (*end || end == key)
        return error_set(reader->error, "expected KEY = VALUE, with only letters, digits and "
                                        "dashes in the key");
    if (chains_owns_section(section))
        return set_chain_key(reader, section, key, text);
    if (section[0] && strcasecmp(section, "adit") != 0)
        return error_set(reader->error, "unknown section [%s]; expected [adit] or [chain NAME]",
                         section);
    return set_option(reader, key, text);
}

static int on_key(void *context, const char *section, const char *key, const char *text)
{
    struct reader *reader = context;
    reader->has_failed = !set_key(reader, section, key, text);
    return true;
}

/* Returns the line of the first fault, or 0. */
static int parse(struct reader *reader)
{
    const bool multiline = ini_allow_multiline, inline_comments = ini_allow_inline_comments;
    const int max_line = ini_max_line;
    ini_allow_multiline = false; /* an indented line is a key like any other */
    ini_allow_inline_comments = false;
    ini_max_line = LINE_SIZE;
    int malformed_line = ini_parse_stream(next_line, reader, on_key, reader);
    ini_allow_multiline = multiline;
    ini_allow_inline_comments = inline_comments;
    ini_max_line = max_line;

    if (malformed_line == 0)
        return reader->has_failed ? reader->line : 0;
    error_format(reader->error, "expected KEY = VALUE (a switch takes yes or no), a [section] or "
                                "a comment");
    return malformed_line;
}

bool config_read(struct options_layer *layer, struct block_chains *chains, struct error *error,
                 const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(error, "cannot read the configuration file %s: %s", path, strerror(errno));
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    struct reader reader = {
        .layer = layer, .chains = chains, .error = error, .directory = dirname(copy), .file = file};
    int line = parse(&reader);
    fclose(file);
    return line == 0 || error_set(error, "%s:%d: %s", path, line, error->text);
}
