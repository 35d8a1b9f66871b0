#include "src/node/endpoints.h"

#include "rpc/discovery/discover.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COPY(array, text) snprintf(array, sizeof(array), "%s", text)

enum {
    ANY_PORT = 0,
    NO_MATCH = -1,
};

/* Choosing among the discovered nodes */

struct choice {
    const struct options_chain *wanted;
    unsigned port;
    const struct rpc_local_node *node; /* the first of the best, or NULL */
    int rank;
    bool is_tied;
};

static int rank(const struct choice *choice, const struct rpc_local_node *node)
{
    const char *network = choice->wanted->network;
    if ((network[0] && strcmp(network, block_network_names[node->chain->network]) != 0) ||
        (choice->port != ANY_PORT && choice->port != node->conf.port))
        return NO_MATCH;
    /* A name can mean several node programs; it breaks a tie in favour of its own. */
    return 2 * (int)node->presence + (strcmp(node->chain->name, choice->wanted->name) == 0);
}

/* Zebra and a fork of it may read the same file. */
static bool is_same_node(const struct rpc_nodeconf *a, const struct rpc_nodeconf *b)
{
    return a->port == b->port && strcmp(a->host, b->host) == 0 &&
           strcmp(a->cookie_path, b->cookie_path) == 0;
}

static struct choice choose(const struct rpc_discovery *discovery,
                            const struct options_chain *wanted, unsigned port)
{
    struct choice choice = {.wanted = wanted, .port = port, .rank = NO_MATCH};
    for (size_t i = 0; i < discovery->count; i++) {
        int node_rank = rank(&choice, &discovery->nodes[i]);
        if (node_rank > choice.rank)
            choice = (struct choice){wanted, port, &discovery->nodes[i], node_rank, false};
        else if (node_rank == choice.rank && choice.node)
            choice.is_tied |= !is_same_node(&choice.node->conf, &discovery->nodes[i].conf);
    }
    return choice;
}

static bool is_running(const struct choice *choice)
{
    return choice->node && choice->node->presence == RPC_RUNNING;
}

/* A fault while no node runs may pass unaided: adit may have started first. */
static enum endpoints_result refusal(const struct choice *choice)
{
    return is_running(choice) ? ENDPOINTS_WRONG_USAGE : ENDPOINTS_NO_NODE;
}

static enum endpoints_result refuse_tie(struct error *error, const struct rpc_discovery *discovery,
                                        const struct choice *choice)
{
    error_format(error, "found several nodes%s choose one with --chain",
                 is_running(choice) ? " running;" : ", none evidently running; start one, or");
    const char *separator = ":";
    for (size_t i = 0; i < discovery->count; i++) {
        const struct rpc_local_node *node = &discovery->nodes[i];
        if (rank(choice, node) != choice->rank)
            continue;
        error_format(error, "%s%s %s:%s (%s)", error->text, separator, node->chain->name,
                     block_network_names[node->chain->network], node->conf.directory);
        separator = ",";
    }
    return refusal(choice);
}

static enum endpoints_result report_fault(struct error *error,
                                          const struct rpc_discovery *discovery)
{
    error_format(error, "%s; %s, or give --url with --cookie or --pass", discovery->fault.text,
                 discovery->is_absent ? "check --datadir, and that its disk is mounted"
                                      : "correct that");
    return discovery->is_absent || discovery->count ? ENDPOINTS_NO_NODE : ENDPOINTS_WRONG_USAGE;
}

/* Credentials */

/* `turn` counts the endpoints before this one that needed them. */
static void use_given_credentials(struct rpc_endpoint *endpoint, const struct options *options,
                                  size_t turn)
{
    const struct options_cookies *cookies = &options->cookies;
    if (cookies->count)
        COPY(endpoint->cookie_path, cookies->paths[turn % cookies->count]);
    if (options->pass)
        COPY(endpoint->password, options->pass);
    if (options->pass && options->user && !endpoint->user[0])
        COPY(endpoint->user, options->user);
}

