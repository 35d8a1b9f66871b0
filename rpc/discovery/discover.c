#include "rpc/discovery/discover.h"

#include "rpc/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A configuration file of unknown name. Forks with masternodes keep their list in another. */
#define ANY_CONF "!(*node).conf"

/* What shows that a node serves a network now, in rising order of weight. */
enum evidence {
    LOCK_FREE,
    NO_EVIDENCE,
    COOKIE, /* which can outlast a crash */
    LOCK_HELD,
};

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* Gives the path of the directory's first entry that matches a shell pattern. */
static bool find_entry(char path[PATH_MAX], const char *directory, const char *pattern)
{
    DIR *entries = opendir(directory);
    if (!entries)
        return false;
    const struct dirent *entry = readdir(entries);
    while (entry && fnmatch(pattern, entry->d_name, FNM_EXTMATCH) != 0)
        entry = readdir(entries);
    struct error too_long;
    bool is_found = entry && rpc_path_join(path, &too_long, directory, entry->d_name);
    closedir(entries);
    return is_found;
}

/* Bitcoin's descendants lock this file for as long as they run. Asking takes no lock. */
static enum evidence ask_lock(const char *directory)
{
    char path[PATH_MAX];
    struct error too_long;
    if (!rpc_path_join(path, &too_long, directory, ".lock"))
        return NO_EVIDENCE;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return NO_EVIDENCE;
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    int failed = fcntl(file, F_GETLK, &lock);
    close(file);
    return failed ? NO_EVIDENCE : lock.l_type == F_UNLCK ? LOCK_FREE : LOCK_HELD;
}

/* A directory or a cookie that several networks share speaks only for the selected one. */
static enum evidence find_evidence(const struct rpc_local_node *networks, size_t index)
{
    const struct rpc_nodeconf *conf = &networks[index].conf;
    bool owns_cookie = true;
    for (size_t i = 0; i < BLOCK_NETWORK_COUNT && !conf->is_selected; i++) {
        if (i != index && strcmp(networks[i].conf.directory, conf->directory) == 0)
            return NO_EVIDENCE;
        owns_cookie &= i == index || strcmp(networks[i].conf.cookie_path, conf->cookie_path) != 0;
    }
    enum evidence lock = ask_lock(conf->directory);
    if (lock != NO_EVIDENCE)
        return lock;
    return owns_cookie && exists(conf->cookie_path) ? COOKIE : NO_EVIDENCE;
}

/* Returns whether any of the networks is running. */
static bool judge_presence(struct rpc_local_node *networks)
{
    enum evidence evidence[BLOCK_NETWORK_COUNT], strongest = NO_EVIDENCE;
    bool has_free_lock = false;
    for (size_t i = 0; i < BLOCK_NETWORK_COUNT; i++) {
        evidence[i] = find_evidence(networks, i);
        strongest = evidence[i] > strongest ? evidence[i] : strongest;
        has_free_lock |= evidence[i] == LOCK_FREE;
    }
    for (size_t i = 0; i < BLOCK_NETWORK_COUNT; i++) {
        struct rpc_local_node *node = &networks[i];
        if (strongest >= COOKIE)
            node->presence = evidence[i] == strongest ? RPC_RUNNING : RPC_POSSIBLE;
        else
            node->presence = node->conf.is_selected ? RPC_CONFIGURED : RPC_POSSIBLE;
        node->is_stopped = evidence[i] == LOCK_FREE || (has_free_lock && strongest < COOKIE);
    }
    return strongest >= COOKIE;
}

/* In all that follows, `chain` is the first of a chain's neighbouring networks. */

/* Reads into the first free places of the list, which are the caller's to keep. */
static bool read_networks(struct rpc_discovery *discovery, const struct block_chain *chain,
                          const struct rpc_nodefiles *files)
{
    for (size_t i = 0; i < BLOCK_NETWORK_COUNT; i++) {
        struct rpc_local_node *node = &discovery->nodes[discovery->count + i];
        *node = (struct rpc_local_node){.chain = &chain[i]};
        if (!rpc_nodeconf_read(&node->conf, &discovery->fault, &chain[i], files))
            return false;
    }
    return true;
}

/* Gives an empty path if the chain names no file. */
static void conf_path(char path[PATH_MAX], const struct block_chain *chain, const char *datadir)
{
    struct error ignored;
    if (!chain->conf[0] ||
        !(chain->conf[0] == '~' ? rpc_path_default(path, &ignored, chain->conf)
                                : rpc_path_join(path, &ignored, datadir, chain->conf)))
        path[0] = '\0';
}

/* A second node program for a coin, with the first one's dialect, falls back on that one's file. */
static void usual_conf(char path[PATH_MAX], const struct block_chains *chains,
                       const struct block_chain *chain, const char *datadir)
{
    const struct block_chain *model = block_chains_find(chains, chain->coin, BLOCK_MAIN);
    conf_path(path, chain, datadir);
    if (!exists(path) && exists(datadir) && model && model->dialect == chain->dialect &&
        chain->dialect == BLOCK_DIALECT_TOML)
        conf_path(path, model, datadir);
}

static bool usual_datadir(char path[PATH_MAX], const struct block_chain *chain)
{
    struct error no_home;
    return chain->datadir[0] && rpc_path_default(path, &no_home, chain->datadir);
}

