#include "rpc/discovery/syntax.h"

#include "rpc/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KEY_SIZE = 128 /* far above any key that matters here */
};

/* Leaves `*text` NULL if there is no such file, and after a failure. */
static bool read_file(char **text, struct error *error, const char *path)
{
    *text = NULL;
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) /* a pipe would never open */
        return error_set(error, "%s is not a plain file", path);
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT || errno == ENOTDIR ||
               error_set(error, "cannot read %s: %s", path, strerror(errno));
    *text = rpc_text_read(error, file);
    return *text || error_set(error, "cannot read %s: %s", path, error->text);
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
    for (char *rest = text; rest;)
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
    line = rpc_text_trim(line);
    size_t length = strlen(line);
    if (line[0] == '[' && line[length - 1] == ']') {
        line[length - 1] = '\0';
        *section = line + 1;
        return;
    }
    char *name = rpc_text_trim(strsep(&line, "="));
    if (!line)
        return;
    const char *value = rpc_text_trim(line);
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
    json_t *settings = text ? json_loads(text, 0, NULL) : NULL;
    if (text && !json_is_object(settings)) /* jansson's message might quote a secret */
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
        if (!strchr(" \t\"'", *c))
            *end++ = *c;
    *end = '\0';
    return key;
}

static void add_toml_pair(json_t *values, const char *section, char *text)
{
    const char *name = plain_key(strsep(&text, "="));
    if (!text)
        return;
    text = rpc_text_trim(text);
    if (text[0] == '"') { /* TOML took the escapes of such strings from JSON */
        json_t *string = json_loads(text, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
        json_array_append_new(values_of(values, section, name), string);
    } else if (text[0] == '\'') {
        text++;
        add(values, section, name, strsep(&text, "'"));
    } else {
        add(values, section, name, rpc_text_trim(strsep(&text, "#")));
    }
}

static void read_toml_line(json_t *values, const char **section, char *line)
{
    line = rpc_text_trim(rpc_text_skip_bom(line));
    char *value = strchrnul(line, '=');
    if (line[0] == '[') {
        line += strspn(line, "[");
        *section = plain_key(strsep(&line, "]"));
        values_of(values, "", *section);
    } else if (line[0] != '#' && !**section && value[strspn(value, "= \t")] == '{') {
        const char *table = plain_key(strsep(&line, "=")); /* rpc = { listen_addr = ... } */
        for (line = strchr(line, '{') + 1; line;)
            add_toml_pair(values, table, strsep(&line, ",}"));
    } else if (line[0] != '#') {
        add_toml_pair(values, *section, line);
    }
}

bool rpc_nodefile_read_toml(json_t *values, struct error *error, const char *path)
{
    return read_lines(values, error, path, read_toml_line);
}

void rpc_nodefile_read_environment(json_t *values, const char *program)
{
    size_t length = strlen(program);
    for (char **variable = environ; *variable; variable++) {
        if (strncasecmp(*variable, program, length) != 0 || (*variable)[length] != '_')
            continue;
        char key[KEY_SIZE], *end = key;
        const char *c = *variable + length + 1;
        for (; *c && *c != '=' && end < key + sizeof key - 1; c++) {
            bool is_dot = c[0] == '_' && c[1] == '_';
            *end++ = (char)(is_dot ? '.' : tolower((unsigned char)*c));
            c += is_dot;
        }
        *end = '\0';
        if (*c != '=')
            continue;
        json_array_clear(values_of(values, "", key));
        add(values, "", key, c + 1);
    }
}
