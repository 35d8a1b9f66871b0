#include "src/stratum/workers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    OTHERS_ROW = STRATUM_WORKERS_MAX - 1,
    MEMORY = 300, /* seconds in which a rate's past fades to 1/e */
};

static const char others[] = "(others)";

static size_t find_row(const struct stratum_server_status *status, const char *name)
{
    size_t longest_gone = OTHERS_ROW;
    for (size_t i = 0; i < status->worker_count; i++) {
        const struct stratum_worker_status *worker = &status->workers[i];
        if (strcmp(worker->name, name) == 0)
            return i;
        if (!worker->connections && (longest_gone == OTHERS_ROW ||
                                     worker->last_seen < status->workers[longest_gone].last_seen))
            longest_gone = i;
    }
    return status->worker_count < OTHERS_ROW ? status->worker_count : longest_gone;
}

size_t workers_join(struct workers *workers, const char *name, const char *agent, time_t now)
{
    struct stratum_server_status *status = &workers->status;
    name = strcmp(name, others) == 0 ? "others" : name;
    pthread_mutex_lock(&workers->lock);
    size_t row = find_row(status, name);
    struct stratum_worker_status *worker = &status->workers[row];
    name = row == OTHERS_ROW ? others : name;
    if (strcmp(worker->name, name) != 0) {
        *worker = (struct stratum_worker_status){0};
        snprintf(worker->name, sizeof worker->name, "%s", name);
    }
    if (worker->connections++ == 0)
        workers->history[row] = (struct workers_history){.work = worker->shares.work};
    snprintf(worker->agent, sizeof worker->agent, "%s", agent);
    worker->last_seen = now;
    status->worker_count += row == status->worker_count;
    status->connections++;
    pthread_mutex_unlock(&workers->lock);
    return row;
}

void workers_leave(struct workers *workers, size_t row)
{
    pthread_mutex_lock(&workers->lock);
    workers->status.workers[row].connections--;
    workers->status.connections--;
    pthread_mutex_unlock(&workers->lock);
}

void workers_set_difficulty(struct workers *workers, size_t row, double difficulty)
{
    pthread_mutex_lock(&workers->lock);
    workers->status.workers[row].difficulty = difficulty;
    pthread_mutex_unlock(&workers->lock);
}

void workers_count(struct workers *workers, size_t row, const struct stratum_outcome *outcome,
                   time_t now)
{
    pthread_mutex_lock(&workers->lock);
    stratum_shares_count(&workers->status.shares, outcome);
    stratum_shares_count(&workers->status.workers[row].shares, outcome);
    workers->status.workers[row].last_seen = now;
    pthread_mutex_unlock(&workers->lock);
}

void workers_tick(struct workers *workers, double seconds)
{
    struct stratum_server_status *status = &workers->status;
    double kept = exp(-seconds / MEMORY);
    pthread_mutex_lock(&workers->lock);
    status->rate = 0;
    for (size_t i = 0; i < status->worker_count; i++) {
        struct stratum_worker_status *worker = &status->workers[i];
        struct workers_history *history = &workers->history[i];
        history->sum = history->sum * kept + (worker->shares.work - history->work);
        history->seconds = history->seconds * kept + seconds;
        history->work = worker->shares.work;
        worker->rate = worker->connections ? history->sum / history->seconds : 0;
        status->rate += worker->rate;
    }
    pthread_mutex_unlock(&workers->lock);
}

void workers_describe(struct workers *workers, struct stratum_server_status *status)
{
    pthread_mutex_lock(&workers->lock);
    *status = workers->status;
    pthread_mutex_unlock(&workers->lock);
}
