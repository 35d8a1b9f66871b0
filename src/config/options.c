/* Puts the command line over the configuration file over the defaults. */
#include "rpc/paths.h"
#include "src/config/chains.h"
#include "src/config/internal.h"

#include <stdlib.h>
#include <string.h>

/* What options_parse hands out, by the address of its first member. */
struct parsed {
    struct options_layer layer;
    struct options_layer file; /* keeps what the command line overrides */
    struct block_chains chains;
};

/* Layers */

static void *member_of(struct options_layer *layer, const struct options_row *row)
{
    return (char *)&layer->values + row->offset;
}

static bool parse_value(void *member, struct error *error, const struct options_type *type,
                        const char *text, const char *directory)
{
    if (!text[0] && !type->is_literal)
        return error_set(error, "the value is empty");
    if (!type->is_path)
        return type->parse(member, error, text);
    char path[PATH_MAX];
    return rpc_path_typed(path, error, directory, text) && type->parse(member, error, path);
}

/* A cookie or a URL may have been given to the wrong option. */
static bool is_safe_to_quote(const char *text)
{
    return text[0] && strlen(text) <= 80 && !strpbrk(text, "@/?\r\n\033") &&
           !strstr(text, "__cookie__:");
}

bool options_layer_set(struct options_layer *layer, struct error *error,
                       const struct options_row *row, const char *text, const char *directory)
{
    layer->is_given[row - options_rows] = true;
    if (parse_value(member_of(layer, row), error, row->type, text, directory))
        return true;
    if (row->is_secret || !is_safe_to_quote(text))
        return error_set(error, "%s: %s", row->name, error->text);
    return error_set(error, "%s \"%s\": %s", row->name, text, error->text);
}

static bool has(const struct options_layer *layer, const char *name)
{
    return layer->is_given[options_row_find(name) - options_rows];
}

/* The file */

static bool names_pools(const struct options_urls *urls)
{
    return urls->count && rpc_endpoint_is_pool(urls->endpoints);
}

static bool names_host(const struct options_urls *urls, const struct rpc_endpoint *endpoint)
{
    for (size_t i = 0; i < urls->count; i++)
        if (endpoint->is_loopback ? urls->endpoints[i].is_loopback
                                  : strcasecmp(urls->endpoints[i].host, endpoint->host) == 0)
            return true;
    return false;
}

/* Whether the command line means another node or pool than the file's credentials are for. */
static bool means_another(const struct options *typed, const struct options *file)
{
    for (size_t i = 0; i < typed->urls.count; i++)
        if (file->cookies.count > 1 || names_pools(&typed->urls) != names_pools(&file->urls) ||
            (file->urls.count && !names_host(&file->urls, &typed->urls.endpoints[i])))
            return true;
    return typed->datadir != NULL;
}

/* Options that cannot both hold. One on the command line displaces the other in the file. */
static bool has_rival(const struct options_layer *typed, const struct options_row *row)
{
    static const char *const rivals[] = {"pass", "cookie", "quiet", "debug"};
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        if (strcmp(row->name, rivals[i]) == 0)
            return has(typed, rivals[i ^ 1]);
    return false;
}

/* One file serves every command, and both nodes and pools, so not all of it applies. */
static void inherit(struct options_layer *layer, struct options_layer *file)
{
    bool is_another = means_another(&layer->values, &file->values);
    bool is_pool_typed = names_pools(&layer->values.urls);
    bool applies[OPTIONS_ROWS_MAX];
    for (size_t i = 0; i < options_row_count; i++) {
        const struct options_row *row = &options_rows[i];
        applies[i] = file->is_given[i] && !layer->is_given[i] && !has_rival(layer, row) &&
                     options_row_is_taken_by(row, layer->values.command) &&
                     !(is_pool_typed && row->is_for_nodes) && !(is_another && row->is_login);
    }
    for (size_t i = 0; i < options_row_count; i++) {
        const struct options_row *row = &options_rows[i];
        if (!applies[i])
            continue;
        memcpy(member_of(layer, row), member_of(file, row), row->size);
        memset(member_of(file, row), 0, row->size);
        layer->is_given[i] = true;
    }
}

static bool add_file(struct parsed *parsed, struct error *error)
{
    struct options_layer *layer = &parsed->layer;
    char path[PATH_MAX];
    if (!layer->values.config && options_find_file(path) &&
        !options_layer_set(layer, error, options_row_find("config"), path, ""))
        return false;
    if (layer->values.config &&
        !options_read_file(&parsed->file, &parsed->chains, error, layer->values.config))
        return false;
    inherit(layer, &parsed->file);
    return true;
}

/* The defaults */

static bool find_state_directory(char path[PATH_MAX])
{
    const char *from_systemd = getenv("STATE_DIRECTORY"); /* a list, split by colons */
    if (from_systemd && from_systemd[0] == '/')
        return snprintf(path, PATH_MAX, "%.*s", (int)strcspn(from_systemd, ":"), from_systemd) <
               PATH_MAX;
    struct error no_home;
    return rpc_path_default(path, &no_home, "~/.local/state/adit");
}

static bool add_defaults(struct options_layer *layer, struct error *error)
{
    for (size_t i = 0; i < options_row_count; i++) {
        const struct options_row *row = &options_rows[i];
        if (row->fallback && !layer->is_given[i] &&
            !options_layer_set(layer, error, row, row->fallback, ""))
            return false;
    }
    char path[PATH_MAX];
    return layer->values.state_dir || !find_state_directory(path) ||
           options_layer_set(layer, error, options_row_find("state-dir"), path, "");
}

static bool parse(struct parsed *parsed, struct error *error, int argc, char **argv)
{
    struct options *options = &parsed->layer.values;
    if (!options_read_argv(&parsed->layer, error, argc, argv))
        return false;
    if (options->command == OPTIONS_HELP || options->command == OPTIONS_VERSION)
        return true;
    options->chains = &parsed->chains;
    return chains_load(&parsed->chains, error) && add_file(parsed, error) &&
           add_defaults(&parsed->layer, error) && options_combine(&parsed->layer, error);
}

const struct options *options_parse(struct error *error, int argc, char **argv)
{
    struct parsed *parsed = calloc(1, sizeof *parsed);
    if (!parsed) {
        error_format(error, "out of memory");
        return NULL;
    }
    if (parse(parsed, error, argc, argv))
        return &parsed->layer.values;
    options_free(&parsed->layer.values);
    return NULL;
}

void options_free(const struct options *options)
{
    struct parsed *parsed = (struct parsed *)options;
    if (!parsed)
        return;
    for (const struct options_row *row = options_rows; row < options_rows + options_row_count;
         row++) {
        if (row->type && row->type->release) {
            row->type->release(member_of(&parsed->layer, row));
            row->type->release(member_of(&parsed->file, row));
        }
    }
    chains_free(&parsed->chains);
    free(parsed);
}
