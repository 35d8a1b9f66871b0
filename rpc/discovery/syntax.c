#include "rpc/discovery/syntax.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLANKS " \t\r"

enum {
    FILE_MAX = 4 << 20,
    KEY_SIZE = 128, /* far above any key that matters here */
};

static bool read_open_file(char **text, struct error *error, int file, const char *path)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > FILE_MAX)
        return error_set(error, "%s is not a plain file of at most %d MiB", path, FILE_MAX >> 20);
    *text = calloc(1, (size_t)status.st_size + 1);
    if (!*text || read(file, *text, (size_t)status.st_size) < 0)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    return true;
}

/* Leaves `*text` NULL if there is no such file. The caller frees it, after a failure too. */
static bool read_file(char **text, struct error *error, const char *path)
{
    *text = NULL;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC); /* never wait on a pipe */
    if (file < 0)
        return errno == ENOENT || errno == ENOTDIR ||
               error_set(error, "cannot read %s: %s", path, strerror(errno));
    bool is_read = read_open_file(text, error, file, path);
    close(file);
    return is_read;
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

/* The array of a key, made if it is new. NULL, which jansson ignores, for an absurdly long key. */
static json_t *values_of(json_t *values, const char *section, const char *name)
{
    char key[KEY_SIZE];
    if (strnlen(section, sizeof key) + strnlen(name, sizeof key) + 2 > sizeof key)
        return NULL;
    snprintf(key, sizeof key, "%s%s%s", section, section[0] ? "." : "", name);
    if (!json_object_get(values, key))
        json_object_set_new_nocheck(values, key, json_array());
    return json_object_get(values, key);
}

static void add(json_t *values, const char *section, const char *name, const char *value)
{
    json_array_append_new(values_of(values, section, name), json_string_nocheck(value));
}

/* Takes one line, which it may change, and moves `*section` at a heading. */
typedef void line_reader(json_t *values, const char **section, char *line);

static bool read_lines(json_t *values, struct error *error, const char *path, line_reader *reader)
{
    char *text;
    bool is_read = read_file(&text, error, path);
    const char *section = "";
    for (char *rest = is_read ? text : NULL; rest;)
        reader(values, &section, strsep(&rest, "\n"));
    free(text);
    return is_read;
}

/* Bitcoin */

bool rpc_nodefile_is_on(const char *value)
{
    return value[0] == '\0' || strtol(value, NULL, 10) != 0;
}

static void read_conf_line(json_t *values, const char **section, char *line)
{
    line[strcspn(line, "#")] = '\0';
    line = trim(line);
    size_t length = strlen(line);
    if (line[0] == '[' && line[length - 1] == ']') {
        line[length - 1] = '\0';
        *section = line + 1;
        return;
    }
    char *name = trim(strsep(&line, "="));
    if (!line)
        return;
    const char *value = trim(line);
    const char *scope = **section || !strchr(name, '.') ? *section : strsep(&name, ".");
    if (strncmp(name, "no", 2) != 0)
        add(values, scope, name, value);
    else if (rpc_nodefile_is_on(value))
        json_array_clear(values_of(values, scope, name + 2));
    else
        add(values, scope, name + 2, "1");
}

bool rpc_nodefile_read_conf(json_t *values, struct error *error, const char *path)
{
    return read_lines(values, error, path, read_conf_line);
}

static void add_setting(json_t *values, const char *name, const json_t *value)
{
    char number[32];
    snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_false(value))
        json_array_clear(values_of(values, "", name));
    else if (json_is_string(value) || json_is_integer(value))
        add(values, "", name, json_is_string(value) ? json_string_value(value) : number);
}

bool rpc_nodefile_read_settings(json_t *values, struct error *error, const char *path)
{
    char *text;
    bool is_read = read_file(&text, error, path);
    json_t *settings = is_read && text ? json_loads(text, 0, NULL) : NULL;
    if (is_read && text && !json_is_object(settings)) /* jansson's message might quote a secret */
        is_read = error_set(error, "%s does not hold a JSON object", path);
    const char *name;
    json_t *value;
    json_object_foreach(settings, name, value) {
        add_setting(values, name, value);
        for (size_t i = 0; i < json_array_size(value); i++)
            add_setting(values, name, json_array_get(value, i));
    }
    json_decref(settings);
    free(text);
    return is_read;
}

/* TOML */

/* Removes the blanks and quotes that a dotted key may hold. */
static char *plain_key(char *key)
{
    char *end = key;
    for (const char *c = key; *c; c++)
        if (!strchr(BLANKS "\"'", *c))
            *end++ = *c;
    *end = '\0';
    return key;
}

static void add_toml_value(json_t *values, const char *section, const char *name, char *text)
{
    if (text[0] == '"') { /* TOML took the escapes of such strings from JSON */
        json_t *string = json_loads(text, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
        json_array_append_new(values_of(values, section, name), string);
    } else if (text[0] == '\'') {
        text++;
        add(values, section, name, strsep(&text, "'"));
    } else {
        add(values, section, name, trim(strsep(&text, "#")));
    }
}

static void read_toml_line(json_t *values, const char **section, char *line)
{
    line = trim(line);
    if (line[0] == '[') {
        line += strspn(line, "[");
        *section = plain_key(strsep(&line, "]"));
        values_of(values, "", *section);
    } else if (line[0] != '#' && strchr(line, '=')) {
        const char *name = plain_key(strsep(&line, "="));
        add_toml_value(values, *section, name, trim(line));
    }
}

bool rpc_nodefile_read_toml(json_t *values, struct error *error, const char *path)
{
    return read_lines(values, error, path, read_toml_line);
}