static void use_node_credentials(struct rpc_endpoint *endpoint, const struct rpc_nodeconf *conf)
{
    if (conf->password[0]) {
        COPY(endpoint->user, conf->user);
        COPY(endpoint->password, conf->password);
    } else {
        COPY(endpoint->cookie_path, conf->cookie_path);
    }
}

/* A lone URL with --datadir says that the directory's node listens there, perhaps by its command
 * line. That earns it the cookie, which dies with the node, but never a lasting password. */
static enum endpoints_result borrow_cookie(struct rpc_endpoint *endpoint, struct error *error,
                                           const struct rpc_discovery *discovery,
                                           const struct options *options)
{
    const struct choice choice = choose(discovery, &options->chain, ANY_PORT);
    if (!choice.node)
        return report_fault(error, discovery);
    if (choice.is_tied)
        return refuse_tie(error, discovery, &choice);
    const struct rpc_nodeconf *conf = &choice.node->conf;
    if (choice.node->presence != RPC_RUNNING && conf->cookie_path[0] && !conf->password[0]) {
        /* Which network's cookie it will be shows only then. */
        error_format(error, "the node in %s is not running; start it, or give --cookie",
                     options->datadir);
        return ENDPOINTS_NO_NODE;
    }
    if (conf->password[0] && access(conf->cookie_path, F_OK) != 0) {
        error_format(error,
                     "the node in %s has a password and no cookie, and its files do not "
                     "name port %u; give --user and --pass",
                     options->datadir, endpoint->port);
        return refusal(&choice);
    }
    COPY(endpoint->cookie_path, conf->cookie_path);
    return ENDPOINTS_FOUND;
}

static enum endpoints_result borrow_credentials(struct rpc_endpoint *endpoint, struct error *error,
                                                const struct rpc_discovery *discovery,
                                                const struct options *options)
{
    const struct choice choice = choose(discovery, &options->chain, endpoint->port);
    const struct choice likeliest = choose(discovery, &options->chain, ANY_PORT);
    if (options->datadir && options->urls.count == 1 &&
        (!choice.node || (likeliest.rank > choice.rank && is_running(&likeliest))))
        return borrow_cookie(endpoint, error, discovery, options);
    if (discovery->is_absent)
        return report_fault(error, discovery);
    if (choice.is_tied)
        return refuse_tie(error, discovery, &choice);
    if (choice.node)
        use_node_credentials(endpoint, &choice.node->conf);
    return ENDPOINTS_FOUND;
}

static enum endpoints_result complete_urls(struct endpoints *nodes, struct error *error,
                                           const struct options *options)
{
    struct rpc_discovery discovery = {0};
    enum endpoints_result result = ENDPOINTS_FOUND;
    for (size_t i = 0, turn = 0; i < options->urls.count && result == ENDPOINTS_FOUND; i++) {
        struct rpc_endpoint *endpoint = &nodes->endpoints[nodes->count++];
        *endpoint = options->urls.endpoints[i];
        if (!rpc_endpoint_has_credentials(endpoint))
            use_given_credentials(endpoint, options, turn++);
        if (rpc_endpoint_has_credentials(endpoint))
            continue;
        if (endpoint->user[0] || options->user) {
            error_format(error, "%s has a user name but no password; give --pass", endpoint->url);
            result = ENDPOINTS_WRONG_USAGE;
        } else if (endpoint->is_loopback) {
            if (!discovery.nodes)
                rpc_discover(&discovery, options->chains, options->chain.name, options->datadir);
            result = borrow_credentials(endpoint, error, &discovery, options);
        }
    }
    free(discovery.nodes);
    return result;
}

/* With no URL */

