#include "src/work/jobs.h"

#include "src/config/options.h"
#include "src/util/clock.h"

#include <stdlib.h>

enum {
    LEASE = 10,  /* seconds that a job is mined after its node last confirmed it */
    SILENCE = 2, /* seconds without a confirmation after which any other node is preferred */
    LAG = 30,    /* seconds that a node may trail another before it is passed over */
    SPREAD = 2,  /* seconds for a block of ours to reach the other nodes */
    HOLDS_MAX = 64,
};

struct offer {
    struct work work;
    double confirmed;
    double expiry;
    double level; /* when no other node was last known to be ahead */
    bool is_doubted;
    struct rpc_notify *watch;
};

struct hold {
    struct block_id parent;
    bool is_dormant; /* its block has no chain to build on, for now */
};

struct dispatch {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct offer offers[OPTIONS_URLS_MAX];
    size_t node_count;
    struct hold holds[HOLDS_MAX];
    size_t hold_count;
    struct {
        size_t node;
        uint32_t height;
        double until;
    } win;
    uint64_t serial;
    uint64_t epoch;
    bool is_exact;
    bool is_closed;
};

struct dispatch *dispatch_open(struct error *error, size_t node_count, bool is_exact)
{
    struct dispatch *dispatch = malloc(sizeof *dispatch);
    if (!dispatch) {
        error_format(error, "out of memory");
        return NULL;
    }
    *dispatch = (struct dispatch){.lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER,
                                  .node_count = node_count,
                                  .is_exact = is_exact};
    for (size_t i = 0; i < node_count; i++) {
        dispatch->offers[i].level = clock_now();
        if (!(dispatch->offers[i].watch = rpc_notify_open(error))) {
            free(dispatch);
            return NULL;
        }
    }
    return dispatch;
}

struct rpc_notify *dispatch_watch(struct dispatch *dispatch, size_t node)
{
    return dispatch->offers[node].watch;
}

static void set_work(struct work *work, const struct work *value)
{
    const struct block_job *old = work->job;
    *work = value ? *value : (struct work){0};
    if (work->job)
        block_job_hold(work->job);
    block_job_release(old);
}

static bool is_live(const struct offer *offer, double now)
{
    return offer->work.job && now < offer->confirmed + LEASE && now < offer->expiry;
}

/* The first node in good standing; failing that, the first whose job has not run out. */
static const struct offer *choose(const struct dispatch *dispatch)
{
    double now = clock_now();
    const struct offer *fallback = NULL;
    for (size_t i = 0; i < dispatch->node_count; i++) {
        const struct offer *offer = &dispatch->offers[i];
        if (!is_live(offer, now) || (now < dispatch->win.until && i != dispatch->win.node &&
                                     offer->work.job->height <= dispatch->win.height))
            continue;
        if (!offer->is_doubted && now < offer->confirmed + SILENCE && now < offer->level + LAG)
            return offer;
        fallback = fallback ? fallback : offer;
    }
    return fallback;
}

static struct hold *find_hold(struct dispatch *dispatch, const struct block_id *parent)
{
    for (size_t i = 0; i < dispatch->hold_count; i++)
        if (block_id_equal(&dispatch->holds[i].parent, parent))
            return &dispatch->holds[i];
    return NULL;
}

/* Whether a block that would count towards an exact run may be about to join the chain. */
static bool must_wait(const struct dispatch *dispatch)
{
    for (size_t i = 0; dispatch->is_exact && i < dispatch->hold_count; i++)
        if (!dispatch->holds[i].is_dormant)
            return true;
    return false;
}

static const struct work *minable(struct dispatch *dispatch)
{
    const struct offer *offer = choose(dispatch);
    if (!offer || dispatch->is_closed || must_wait(dispatch) ||
        find_hold(dispatch, &offer->work.job->parent))
        return NULL;
    return &offer->work;
}

static void renew(struct dispatch *dispatch, struct offer *offer)
{
    double now = clock_now();
    bool trails = false;
    for (size_t i = 0; offer->work.job && i < dispatch->node_count; i++) {
        const struct offer *other = &dispatch->offers[i];
        trails |= is_live(other, now) && other->work.job->height > offer->work.job->height;
    }
    if (!trails)
        offer->level = now;
    offer->confirmed = now;
    offer->is_doubted = false;
    pthread_cond_broadcast(&dispatch->changed);
}

uint64_t dispatch_epoch(struct dispatch *dispatch)
{
    pthread_mutex_lock(&dispatch->lock);
    uint64_t epoch = dispatch->epoch;
    pthread_mutex_unlock(&dispatch->lock);
    return epoch;
}

