/* Puts the command line over the configuration file over the defaults. */
#include "src/config/options.h"

#include "rpc/paths.h"
#include "src/config/argv.h"
#include "src/config/chains.h"
#include "src/config/file.h"

#include <stdlib.h>
#include <string.h>

/* What options_parse hands out, by the address of its first member. */
struct parsed {
    struct options_layer layer;
    struct block_chains chains;
};

/* Options that cannot both hold. One on the command line displaces the other in the file. */
static const char *const rivals[][2] = {{"pass", "cookie"}, {"quiet", "debug"}};

static bool has(const struct options_layer *layer, const char *name)
{
    return options_layer_has(layer, options_row_find(name));
}

static void unset(struct options_layer *layer, const char *name)
{
    options_layer_unset(layer, options_row_find(name));
}

static bool set_path(struct options_layer *layer, struct error *error, const char *name,
                     const char *path)
{
    return options_layer_set(layer, error, options_row_find(name), path, "");
}

static bool names_host(const struct options_urls *urls, const struct rpc_endpoint *endpoint)
{
    for (size_t i = 0; i < urls->count; i++)
        if (endpoint->is_loopback ? urls->endpoints[i].is_loopback
                                  : strcasecmp(urls->endpoints[i].host, endpoint->host) == 0)
            return true;
    return false;
}

/* Whether the file's credentials would go to a host that the file does not name. */
static bool leaves_hosts(const struct options_urls *typed, const struct options_urls *filed)
{
    for (size_t i = 0; filed->count > 0 && i < typed->count; i++)
        if (!names_host(filed, &typed->endpoints[i]))
            return true;
    return false;
}

/* Drops from the file what the command line overrules through another option. */
static void displace(struct options_layer *file, const struct options_layer *typed)
{
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        for (size_t side = 0; side < 2; side++)
            if (has(typed, rivals[i][side]))
                unset(file, rivals[i][1 - side]);

    bool breaks_pairs = has(typed, "url") && file->values.cookies.count > 1;
    if (has(typed, "datadir") || breaks_pairs ||
        leaves_hosts(&typed->values.urls, &file->values.urls)) {
        static const char *const node[] = {"url", "user", "pass", "cookie"};
        for (size_t i = 0; i < COUNT_OF(node); i++)
            unset(file, node[i]);
    }
}

static bool add_file(struct parsed *parsed, struct error *error)
{
    struct options_layer *layer = &parsed->layer;
    char path[PATH_MAX];
    if (!layer->values.config && config_find(path) && !set_path(layer, error, "config", path))
        return false;
    if (!layer->values.config)
        return true;

    struct options_layer *file = calloc(1, sizeof *file);
    if (!file)
        return error_set(error, "out of memory");
    bool is_read = config_read(file, &parsed->chains, error, layer->values.config);
    if (is_read) {
        displace(file, layer);
        options_layer_inherit(layer, file);
    }
    options_layer_clear(file);
    free(file);
    return is_read;
}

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
           set_path(layer, error, "state-dir", path);
}

static bool check_together(const struct options *options, struct error *error)
{
    if (options->pass && options->cookies.count)
        return error_set(error, "give either --pass or --cookie, not both");
    if (options->quiet && options->debug)
        return error_set(error, "give either --quiet or --debug, not both");
    size_t in_need = 0;
    for (size_t i = 0; i < options->urls.count; i++)
        in_need += !rpc_endpoint_has_credentials(&options->urls.endpoints[i]);
    if (options->cookies.count > 1 && options->cookies.count != in_need)
        return error_set(error,
                         "--cookie is given %zu times; give one, or one for each --url without a "
                         "password, in their order",
                         options->cookies.count);
    return true;
}

static bool spell_chain(struct options *options, struct error *error)
{
    struct options_chain *chain = &options->chain;
    if (!chain->name[0])
        return true;
    if (!block_chains_check_name(options->chains, error, chain->name))
        return false;
    snprintf(chain->name, sizeof chain->name, "%s",
             block_chains_find(options->chains, chain->name, BLOCK_MAIN)->name);
    return true;
}

static bool parse(struct parsed *parsed, struct error *error, int argc, char **argv)
{
    struct options *options = &parsed->layer.values;
    if (!options_read_argv(&parsed->layer, error, argc, argv))
        return false;
    if (options->command == OPTIONS_HELP || options->command == OPTIONS_VERSION)
        return true;
    if (!chains_load(&parsed->chains, error))
        return false;
    options->chains = &parsed->chains;
    return add_file(parsed, error) && add_defaults(&parsed->layer, error) &&
           check_together(options, error) && spell_chain(options, error);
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
    if (options->chains)
        chains_free(&parsed->chains);
    options_layer_clear(&parsed->layer);
    free(parsed);
}
