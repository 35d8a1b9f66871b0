/* What the user asked for: the command line over the configuration file over the defaults. */
#pragma once

#include "block/algorithm.h"
#include "block/error.h"
#include "block/target.h"
#include "rpc/endpoint.h"

#include <stdio.h>

enum {
    OPTIONS_URLS_MAX = 16,
    OPTIONS_DEVICES_MAX = 64,
};

enum options_command {
    OPTIONS_MINE,
    OPTIONS_GENERATE,
    OPTIONS_CHECK,
    OPTIONS_DEVICES,
    OPTIONS_BENCH,
    OPTIONS_SOLVE,
    OPTIONS_BLOCKS,
    OPTIONS_STATUS,
    OPTIONS_HELP,    /* -h: call options_print_help. No other member is meaningful */
    OPTIONS_VERSION, /* -V: likewise */
};

/* All nodes or all pools. A node's is as typed, with any credentials of its own, and endpoints_find
 * completes it. A pool's is complete: its `user` is the worker's name, and is never empty. */
struct options_urls {
    size_t count;
    struct rpc_endpoint endpoints[OPTIONS_URLS_MAX];
};

/* One for every URL without credentials of its own, or one for each of them in their order. */
struct options_cookies {
    size_t count;
    char paths[OPTIONS_URLS_MAX][PATH_MAX];
};

/* In lower case, each once: "cuda:0", "opencl:1", "cpu", or "1" for the second default GPU. */
struct options_devices {
    bool is_none; /* -d none, and then count is 0 */
    size_t count; /* 0 for the default devices */
    char ids[OPTIONS_DEVICES_MAX][16];
};

/* --chain NAME[:NETWORK], or NETWORK alone. Each is empty unless given. */
struct options_chain {
    char name[64];    /* as the table of chains spells it */
    char network[16]; /* "main", "test" or "regtest" */
};

struct options_bind {
    char host[RPC_HOST_SIZE]; /* for getaddrinfo: no brackets; "127.0.0.1" for a bare port; empty if
                                 off */
    unsigned port;            /* 0 asks for any free port */
};

struct options_target {
    bool is_set;
    struct block_target value;
};

struct options_parent {
    bool is_set;
    struct block_id id;
};

struct options_seed {
    bool is_set;
    uint64_t value;
};

struct options_interval {
    bool is_set;
    double seconds; /* may be 0 */
};

/* In the order given, in lower-case hex: 64 digits are a transaction's id as the node prints it,
 * and any other even number is a whole transaction. */
struct options_transactions {
    size_t count;
    char **items;
};

struct block_chains;

/* A string is NULL unless it was given or has a default, and is never empty. Times are seconds.
 * An option that the command does not take, or that is for nodes when the command line names pools,
 * is as if not given. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, ordered for reading */
struct options {
    enum options_command command;
    uint64_t block_count;              /* generate's N, at least 1 */
    const char *config;                /* the configuration file that was read */
    const struct block_chains *chains; /* the built-in chains with the user's sections applied */

    /* The node. Only endpoints_find needs the first six. */
    struct options_urls urls;
    const char *user;
    const char *pass;
    struct options_cookies cookies;
    const char *datadir;
    const char *ca_file;
    struct options_chain chain;
    const char *zmq; /* "tcp://127.0.0.1:28332"; NULL for what the node announces */
    bool longpoll;
    double refresh;     /* above 0 */
    double rpc_timeout; /* above 0 */

    /* Stratum. */
    bool is_pool;            /* the URLs are pools; never for generate */
    double difficulty_scale; /* divides a pool's mining.set_difficulty; 1 by default */
    struct options_bind stratum_bind;
    const char *stratum_pass;
    double stratum_difficulty; /* 0 unless given */

    /* The block. */
    const struct block_algorithm *algo; /* NULL unless given, for bench and solve too */
    const char *pers;                   /* exactly BLOCK_PERS_SIZE bytes */
    bool pers_is_auto;                  /* --pers auto, and then pers is NULL */
    const char *coinbase_addr;          /* generate's ADDRESS too */
    const char *coinbase_sig;

    /* The devices. */
    struct options_devices devices;
    unsigned threads;       /* 0 for one a core */
    unsigned max_temp;      /* degrees Celsius; 0 for no limit */
    unsigned intensity;     /* percent, 1 to 100 */
    uint64_t max_memory;    /* bytes a device; 0 for no cap */
    unsigned shared_memory; /* KiB: 32, 48, 64, 99 or 227; 0 for the best */

    /* The program. */
    const char *state_dir; /* may not exist yet; NULL only for a user with no home directory */
    struct options_bind api_bind;
    double time_limit; /* 0 for none */
    bool json;
    bool quiet; /* never together with debug */
    bool debug;

    /* mine and check. */
    struct options_interval interval;
    bool when_mempool;
    double max_difficulty; /* 0 for none */
    const char *on_event;  /* a command for sh -c; generate has it too */
    double power_price;    /* of a kWh; 0 unless given */

    /* generate. */
    bool empty; /* never together with transactions */
    struct options_transactions transactions;
    bool no_submit;
    struct options_parent parent;
    uint32_t block_time; /* Unix time; 0 unless given */
    struct options_seed seed;
    bool wait;

    /* status: its URL, or else where --api-bind listens. Always set for that command. */
    struct rpc_endpoint status_server;

    /* bench and solve. */
    double seconds;  /* above 0 */
    uint64_t nonces; /* 1 to 2^32; 0 unless given */
    struct options_target target;
};

/* Reads the command line and the configuration file, and overwrites every password in argv, so
 * call it first, before any thread starts. Returns NULL on wrong usage or configuration. */
MUST_USE const struct options *options_parse(struct error *error, int argc, char **argv);

/* Takes NULL. */
void options_free(const struct options *options);

void options_print_help(FILE *out);
