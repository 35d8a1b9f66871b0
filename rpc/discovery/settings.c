#include "rpc/discovery/settings.h"

#include "rpc/discovery/syntax.h"
#include "rpc/paths.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COOKIE ".cookie"

enum {
    INCLUDES_MAX = 64
};

/* A node's files, as rpc/discovery/syntax.h gives them, seen from one network. */
struct network_files {
    const struct block_chain *chain;
    const struct rpc_nodefiles *files;
    json_t *file;
    json_t *settings;
};

static const char *first(const json_t *values)
{
    return json_string_value(json_array_get(values, 0));
}

/* Without a port in the text, the one in `conf` stays. */
static bool read_listener(struct rpc_nodeconf *conf, struct error *error, const char *text)
{
    char host[RPC_HOST_SIZE];
    struct rpc_endpoint endpoint;
    if (!rpc_text_host_port(host, &conf->port, text) ||
        !rpc_endpoint_of_listener(&endpoint, error, host, 1))
        return error_set(error, "the RPC address is not HOST or HOST:PORT");
    memcpy(conf->host, endpoint.host, sizeof conf->host);
    return true;
}

/* Bitcoin Core, and Zcash's C++ nodes */

static json_t *in_section(const struct network_files *node, const char *name)
{
    char key[64];
    snprintf(key, sizeof key, "%s.%s", block_network_names[node->chain->network], name);
    return node->chain->dialect == BLOCK_DIALECT_CORE ? json_object_get(node->file, key) : NULL;
}

/* The values from the source of highest precedence that mentions the key. */
static json_t *lookup(const struct network_files *node, const char *name)
{
    json_t *values = json_object_get(node->settings, name);
    if (!values)
        values = in_section(node, name);
    bool top_is_for_main = node->chain->dialect == BLOCK_DIALECT_CORE &&
                           (strcmp(name, "rpcport") == 0 || strcmp(name, "rpcbind") == 0);
    if (!values && !(top_is_for_main && node->chain->network != BLOCK_MAIN))
        values = json_object_get(node->file, name);
    return values;
}

static bool is_network_switched_on(const struct network_files *node, const char *name)
{
    const json_t *values = json_object_get(node->file, name);
    size_t count = json_array_size(values);
    size_t winner = node->chain->dialect == BLOCK_DIALECT_CORE ? count - 1 : 0;
    return count > 0 && rpc_nodefile_is_on(json_string_value(json_array_get(values, winner)));
}

static const char *selected_network(const struct network_files *node)
{
    if (is_network_switched_on(node, "regtest"))
        return block_network_names[BLOCK_REGTEST];
    if (is_network_switched_on(node, "testnet"))
        return block_network_names[BLOCK_TEST];
    if (is_network_switched_on(node, "signet"))
        return "signet";
    const char *chain = first(json_object_get(node->file, "chain"));
    return chain && node->chain->dialect == BLOCK_DIALECT_CORE ? chain
                                                               : block_network_names[BLOCK_MAIN];
}

static bool read_includes(const struct network_files *node, struct error *error)
{
    /* The list is a copy, so that an included file cannot add to it. */
    json_t *names = json_array();
    json_array_extend(names, in_section(node, "includeconf"));
    json_array_extend(names, json_object_get(node->file, "includeconf"));
    bool is_read = json_array_size(names) <= INCLUDES_MAX ||
                   error_set(error, "includeconf is given over %d times", INCLUDES_MAX);
    for (size_t i = 0; is_read && i < json_array_size(names); i++) {
        char path[PATH_MAX];
        is_read = rpc_path_join(path, error, node->files->datadir,
                                json_string_value(json_array_get(names, i))) &&
                  rpc_nodefile_read_conf(node->file, error, path);
    }
    json_decref(names);
    return is_read;
}

static bool read_settings(const struct network_files *node, struct error *error,
                          const char *directory)
{
    const json_t *names = lookup(node, "settings");
    const char *name = names ? first(names) : "settings.json";
    char path[PATH_MAX];
    return !name || (rpc_path_join(path, error, directory, name) &&
                     rpc_nodefile_read_settings(node->settings, error, path));
}

/* Where the node's own client would call, which shows a port that was moved or is forwarded. */
static void read_client_address(struct rpc_nodeconf *conf, const struct network_files *node)
{
    const char *text = first(lookup(node, "rpcconnect"));
    struct rpc_nodeconf client = *conf;
    struct error ignored; /* as the node ignores the key */
    if (!text || !read_listener(&client, &ignored, text))
        return;
    if (rpc_host_is_loopback(client.host))
        *conf = client;
    else
        conf->has_remote_client = true;
}

static bool read_address(struct rpc_nodeconf *conf, struct error *error,
                         const struct network_files *node)
{
    read_client_address(conf, node);
    const char *text = first(lookup(node, "rpcport"));
    long port = text ? strtol(text, NULL, 10) : conf->port; /* the node stops at a non-digit too */
    if (text && (port < 1 || port > UINT16_MAX))
        return error_set(error, "the RPC port is not a number from 1 to 65535");
    conf->port = (unsigned)port;
    if (!first(lookup(node, "rpcallowip"))) /* then the node ignores rpcbind */
        return true;
    const json_t *listeners = lookup(node, "rpcbind");
    bool is_read = true;
    /* The node, too, passes over an address that it cannot bind. */
    for (size_t i = 0; i < json_array_size(listeners); i++) {
        conf->port = (unsigned)port;
        is_read = read_listener(conf, error, json_string_value(json_array_get(listeners, i)));
        if (is_read && rpc_host_is_loopback(conf->host))
            break;
    }
    return is_read;
}

