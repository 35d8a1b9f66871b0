#include "src/work/jobs.h"

#include "src/util/clock.h"
#include "src/util/pause.h"
#include "src/util/shutdown.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

struct jobs {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct miner *miner;
    int event;
    const struct job *current;
    uint64_t wakes;
    bool has_ended;
};

struct jobs *jobs_open(struct error *error, struct miner *miner)
{
    struct jobs *jobs = malloc(sizeof *jobs);
    int event = jobs ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1;
    if (event < 0) {
        error_format(error, "cannot hand out jobs: %s", strerror(errno));
        free(jobs);
        return NULL;
    }
    *jobs = (struct jobs){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .miner = miner,
                          .event = event};
    return jobs;
}

static void wake(struct jobs *jobs)
{
    jobs->wakes++;
    pthread_cond_broadcast(&jobs->changed);
}

void jobs_wake(struct jobs *jobs)
{
    pthread_mutex_lock(&jobs->lock);
    wake(jobs);
    pthread_mutex_unlock(&jobs->lock);
}

void jobs_publish(struct jobs *jobs, const struct job *job)
{
    pthread_mutex_lock(&jobs->lock);
    job = jobs->has_ended ? NULL : job;
    if (job != jobs->current) {
        job_assign(&jobs->current, job);
        eventfd_write(jobs->event, 1);
        wake(jobs);
    }
    pthread_mutex_unlock(&jobs->lock);
}

const struct job *jobs_current(struct jobs *jobs)
{
    pthread_mutex_lock(&jobs->lock);
    const struct job *job = job_hold(jobs->current);
    pthread_mutex_unlock(&jobs->lock);
    return job;
}

bool jobs_may_mine(struct jobs *jobs, struct error *why, const struct job *job)
{
    const struct policy *policy = jobs->miner->policy;
    return !policy->may_mine || policy->may_mine(jobs->miner, why, job);
}

bool jobs_take(struct jobs *jobs, const struct job **job, double seconds)
{
    double deadline = clock_now() + seconds;
    bool may_mine = false;
    bool is_news = false;
    pthread_mutex_lock(&jobs->lock);
    do {
        /* The policy takes other locks, so it is asked without this one, and again if anything
         * changed meanwhile. */
        uint64_t wakes = jobs->wakes;
        job_assign(job, jobs->current);
        pthread_mutex_unlock(&jobs->lock);
        struct error why;
        may_mine = *job && !pause_is_set() && jobs_may_mine(jobs, &why, *job);
        pthread_mutex_lock(&jobs->lock);
        is_news = wakes != jobs->wakes;
    } while (is_news || (!may_mine && seconds > 0 && !jobs->has_ended &&
                         clock_wait(&jobs->changed, &jobs->lock, deadline)));
    pthread_mutex_unlock(&jobs->lock);
    if (!may_mine)
        job_assign(job, NULL);
    return may_mine;
}

int jobs_event(const struct jobs *jobs)
{
    return jobs->event;
}

void jobs_end(struct jobs *jobs, enum exit_code code)
{
    pthread_mutex_lock(&jobs->lock);
    jobs->has_ended = true;
    wake(jobs);
    pthread_mutex_unlock(&jobs->lock);
    jobs_publish(jobs, NULL);
    shutdown_request(jobs->miner->shutdown, code);
}

bool jobs_have_ended(struct jobs *jobs)
{
    pthread_mutex_lock(&jobs->lock);
    bool has_ended = jobs->has_ended;
    pthread_mutex_unlock(&jobs->lock);
    return has_ended;
}
