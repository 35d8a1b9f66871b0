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

static bool names_pools(const struct options_layer *layer)
{
    return layer->values.urls.count && rpc_endpoint_is_pool(layer->values.urls.endpoints);
}

/* Drops from the file what the command line overrules through another option. */
static void displace(struct options_layer *file, const struct options_layer *typed)
{
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        for (size_t side = 0; side < 2; side++)
            if (has(typed, rivals[i][side]))
                unset(file, rivals[i][1 - side]);

    bool breaks_pairs = has(typed, "url") && file->values.cookies.count > 1;
    bool changes_kind = has(typed, "url") && names_pools(typed) != names_pools(file);
    if (has(typed, "datadir") || breaks_pairs || changes_kind ||
        leaves_hosts(&typed->values.urls, &file->values.urls)) {
        static const char *const node[] = {"url", "user", "pass", "cookie"};
        for (size_t i = 0; i < COUNT_OF(node); i++)
            unset(file, node[i]);
    }
}

/* One file serves every command, and both nodes and pools. */
static void drop_unused(struct options_layer *file, const struct options_layer *typed)
{
    bool is_pool = names_pools(has(typed, "url") ? typed : file);
    for (const struct options_row *row = options_rows; row < options_rows + options_row_count;
         row++)
        if (!options_row_is_taken_by(row, typed->values.command) || (is_pool && row->is_for_nodes))
            options_layer_unset(file, row);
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
        drop_unused(file, layer);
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

static bool complete_pools(struct options_layer *layer, struct error *error)
{
    struct options *options = &layer->values;
    if (options->command == OPTIONS_GENERATE)
        return error_set(error, "generate needs a node, and the URL is a pool's");
    for (size_t i = 0; i < options_row_count; i++)
        if (layer->is_given[i] && options_rows[i].is_for_nodes)
            return error_set(error, "--%s is for mining on a node, and the URL is a pool's",
                             options_rows[i].name);
    for (size_t i = 0; i < options->urls.count; i++) {
        struct rpc_endpoint *pool = &options->urls.endpoints[i];
        if (!pool->user[0] && options->user)
            snprintf(pool->user, sizeof pool->user, "%s", options->user);
        if (!pool->password[0] && options->pass)
            snprintf(pool->password, sizeof pool->password, "%s", options->pass);
        if (options->ca_file)
            snprintf(pool->ca_file, sizeof pool->ca_file, "%s", options->ca_file);
        if (!pool->user[0] &&
            (options->command == OPTIONS_MINE || options->command == OPTIONS_CHECK))
            return error_set(error, "%s needs a worker's name; give -u WORKER", pool->url);
    }
    return true;
}

static bool complete_status(struct options *options, struct error *error)
{
    const struct options_bind *bind = &options->api_bind;
    if (options->status_server.url[0])
        return true;
    if (!bind->port)
        return error_set(error, "status needs the address that adit was given as --api-bind, like "
                                "`adit status 4048`");
    /* A connection to the wildcard address reaches this machine. */
    char url[RPC_URL_MAX];
    snprintf(url, sizeof url, strchr(bind->host, ':') ? "[%s]:%u" : "%s:%u", bind->host,
             bind->port);
    return rpc_endpoint_parse(&options->status_server, error, url);
}

static bool complete(struct options_layer *layer, struct error *error)
{
    struct options *options = &layer->values;
    options->pers_is_auto = options->pers && strcasecmp(options->pers, "auto") == 0;
    if (options->pers_is_auto)
        unset(layer, "pers");
    options->is_pool = names_pools(layer);
    return (!options->is_pool || complete_pools(layer, error)) &&
           (options->command != OPTIONS_STATUS || complete_status(options, error));
}

static bool check_together(const struct options *options, struct error *error)
{
    bool searches = options->command != OPTIONS_DEVICES && options->command != OPTIONS_BLOCKS &&
                    options->command != OPTIONS_STATUS;
    if (options->devices.is_none && searches && !options->stratum_bind.host[0])
        return error_set(error, "with --devices none nothing would mine; name a device, or serve "
                                "other miners with --stratum-bind");
    if (options->empty && options->transactions.count)
        return error_set(error, "give either --empty or --tx, not both");
    if (options->user && !options->is_pool && strchr(options->user, ':'))
        return error_set(error, "--user cannot hold a colon; give the password with --pass");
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
           complete(&parsed->layer, error) && check_together(options, error) &&
           spell_chain(options, error);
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