bool dispatch_offer(struct dispatch *dispatch, size_t node, const struct block_job *job,
                    uint64_t epoch)
{
    struct offer *offer = &dispatch->offers[node];
    pthread_mutex_lock(&dispatch->lock);
    if (epoch == dispatch->epoch) {
        set_work(&offer->work, &(struct work){job, node, ++dispatch->serial, epoch});
        offer->expiry = job->expires ? clock_now() + job->expires : CLOCK_NEVER;
        renew(dispatch, offer);
    }
    bool is_chosen = choose(dispatch) == offer;
    pthread_mutex_unlock(&dispatch->lock);
    return is_chosen;
}

void dispatch_confirm(struct dispatch *dispatch, size_t node)
{
    pthread_mutex_lock(&dispatch->lock);
    renew(dispatch, &dispatch->offers[node]);
    pthread_mutex_unlock(&dispatch->lock);
}

void dispatch_doubt(struct dispatch *dispatch, size_t node)
{
    pthread_mutex_lock(&dispatch->lock);
    dispatch->offers[node].is_doubted = true;
    pthread_mutex_unlock(&dispatch->lock);
}

void dispatch_withdraw(struct dispatch *dispatch, size_t node)
{
    pthread_mutex_lock(&dispatch->lock);
    set_work(&dispatch->offers[node].work, NULL);
    pthread_mutex_unlock(&dispatch->lock);
}

bool dispatch_take(struct dispatch *dispatch, struct work *work, double seconds)
{
    double deadline = clock_now() + seconds;
    pthread_mutex_lock(&dispatch->lock);
    while (!minable(dispatch) && seconds > 0 && !dispatch->is_closed &&
           clock_wait(&dispatch->changed, &dispatch->lock, deadline))
        continue;
    set_work(work, minable(dispatch));
    pthread_mutex_unlock(&dispatch->lock);
    return work->job;
}

bool dispatch_peek(struct dispatch *dispatch, struct work *work)
{
    pthread_mutex_lock(&dispatch->lock);
    const struct offer *offer = choose(dispatch);
    set_work(work, offer ? &offer->work : NULL);
    pthread_mutex_unlock(&dispatch->lock);
    return work->job;
}

static void add_hold(struct dispatch *dispatch, const struct block_id *parent)
{
    if (dispatch->hold_count < HOLDS_MAX)
        dispatch->holds[dispatch->hold_count++] = (struct hold){*parent, false};
}

bool dispatch_claim(struct dispatch *dispatch, const struct work *work)
{
    pthread_mutex_lock(&dispatch->lock);
    bool is_wanted =
        !dispatch->is_exact || (!must_wait(dispatch) && work->epoch == dispatch->epoch);
    if (is_wanted)
        add_hold(dispatch, &work->job->parent);
    pthread_mutex_unlock(&dispatch->lock);
    return is_wanted;
}

void dispatch_hold(struct dispatch *dispatch, const struct block_id *parent)
{
    pthread_mutex_lock(&dispatch->lock);
    add_hold(dispatch, parent);
    pthread_mutex_unlock(&dispatch->lock);
}

void dispatch_set_dormant(struct dispatch *dispatch, const struct block_id *parent, bool is_dormant)
{
    pthread_mutex_lock(&dispatch->lock);
    for (size_t i = 0; i < dispatch->hold_count; i++)
        if (block_id_equal(&dispatch->holds[i].parent, parent))
            dispatch->holds[i].is_dormant = is_dormant;
    pthread_cond_broadcast(&dispatch->changed);
    pthread_mutex_unlock(&dispatch->lock);
}

void dispatch_note_win(struct dispatch *dispatch, size_t node, uint32_t height)
{
    pthread_mutex_lock(&dispatch->lock);
    dispatch->win.node = node;
    dispatch->win.height = height;
    dispatch->win.until = clock_now() + SPREAD;
    pthread_mutex_unlock(&dispatch->lock);
}

void dispatch_resume(struct dispatch *dispatch, const struct block_id *parent)
{
    pthread_mutex_lock(&dispatch->lock);
    struct hold *hold = find_hold(dispatch, parent);
    if (hold)
        *hold = dispatch->holds[--dispatch->hold_count];
    dispatch->epoch++;
    for (size_t i = 0; i < dispatch->node_count; i++) {
        set_work(&dispatch->offers[i].work, NULL);
        if (!dispatch->is_closed)
            rpc_notify_wake(dispatch->offers[i].watch);
    }
    pthread_mutex_unlock(&dispatch->lock);
}

void dispatch_close(struct dispatch *dispatch)
{
    pthread_mutex_lock(&dispatch->lock);
    dispatch->is_closed = true;
    pthread_cond_broadcast(&dispatch->changed);
    pthread_mutex_unlock(&dispatch->lock);
}

bool dispatch_is_closed(struct dispatch *dispatch)
{
    pthread_mutex_lock(&dispatch->lock);
    bool is_closed = dispatch->is_closed;
    pthread_mutex_unlock(&dispatch->lock);
    return is_closed;
}