static bool read_secret(char out[RPC_SECRET_MAX], struct error *error,
                        const struct network_files *node, const char *name)
{
    const char *value = first(lookup(node, name));
    return snprintf(out, RPC_SECRET_MAX, "%s", value ? value : "") < RPC_SECRET_MAX ||
           error_set(error, "%s is over %d bytes long", name, RPC_SECRET_MAX - 1);
}

static bool read_bitcoin(struct rpc_nodeconf *conf, struct error *error,
                         const struct network_files *node)
{
    const bool is_core = node->chain->dialect == BLOCK_DIALECT_CORE;
    if (is_core && !read_includes(node, error))
        return false;
    conf->is_selected =
        strcmp(selected_network(node), block_network_names[node->chain->network]) == 0;

    const char *moved = node->files->is_datadir_typed ? NULL : first(lookup(node, "datadir"));
    if (!rpc_path_join(conf->directory, error, moved && moved[0] ? moved : node->files->datadir,
                       node->chain->subdir) ||
        (is_core && !read_settings(node, error, conf->directory)))
        return false;

    const char *cookie = first(lookup(node, "rpccookiefile"));
    conf->port = node->chain->rpc_port;
    return rpc_path_join(conf->cookie_path, error, conf->directory, cookie ? cookie : COOKIE) &&
           read_secret(conf->user, error, node, "rpcuser") &&
           read_secret(conf->password, error, node, "rpcpassword") &&
           read_address(conf, error, node);
}

/* Zebra */

static enum block_network zebra_network(json_t *file)
{
    /* In place of a name, a table may give a regtest's "params", or a custom test network's. */
    const char *name = first(json_object_get(file, "network.network"));
    if (name && strcmp(name, "Mainnet") == 0)
        return BLOCK_MAIN;
    if (name)
        return strcmp(name, "Regtest") == 0 || strstr(name, "params") ? BLOCK_REGTEST : BLOCK_TEST;
    static const char table[] = "network.network.";
    enum block_network network = BLOCK_MAIN;
    const char *key;
    json_t *values;
    json_object_foreach(file, key, values) {
        if (strncmp(key, table, strlen(table)) == 0)
            network = strncmp(key + strlen(table), "params", 6) == 0 ? BLOCK_REGTEST : BLOCK_TEST;
    }
    return network;
}

static bool is_zebra_switch_off(const char *value)
{
    static const char *const words[] = {"false", "0", "no", "off"};
    for (size_t i = 0; value && i < COUNT_OF(words); i++)
        if (strcasecmp(value, words[i]) == 0)
            return true;
    return false;
}

static bool read_zebra(struct rpc_nodeconf *conf, struct error *error,
                       const struct network_files *node)
{
    /* A fork reads Zebra's variables, and its own over them. */
    rpc_nodefile_read_environment(node->file, "zebra");
    rpc_nodefile_read_environment(node->file, node->chain->name);
    conf->is_selected = zebra_network(node->file) == node->chain->network;
    const char *directory = first(json_object_get(node->file, "rpc.cookie_dir"));
    const struct rpc_nodefiles *files = node->files;
    /* The file may name the folder as a container sees it. */
    if (directory && files->is_datadir_typed && access(directory, F_OK) != 0)
        directory = NULL;
    /* A file that names none may lie anywhere, and leaves the cookie in the usual folder. */
    bool is_usual = !directory && !files->is_datadir_typed && node->chain->datadir[0] &&
                    strncmp(files->conf, files->datadir, strlen(files->datadir)) == 0;
    if (!(is_usual
              ? rpc_path_default(conf->directory, error, node->chain->datadir)
              : rpc_path_join(conf->directory, error, "", directory ? directory : files->datadir)))
        return false;
    if (!is_zebra_switch_off(first(json_object_get(node->file, "rpc.enable_cookie_auth"))) &&
        !rpc_path_join(conf->cookie_path, error, conf->directory, COOKIE))
        return false;
    const char *listener = first(json_object_get(node->file, "rpc.listen_addr"));
    return !listener || read_listener(conf, error, listener);
}

bool rpc_nodeconf_read(struct rpc_nodeconf *conf, struct error *error,
                       const struct block_chain *chain, const struct rpc_nodefiles *files)
{
    *conf = (struct rpc_nodeconf){.host = "127.0.0.1"};
    const struct network_files node = {chain, files, json_object(), json_object()};
    const bool is_toml = chain->dialect == BLOCK_DIALECT_TOML;
    bool is_read =
        (is_toml ? rpc_nodefile_read_toml : rpc_nodefile_read_conf)(node.file, error, files->conf);
    if (is_read && !(is_toml ? read_zebra : read_bitcoin)(conf, error, &node))
        is_read = error_set(error, "%s: %s", files->conf, error->text);
    json_decref(node.file);
    json_decref(node.settings);
    return is_read;
}