static bool make_endpoint(struct rpc_endpoint *endpoint, struct error *error,
                          const struct rpc_local_node *node, const struct options *options)
{
    const struct rpc_nodeconf *conf = &node->conf;
    if (conf->port == 0 && !node->chain->datadir[0])
        return error_set(error,
                         "cannot tell the chain or the RPC port of the node in %s; give the "
                         "directory that holds its configuration file, or add --chain or --url",
                         conf->directory);
    if (conf->port == 0)
        return error_set(error,
                         "the configuration of the %s node names no RPC port; set one there (for "
                         "Zebra, listen_addr under [rpc]), or give --url with --datadir %s",
                         node->chain->name, conf->directory);
    if (!rpc_host_is_loopback(conf->host))
        return error_set(error,
                         "the node in %s does not listen on loopback; bind its RPC to "
                         "127.0.0.1 too, or give --url with --cookie or --pass",
                         conf->directory);
    char url[RPC_URL_MAX];
    snprintf(url, sizeof url, "%s:%u", conf->host, conf->port);
    if (!rpc_endpoint_parse(endpoint, error, url))
        return false;
    use_given_credentials(endpoint, options, 0);
    if (!rpc_endpoint_has_credentials(endpoint))
        use_node_credentials(endpoint, conf);
    else if (options->pass && !options->user)
        COPY(endpoint->user, conf->user);
    return true;
}

static enum endpoints_result use_discovered(struct endpoints *nodes, struct error *error,
                                            const struct rpc_discovery *discovery,
                                            const struct options *options)
{
    const struct options_chain *wanted = &options->chain;
    const struct choice choice = choose(discovery, wanted, ANY_PORT);
    const struct rpc_local_node *node = choice.node;
    if (discovery->fault.text[0] && !is_running(&choice))
        return report_fault(error, discovery);
    if (!node || (node->presence == RPC_POSSIBLE && !wanted->network[0])) {
        error_format(error,
                     "found no %s%snode on this machine; start one, or give --datadir or --url",
                     wanted->name, wanted->name[0] ? " " : "");
        return ENDPOINTS_NO_NODE;
    }
    if (choice.is_tied)
        return refuse_tie(error, discovery, &choice);
    if (node->conf.has_remote_client && !is_running(&choice)) {
        error_format(error,
                     "no node runs in %s, and its rpcconnect names another machine; for that, give "
                     "--url with --user and --pass",
                     node->conf.directory);
        return ENDPOINTS_NO_NODE;
    }
    /* Its port may be another node's meanwhile, and its next start may choose another network. */
    if (node->is_stopped) {
        error_format(error, "the node in %s is not running; start it, or give --datadir or --url",
                     node->conf.directory);
        return ENDPOINTS_NO_NODE;
    }
    struct rpc_endpoint *endpoint = &nodes->endpoints[nodes->count++];
    if (!make_endpoint(endpoint, error, node, options))
        return refusal(&choice);
    /* A node writes its cookie as it opens its RPC port. Until then its network is a guess, too. */
    if (options->cookies.count || !endpoint->cookie_path[0] ||
        access(endpoint->cookie_path, F_OK) == 0 || errno != ENOENT)
        return ENDPOINTS_FOUND;
    if (is_running(&choice))
        error_format(
            error,
            "the node in %s runs, but has no cookie; set server=1 in its configuration and "
            "restart it or, if it was given -rpcpassword, give --user and --pass",
            node->conf.directory);
    else
        error_format(error, "there is no cookie at %s; start the node, or give --datadir or --url",
                     endpoint->cookie_path);
    return ENDPOINTS_NO_NODE;
}

static enum endpoints_result discover_one(struct endpoints *nodes, struct error *error,
                                          const struct options *options)
{
    struct rpc_discovery discovery;
    rpc_discover(&discovery, options->chains, options->chain.name, options->datadir);
    enum endpoints_result result = use_discovered(nodes, error, &discovery, options);
    free(discovery.nodes);
    return result;
}

enum endpoints_result endpoints_find(struct endpoints *nodes, struct error *error,
                                     const struct options *options)
{
    memset(nodes, 0, sizeof *nodes);
    if (options->is_pool) {
        error_format(error, "%s is a pool, not a node", options->urls.endpoints[0].url);
        return ENDPOINTS_WRONG_USAGE;
    }
    enum endpoints_result result = options->urls.count > 0 ? complete_urls(nodes, error, options)
                                                           : discover_one(nodes, error, options);
    for (size_t i = 0; i < nodes->count && options->ca_file; i++)
        COPY(nodes->endpoints[i].ca_file, options->ca_file);
    return result;
}
