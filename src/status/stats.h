/* What adit is doing, as plain data. The mining loop publishes snapshots to a board; the terminal
 * view and the status server read reports from it. Text is copied as it came, and cleaned here. */
#pragma once

#include "src/device/supervisor.h"
#include "src/journal/found_block.h"

#include <stdio.h>
#include <time.h>

enum {
    STATUS_NODES_MAX = 16,
    STATUS_FINDS_MAX = 10,
    STATUS_HISTORY_MAX = 360,
    STATUS_HISTORY_STEP = 10, /* seconds */
};

enum status_state {
    STATUS_STARTING,
    STATUS_MINING,
    STATUS_PAUSED, /* by the chain's own rules; it ends unaided and counts as healthy */
    STATUS_IDLE,   /* no current work, or no device to do it */
};

struct status_node {
    char url[256];     /* without credentials */
    char name[128];    /* what the node calls itself; may be empty */
    char trouble[512]; /* the last failure; may be empty */
    bool is_up;
    bool is_in_use;
};

struct status_find {
    uint32_t height;
    char id[65];
    char reward[48]; /* "6.25 BTG" */
    enum block_state state;
    time_t time;
};

/* Zero or empty stands for "not known yet". Work and rates count results: hashes, or solutions if
 * the algorithm is Equihash. */
struct status_snapshot {
    double seconds; /* since mining began, by a monotonic clock */
    enum status_state state;
    char reason[512]; /* for any state but mining */

    char chain[64];
    char network[16];
    const struct block_algorithm *algorithm;
    char payee[256];
    uint32_t height;     /* of the block being mined */
    double block_work;   /* expected results for one block */
    double network_rate; /* results a second */
    uint64_t templates;  /* fetched so far */

    struct status_node nodes[STATUS_NODES_MAX];
    size_t node_count;
    struct device_status devices[GPU_DEVICES_MAX]; /* each keeps its place between snapshots */
    size_t device_count;

    uint64_t blocks[BLOCK_STATES];              /* how many finds are in each state */
    struct status_find finds[STATUS_FINDS_MAX]; /* newest first */
    size_t find_count;
    uint64_t generate_done, generate_total; /* the total is 0 unless the command is `generate` */
};

/* The last snapshot, and what follows from it and those before. A figure that cannot be known yet
 * is NAN. */
struct status_report {
    struct status_snapshot now;
    double age;       /* seconds since it was published */
    const char *unit; /* "H/s" or "Sol/s" */
    double rate;      /* over the last 30 seconds or so */
    double device_rates[GPU_DEVICES_MAX];
    double share; /* of the network's rate, 0 to 1 */
    double seconds_to_block;
    double chance_in_a_day;             /* of one block or more, 0 to 1 */
    double history[STATUS_HISTORY_MAX]; /* the rate in each past step, oldest first */
    size_t history_count;
    double peak_rate; /* the highest in the history */
};

/* Any thread may publish to a board or read it. */
struct status_board;

/* Returns NULL if memory is short. */
MUST_USE struct status_board *status_open(struct error *error);

/* Takes NULL. */
void status_close(struct status_board *board);

/* Copies the snapshot. Call it about twice a second, also while waiting for a node: /healthz fails
 * once the calls stop. */
void status_publish(struct status_board *board, const struct status_snapshot *snapshot);

void status_read(struct status_board *board, struct status_report *report);

/* Turns a snapshot's zero for "not known" into a report's NAN. */
double status_known(double value);

typedef void status_writer(FILE *out, const struct status_report *report);

/* What `writer` makes of the report, as a string to free(). NULL if memory is short. */
char *status_format(status_writer *writer, const struct status_report *report);

/* Writes the state with its reason, such as "idle: the node is syncing". */
void status_write_state(FILE *out, const struct status_snapshot *snapshot);

/* The names that users and scripts see, such as "too hot". */
const char *status_state_name(enum status_state state);
const char *status_device_state_name(enum device_state state);
const char *status_node_state_name(const struct status_node *node);
