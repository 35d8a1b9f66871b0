/* What follows from several options together, and which do not go together. */
#include "block/address.h"
#include "src/config/chains.h"
#include "src/config/internal.h"

#include <stdlib.h>
#include <string.h>

#define COPY(array, text) snprintf(array, sizeof(array), "%s", text)

static bool complete_pools(struct options_layer *layer, struct error *error)
{
    struct options *options = &layer->values;
    if (options->command == OPTIONS_GENERATE)
        return error_set(error, "generate needs a node, and the URL is a pool's");
    for (size_t i = 0; i < options_row_count; i++)
        if (layer->is_given[i] && options_rows[i].is_for_nodes)
            return error_set(error, "--%s is for mining on a node, and the URL is a pool's",
                             options_rows[i].name);
    bool mines = options->command == OPTIONS_MINE || options->command == OPTIONS_CHECK;
    bool is_user_used = !options->user;
    for (size_t i = 0; i < options->urls.count; i++) {
        struct rpc_endpoint *pool = &options->urls.endpoints[i];
        if (options->user && !pool->user[0])
            COPY(pool->user, options->user);
        if (options->pass && !pool->password[0])
            COPY(pool->password, options->pass);
        if (options->ca_file)
            COPY(pool->ca_file, options->ca_file);
        if (mines && !pool->user[0])
            return error_set(error, "%s needs a worker's name; give -u WORKER", pool->url);
        is_user_used |= options->user && strcmp(pool->user, options->user) == 0;
    }
    return is_user_used || error_set(error, "--user and the URL name different workers; give one");
}

/* As pools take it, perhaps with a rig's name after a dot. */
static bool is_address(const struct block_chains *chains, const char *user)
{
    char address[BLOCK_ADDRESS_SIZE];
    snprintf(address, sizeof address, "%.*s", (int)strcspn(user, "."), user);
    struct block_payout payout;
    struct error ignored;
    for (size_t i = 0; i < chains->count; i++)
        if (block_address_known(&chains->items[i]) &&
            block_payout_from_address(&chains->items[i], &payout, &ignored, chains, address))
            return true;
    return false;
}

static bool check_node_login(const struct options *options, struct error *error)
{
    if (options->user && strchr(options->user, ':'))
        return error_set(error, "--user cannot hold a colon; give the password with --pass");
    if (options->user && !options->coinbase_addr && is_address(options->chains, options->user))
        return error_set(error, "--user is an address, but a node takes it as the RPC user name; "
                                "give the payee as --coinbase-addr, or for a pool begin the URL "
                                "with stratum+tcp://");
    if (options->pass && options->cookies.count)
        return error_set(error, "give either --pass or --cookie, not both");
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

static bool find_status_server(struct options *options, struct error *error)
{
    const struct options_bind *bind = &options->api_bind;
    if (options->command != OPTIONS_STATUS || options->status_server.url[0])
        return true;
    if (!bind->port)
        return error_set(error, "status needs the address that adit was given as --api-bind, like "
                                "`adit status 4048`");
    return rpc_endpoint_of_listener(&options->status_server, error, bind->host, bind->port);
}

/* Turns a ticker, or any spelling of a name, into the table's. */
static bool spell_chain(struct options *options, struct error *error)
{
    const struct block_chains *chains = options->chains;
    char *name = options->chain.name;
    if (!name[0])
        return true;
    const struct block_chain *chain = block_chains_find(chains, name, BLOCK_MAIN);
    for (size_t i = 0; !chain && i < chains->count; i++)
        if (strcasecmp(chains->items[i].ticker, name) == 0 &&
            strcasecmp(name, CHAINS_NO_TICKER) != 0)
            chain = &chains->items[i];
    if (!chain)
        return block_chains_check_name(chains, error, name);
    COPY(options->chain.name, chain->name);
    return true;
}

static bool check_others(const struct options *options, struct error *error)
{
    bool searches = options->command != OPTIONS_DEVICES && options->command != OPTIONS_BLOCKS &&
                    options->command != OPTIONS_STATUS;
    if (options->devices.is_none && searches && !options->stratum_bind.host[0])
        return error_set(error, "with --devices none nothing would mine; name a device, or serve "
                                "other miners with --stratum-bind");
    if (options->empty && options->transactions.count)
        return error_set(error, "give either --empty or --tx, not both");
    if (options->quiet && options->debug)
        return error_set(error, "give either --quiet or --debug, not both");
    return true;
}

bool options_combine(struct options_layer *layer, struct error *error)
{
    struct options *options = &layer->values;
    options->pers_is_auto = options->pers && strcasecmp(options->pers, "auto") == 0;
    if (options->pers_is_auto) {
        free((char *)options->pers);
        options->pers = NULL;
    }
    options->is_pool = options->urls.count && rpc_endpoint_is_pool(options->urls.endpoints);
    return (options->is_pool ? complete_pools(layer, error) : check_node_login(options, error)) &&
           find_status_server(options, error) && spell_chain(options, error) &&
           check_others(options, error);
}
