#include "src/status/stats.h"

#include "src/util/clock.h"
#include "src/util/log.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MARKS = 4, /* the rate is taken over the last three or four history steps */
    DAY = 86400,
};

/* The devices' counts at one moment. */
struct mark {
    double seconds;
    uint64_t results[GPU_DEVICES_MAX];
};

struct status_board {
    pthread_mutex_t lock;
    struct status_report report;
    double published_at;
    uint64_t results[GPU_DEVICES_MAX]; /* in the unit of the algorithm at the time */
    struct mark marks[MARKS];          /* oldest first, a history step apart */
    size_t mark_count;
    /* Where each device's present spell of mining began, so that time spent starting up or idle
     * does not dilute its rate. */
    struct {
        double seconds;
        uint64_t results;
    } spells[GPU_DEVICES_MAX];
};

static bool counts_solutions(const struct status_snapshot *snapshot)
{
    return snapshot->algorithm && snapshot->algorithm->family == BLOCK_EQUIHASH;
}

/* Adds what is new in the snapshot to the board's counts. */
static void count_results(struct status_board *board, const struct status_snapshot *snapshot)
{
    const struct status_snapshot *last = &board->report.now;
    for (size_t i = 0; i < snapshot->device_count; i++) {
        const struct device_status *device = &snapshot->devices[i], *before = &last->devices[i];
        board->results[i] += counts_solutions(snapshot) ? device->solutions - before->solutions
                                                        : device->attempts - before->attempts;
        if (before->state != DEVICE_MINING || last->algorithm != snapshot->algorithm) {
            board->spells[i].seconds = snapshot->seconds;
            board->spells[i].results = board->results[i];
        }
    }
}

#define CLEAN(array) log_clean(array, sizeof(array), array)

static void clean(struct status_snapshot *snapshot)
{
    CLEAN(snapshot->reason);
    CLEAN(snapshot->chain);
    CLEAN(snapshot->network);
    CLEAN(snapshot->payee);
    for (size_t i = 0; i < snapshot->node_count; i++) {
        CLEAN(snapshot->nodes[i].url);
        CLEAN(snapshot->nodes[i].name);
        CLEAN(snapshot->nodes[i].trouble);
    }
    for (size_t i = 0; i < snapshot->device_count; i++)
        CLEAN(snapshot->devices[i].name);
    for (size_t i = 0; i < snapshot->find_count; i++)
        CLEAN(snapshot->finds[i].reward);
}

/* Adds a free place at the end of an array, dropping its oldest item if it is full. */
static void *append(void *items, size_t *count, size_t capacity, size_t item_size)
{
    if (*count == capacity)
        memmove(items, (char *)items + item_size, --*count * item_size);
    return (char *)items + (*count)++ * item_size;
}

static void record_history(struct status_board *board)
{
    struct status_report *report = &board->report;
    const struct mark *last = &board->marks[board->mark_count - 1];
    struct mark mark = {.seconds = report->now.seconds};
    double steps =
        floor(mark.seconds / STATUS_HISTORY_STEP) - floor(last->seconds / STATUS_HISTORY_STEP);
    if (steps < 1)
        return;

    double found = 0;
    for (size_t i = 0; i < report->now.device_count; i++) {
        mark.results[i] = board->results[i];
        found += (double)(mark.results[i] - last->results[i]);
    }
    double rate = found / (mark.seconds - last->seconds);
    for (int i = 0; i < fmin(steps, STATUS_HISTORY_MAX); i++)
        *(double *)append(report->history, &report->history_count, STATUS_HISTORY_MAX,
                          sizeof rate) = rate;
    *(struct mark *)append(board->marks, &board->mark_count, MARKS, sizeof mark) = mark;
}

static double device_rate(const struct status_board *board, size_t device)
{
    const struct status_snapshot *now = &board->report.now;
    if (now->devices[device].state != DEVICE_MINING)
        return 0;
    const struct mark *oldest = &board->marks[0];
    bool is_new = board->spells[device].seconds >= oldest->seconds;
    double since = is_new ? board->spells[device].seconds : oldest->seconds;
    uint64_t before = is_new ? board->spells[device].results : oldest->results[device];
    if (now->seconds <= since)
        return 0;
    return (double)(board->results[device] - before) / (now->seconds - since);
}

static void derive(struct status_board *board)
{
    struct status_report *report = &board->report;
    const struct status_snapshot *now = &report->now;
    report->unit = counts_solutions(now) ? "Sol/s" : "H/s";
    report->rate = 0;
    for (size_t i = 0; i < now->device_count; i++) {
        report->device_rates[i] = device_rate(board, i);
        report->rate += report->device_rates[i];
    }
    report->peak_rate = 0;
    for (size_t i = 0; i < report->history_count; i++)
        report->peak_rate = fmax(report->peak_rate, report->history[i]);
    /* Difficulty trails a rig that has just joined a small network. */
    report->share = now->network_rate > 0 ? fmin(1, report->rate / now->network_rate) : NAN;
    report->seconds_to_block =
        report->rate > 0 && now->block_work > 0 ? now->block_work / report->rate : NAN;
    report->chance_in_a_day = -expm1(-DAY / report->seconds_to_block);
}

struct status_board *status_open(struct error *error)
{
    struct status_board *board = calloc(1, sizeof *board);
    if (!board) {
        error_format(error, "out of memory");
        return NULL;
    }
    pthread_mutex_init(&board->lock, NULL);
    board->mark_count = 1;
    board->published_at = clock_now();
    derive(board);
    return board;
}

void status_close(struct status_board *board)
{
    if (board)
        pthread_mutex_destroy(&board->lock);
    free(board);
}

void status_publish(struct status_board *board, const struct status_snapshot *snapshot)
{
    pthread_mutex_lock(&board->lock);
    struct status_snapshot *now = &board->report.now;
    count_results(board, snapshot);
    *now = *snapshot;
    if (now->state == STATUS_MINING)
        now->reason[0] = '\0';
    clean(now);
    record_history(board);
    derive(board);
    board->published_at = clock_now();
    pthread_mutex_unlock(&board->lock);
}

void status_read(struct status_board *board, struct status_report *report)
{
    pthread_mutex_lock(&board->lock);
    *report = board->report;
    report->age = clock_now() - board->published_at;
    pthread_mutex_unlock(&board->lock);
}

double status_known(double value)
{
    return value != 0 ? value : NAN;
}

char *status_format(status_writer *writer, const struct status_report *report)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (out) {
        writer(out, report);
        fclose(out);
    }
    return text;
}

void status_write_state(FILE *out, const struct status_snapshot *snapshot)
{
    fputs(status_state_name(snapshot->state), out);
    if (*snapshot->reason)
        fprintf(out, ": %s", snapshot->reason);
}

const char *status_state_name(enum status_state state)
{
    static const char *const names[] = {
        [STATUS_STARTING] = "starting",
        [STATUS_MINING] = "mining",
        [STATUS_PAUSED] = "paused",
        [STATUS_IDLE] = "idle",
    };
    return names[state];
}

const char *status_device_state_name(enum device_state state)
{
    static const char *const names[] = {
        [DEVICE_STARTING] = "starting",
        [DEVICE_MINING] = "mining",
        [DEVICE_IDLE] = "idle",
        [DEVICE_TOO_HOT] = "too hot",
        [DEVICE_RESTARTING] = "restarting",
        [DEVICE_RETIRED] = "retired",
    };
    return names[state];
}

const char *status_node_state_name(const struct status_node *node)
{
    if (!node->is_up)
        return "down";
    return node->is_in_use ? "in use" : "standby";
}
