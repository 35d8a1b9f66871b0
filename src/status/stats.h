/* What adit is doing, as plain data: a snapshot of each part of the run, and the figures that
 * follow from a series of them. Text is as it came, and is cleaned where it is shown. */
#pragma once

#include "src/device/supervisor.h"
#include "src/node/nodes.h"
#include "src/stratum/status.h"
#include "src/submit/submitter.h"

enum {
    STATUS_HISTORY_MAX = 360,
    STATUS_HISTORY_STEP = 10, /* seconds */
    STATUS_SAMPLES = 4,       /* the rate is taken over the last three or four steps */
    STATUS_DAY = 86400,
};

/* Zero, NULL or empty stands for "not known yet". Work and rates count results: hashes, or
 * solutions if the algorithm is Equihash. */
struct status_snapshot {
    double clock;   /* clock_now() */
    double seconds; /* since the run began */

    bool has_job;
    struct error wait;   /* what the run waits for before it can start */
    struct error pause;  /* why the devices rest on purpose */
    bool pauses_workers; /* and remote miners too */
    struct error hold;   /* why else they may not search the job */

    /* Of the latest job. */
    const struct nodes_chain *chain;
    const struct block_algorithm *algorithm;
    char payee[BLOCK_ADDRESS_SIZE];
    uint32_t height;
    uint64_t reward;
    double block_work; /* expected results for one block */

    struct nodes_status nodes;
    struct submitter_status blocks;
    struct device_status devices[GPU_DEVICES_MAX];
    size_t device_count;
    struct stratum_server_status server;
    struct stratum_client_status client;
    uint64_t generate_done, generate_total; /* the total is 0 unless the command is `generate` */
};

enum status_state {
    STATUS_STARTING,
    STATUS_MINING,
    STATUS_READY,  /* it has no device of its own, and work for any miner that connects */
    STATUS_PAUSED, /* on purpose: by the chain's rules, a pacing option or the user */
    STATUS_IDLE,   /* no current work, or no device to do it */
};

struct status_health {
    enum status_state state;
    struct error reason; /* while mining: empty, or why the work is doubtful */
    bool is_healthy;
    bool needs_restart;              /* something is stuck that waiting will not fix */
    bool is_stuck[OPTIONS_URLS_MAX]; /* each node's poller */
    double progress; /* `seconds` when the devices last did something, or had no cause to */
};

/* What is kept across restarts. */
struct status_effort {
    double blocks;    /* the work since the last accepted block, in average blocks */
    double best_work; /* of the best share ever */
};

/* The last snapshot, and what follows from it and those before. A figure that cannot be known is
 * NAN. */
struct status_report {
    struct status_snapshot now;
    struct status_health health;
    struct status_effort effort;

    const char *unit; /* "H/s" or "Sol/s" */
    double rate;      /* of devices and remote miners */
    double device_rates[GPU_DEVICES_MAX];
    double history[STATUS_HISTORY_MAX]; /* the rate in each past step, oldest first */
    size_t history_count;
    double peak_rate; /* the highest in the history */

    double network_rate;
    double share; /* of the network's rate, 0 to 1 */
    double seconds_to_block;
    double chance_in_a_day;        /* of one block or more, 0 to 1 */
    double difficulty, best_share; /* as the node counts them, or else as Stratum does */

    double reward, coins_a_day;
    double watts;            /* of the devices that measure it */
    double cost_a_day;       /* of that power */
    double break_even_price; /* of a coin, for those devices */
};

/* What stats_update remembers. It starts zeroed. */
struct stats {
    const struct block_algorithm *algorithm;
    double seconds;
    double remote_work;
    struct stats_device {
        enum device_state state;
        uint64_t attempts, solutions;
        uint64_t results; /* each in the unit of the algorithm at its time */
        /* Where it last began to mine, so that time spent starting or idle does not dilute its
         * rate. */
        double start_seconds;
        uint64_t start_results;
        double step_rate; /* since the last snapshot, for want of better */
    } devices[GPU_DEVICES_MAX];
    struct stats_sample {
        double seconds;
        uint64_t results[GPU_DEVICES_MAX];
    } samples[STATUS_SAMPLES]; /* oldest first, a history step apart */
    size_t sample_count;
};

/* What happened between two snapshots. */
struct stats_step {
    bool has_progress; /* a device has finished a batch */
    struct status_effort effort;
};

/* Works out the rates and the history once `report->now` is new. The report starts zeroed too. */
struct stats_step stats_update(struct stats *stats, struct status_report *report);

/* Works out the odds and the money from the snapshot, the rates and the effort. `power_price` is
 * that of a kWh, or 0. */
void stats_forecast(struct status_report *report, double power_price);

/* The found block's confirmations, and how many its reward needs; 0 and 0 unless it is waiting to
 * mature. */
struct status_confirmations {
    uint32_t have, need;
};

struct status_confirmations status_confirmations(const struct status_snapshot *now,
                                                 const struct submitter_block *block);

/* Turns a snapshot's zero for "not known" into a report's NAN. */
double status_known(double value);

/* "H/s" or "Sol/s". Takes NULL. */
const char *status_unit(const struct block_algorithm *algorithm);

/* The name that users and scripts see, such as "too hot". */
const char *status_device_state_name(enum device_state state);