static void add_datadir(struct rpc_discovery *discovery, const struct block_chains *chains,
                        const struct block_chain *chain, const char *datadir)
{
    /* A node of the flat dialect does not start without a file, so that has another name if the
     * usual one is missing, as a Komodo smart chain's has. */
    char conf[PATH_MAX];
    bool takes_any = !chain->conf[0] || chain->dialect == BLOCK_DIALECT_FLAT;
    if (!find_entry(conf, datadir, basename(chain->conf)) &&
        !(takes_any && find_entry(conf, datadir, ANY_CONF)))
        usual_conf(conf, chains, chain, datadir);

    /* -datadir overrides a datadir in the file, but the node may have been started without it. */
    static const bool readings[] = {true, false, true};
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        if (!read_networks(discovery, chain, &(struct rpc_nodefiles){datadir, readings[i], conf}))
            return;
        if (judge_presence(&discovery->nodes[discovery->count]))
            break;
    }
    discovery->count += BLOCK_NETWORK_COUNT;
}

static void look_in_usual_place(struct rpc_discovery *discovery, const struct block_chains *chains,
                                const struct block_chain *chain)
{
    char datadir[PATH_MAX], conf[PATH_MAX];
    if (!usual_datadir(datadir, chain))
        return;
    usual_conf(conf, chains, chain, datadir);
    struct rpc_local_node *networks = &discovery->nodes[discovery->count];
    if (!read_networks(discovery, chain, &(struct rpc_nodefiles){datadir, false, conf}))
        return;
    judge_presence(networks);
    bool is_set_by_environment = chain->dialect == BLOCK_DIALECT_TOML && networks->conf.port;
    if (exists(conf) || exists(datadir) || is_set_by_environment)
        discovery->count += BLOCK_NETWORK_COUNT;
}

static bool is_usual_datadir(const struct block_chain *chain, const char *datadir)
{
    char usual[PATH_MAX];
    struct stat a, b;
    return usual_datadir(usual, chain) && stat(usual, &a) == 0 && stat(datadir, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Most nodes name it after themselves: litecoin.conf goes with litecoind.pid. */
static bool has_own_pid_file(const struct block_chain *chain, const char *datadir)
{
    char name[BLOCK_TEXT_SIZE + 8], path[PATH_MAX];
    snprintf(name, sizeof name, "%.*sd.pid", (int)strcspn(chain->conf, "."), chain->conf);
    struct error too_long;
    for (size_t i = 0; i < BLOCK_NETWORK_COUNT; i++)
        if (rpc_path_join(path, &too_long, datadir, chain[i].subdir) &&
            rpc_path_join(path, &too_long, path, name) && exists(path))
            return true;
    return false;
}

static bool is_recognised(const struct block_chain *chain, const char *datadir)
{
    char conf[PATH_MAX];
    return find_entry(conf, datadir, basename(chain->conf)) || is_usual_datadir(chain, datadir) ||
           has_own_pid_file(chain, datadir);
}

/* Such as ~/.litecoin/regtest, where the cookie lies: read as a data directory, it would be taken
 * for the main network's. */
static bool is_network_folder(const struct block_chains *chains, const char *folder)
{
    char real[PATH_MAX], path[PATH_MAX];
    if (!realpath(folder, real) || !find_entry(path, real, ".cookie") ||
        find_entry(path, real, ANY_CONF))
        return false;
    for (size_t i = 0; i < chains->count; i++)
        if (chains->items[i].subdir[0] && strcmp(basename(real), chains->items[i].subdir) == 0)
            return true;
    return false;
}

void rpc_discover(struct rpc_discovery *discovery, const struct block_chains *chains,
                  const char *name, const char *datadir)
{
    *discovery = (struct rpc_discovery){.nodes = calloc(chains->count, sizeof *discovery->nodes)};
    if (!discovery->nodes) {
        error_format(&discovery->fault, "out of memory");
        return;
    }
    char inside[PATH_MAX]; /* so that a file is reported as no directory */
    if (datadir && !rpc_path_join(inside, &discovery->fault, datadir, "."))
        return;
    if (datadir && access(inside, X_OK) != 0) {
        discovery->is_absent = errno != EACCES && errno != ENOTDIR;
        error_format(&discovery->fault, "cannot enter %s: %s", datadir, strerror(errno));
        return;
    }
    if (datadir && is_network_folder(chains, datadir) &&
        rpc_path_join(inside, &discovery->fault, datadir, ".."))
        datadir = inside;
    for (size_t i = 0; i < chains->count; i += BLOCK_NETWORK_COUNT) {
        const struct block_chain *chain = &chains->items[i];
        if (name[0] && !block_chain_is(chain, name))
            continue;
        if (!datadir)
            look_in_usual_place(discovery, chains, chain);
        else if (is_recognised(chain, datadir))
            add_datadir(discovery, chains, chain, datadir);
    }
    if (datadir && discovery->count == 0 && !discovery->fault.text[0])
        add_datadir(discovery, chains,
                    block_chains_find(chains, name[0] ? name : BLOCK_UNLISTED_CHAIN, BLOCK_MAIN),
                    datadir);
}
