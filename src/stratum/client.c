#include "src/stratum/client.h"

#include "block/pow.h"
#include "rpc/stratum/job.h"
#include "src/config/options.h"
#include "src/stratum/allowance.h"
#include "src/stratum/pending.h"
#include "src/stratum/pool.h"
#include "src/util/clock.h"
#include "src/util/thread.h"
#include "src/work/jobs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

enum {
    RETRY_MAX = 5, /* seconds between calls */
    WAIT_MAX = 60, /* that a pool may ask for before the next */
    STEADY = 10,   /* seconds of a call that make up for earlier failures */
    SHUN = 300,    /* seconds that a pool that fell silent leaves the work to a later one */
    NOTE_BURST = 20,
};

/* How long the devices rest after a block, if no new job comes. */
static const double REST = 1;

struct pool {
    struct stratum_client *client;
    struct pool_call call;
    struct stratum_pool_status *status;
    const struct job *job;
    uint64_t first_job; /* the id of this connection's first; earlier ones have another prefix */
    bool has_failed;    /* and has not been up since */
    struct pending pending;
};

struct stratum_client {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct miner *miner;
    enum stratum_purpose purpose;
    struct job_source source;
    struct pool pools[STRATUM_POOLS_MAX];
    struct stratum_client_status status;
    struct allowance notes;
    uint64_t solved_job;
    double solved;
};

_Static_assert((int)STRATUM_POOLS_MAX == OPTIONS_URLS_MAX, "each URL needs a pool");

/* The static functions that take a pool or the client, but no void pointer, need the lock. */

static void note(struct pool *pool, enum log_level level, const char *what, const char *why)
{
    struct stratum_client *client = pool->client;
    bool is_shown = client->purpose == STRATUM_TO_MINE &&
                    allowance_take(&client->notes, NOTE_BURST, 1, clock_now());
    log_write(is_shown ? level : LOG_LEVEL_DEBUG, "%s: %s%s", pool->status->url, what, why);
}

static void publish(struct stratum_client *client)
{
    const struct job *job = NULL;
    for (size_t i = 0; i < client->status.pool_count; i++) {
        struct pool *pool = &client->pools[i];
        bool is_in_use = !job && pool->job;
        if (is_in_use && !pool->status->is_in_use)
            note(pool, LOG_LEVEL_INFO, "now mining ", pool->job->block->pow.algorithm->name);
        pool->status->is_up = pool->job;
        pool->status->is_in_use = is_in_use;
        job = job ? job : pool->job;
    }
    jobs_publish(client->miner->jobs, job);
    pthread_cond_broadcast(&client->changed);
}

static bool is_wanted(const struct pool *pool)
{
    const struct pool *earlier = pool->client->pools;
    while (earlier < pool && earlier->has_failed)
        earlier++;
    return earlier == pool || pool->client->purpose == STRATUM_TO_CHECK;
}

/* An answer may be on its way, or a block may be waiting for the pool to return. */
static bool is_worth_a_call(const struct pool *pool)
{
    return is_wanted(pool) || pool->pending.count;
}

bool pool_is_wanted(struct pool *pool)
{
    pthread_mutex_lock(&pool->client->lock);
    bool wanted = is_worth_a_call(pool);
    pthread_mutex_unlock(&pool->client->lock);
    return wanted;
}

void pool_report_job(struct pool *pool, const struct job *job)
{
    pthread_mutex_lock(&pool->client->lock);
    if (!pool->job) {
        pool->first_job = job->id;
        eventfd_write(pool->call.event, 1); /* for any block that an earlier connection left */
    }
    job_assign(&pool->job, job);
    pool->has_failed = false;
    pool->status->trouble[0] = '\0';
    pool->status->difficulty = stratum_difficulty(job->block->pow.algorithm, &job->share_target);
    pool->client->status.jobs++;
    publish(pool->client);
    pthread_mutex_unlock(&pool->client->lock);
}

static void on_settled(void *context, const struct pending_share *share, const char *why)
{
    struct pool *pool = context;
    enum stratum_code code = share->outcome.code;
    stratum_shares_count(&pool->status->shares, &share->outcome);
    if (share->is_block && code == STRATUM_OK)
        log_write(LOG_LEVEL_NOTICE, "%s: it accepted a share that is a block", pool->status->url);
    else if (share->is_block)
        log_warn("%s: a share that is a block was not accepted: %s", pool->status->url, why);
    else if (code != STRATUM_OK && code != STRATUM_STALE)
        note(pool, LOG_LEVEL_WARN, "a share was rejected: ", why);
    pthread_cond_broadcast(&pool->client->changed);
}

void pool_report_reply(struct pool *pool, uint64_t id, enum stratum_code code, const char *why)
{
    pthread_mutex_lock(&pool->client->lock);
    pending_answer(&pool->pending, id, code, why, clock_now());
    pthread_mutex_unlock(&pool->client->lock);
}

char *pool_take_line(struct pool *pool)
{
    pthread_mutex_lock(&pool->client->lock);
    char *line = pool->job ? pending_take_line(&pool->pending, clock_now()) : NULL;
    pthread_mutex_unlock(&pool->client->lock);
    return line;
}

double pool_silence(struct pool *pool)
{
    pthread_mutex_lock(&pool->client->lock);
    double silence = pending_silence(&pool->pending, clock_now());
    pthread_mutex_unlock(&pool->client->lock);
    return silence;
}

static void queue_share(struct pool *pool, struct pending_share entry, const struct job *job,
                        const struct block_share *share)
{
    uint64_t id = pool->pending.next_id;
    const char *worker = pool->call.endpoint->user;
    if (pool->job && job->id >= pool->first_job)
        entry.line =
            stratum_share_write(id, worker, job->name, job->block, share, job->prefix_size);
    if (entry.is_block) {
        entry.whole_line = stratum_share_write(id, worker, job->name, job->block, share, 0);
        pthread_cond_broadcast(&pool->client->changed);
    }
    pending_add(&pool->pending, entry, clock_now());
    eventfd_write(pool->call.event, 1);
}

static bool has_solved(const struct stratum_client *client, const struct job *job)
{
    return client->solved_job == job->id && clock_now() - client->solved < REST;
}

/* A share goes out however old its job is: the pool decides. */
static void submit_share(void *context, const struct job *job, const struct block_share *share,
                         const struct share_finder *finder)
{
    (void)finder;
    struct stratum_client *client = context;
    const struct block_job *block = job->block;
    const struct block_algorithm *algorithm = block->pow.algorithm;
    uint8_t input[BLOCK_INPUT_MAX];
    block_job_input(block, input, share);
    struct block_pow_hash hash = block_pow_hash(&block->pow, input, share->solution);
    struct block_target reached;
    memcpy(reached.bytes, hash.bytes, sizeof reached.bytes);
    struct pending_share entry = {
        .outcome = {.unit = stratum_unit(algorithm),
                    .difficulty = stratum_difficulty(algorithm, &job->share_target),
                    .reached = stratum_difficulty(algorithm, &reached)},
        .is_block = block_target_met(&block->target, &hash),
    };
    pthread_mutex_lock(&client->lock);
    /* On an easy chain one batch holds many blocks, and the first one's rivals are worthless. */
    bool is_rival = entry.is_block && has_solved(client, job);
    if (entry.is_block && !is_rival) {
        client->solved_job = job->id;
        client->solved = clock_now();
    }
    if (!is_rival)
        queue_share(&client->pools[job->origin], entry, job, share);
    pthread_mutex_unlock(&client->lock);
}

static void set_trouble(struct pool *pool, const char *why)
{
    char trouble[sizeof pool->status->trouble];
    log_clean(trouble, sizeof trouble, why);
    if (trouble[0] && strcmp(trouble, pool->status->trouble) != 0)
        note(pool, LOG_LEVEL_WARN, "", trouble);
    memcpy(pool->status->trouble, trouble, sizeof pool->status->trouble);
    pool->has_failed = trouble[0];
}

static void end_call(struct pool *pool, const struct pool_ending *ending)
{
    pending_disconnect(&pool->pending, clock_now());
    job_assign(&pool->job, NULL);

    /* Some pools send every miner on from their public port, which is no failure. */
    bool is_sent_on = ending->port && ending->port != pool->call.port &&
                      pool->call.port == pool->call.endpoint->port && ending->wait <= RETRY_MAX;
    if (!is_sent_on)
        set_trouble(pool, is_wanted(pool) ? ending->why.text : "");
    publish(pool->client);
}

static bool has_stand_in(const struct pool *pool)
{
    const struct stratum_client *client = pool->client;
    while (++pool < client->pools + client->status.pool_count)
        if (!pool->has_failed)
            return true;
    return false;
}

static void *run_pool(void *argument)
{
    struct pool *pool = argument;
    struct stratum_client *client = pool->client;
    for (unsigned failures = 0;; failures++) {
        pthread_mutex_lock(&client->lock);
        while (!is_worth_a_call(pool))
            clock_wait(&client->changed, &client->lock, CLOCK_NEVER);
        pthread_mutex_unlock(&client->lock);

        double start = clock_now();
        struct pool_ending ending;
        pool_talk(&ending, &pool->call);
        pthread_mutex_lock(&client->lock);
        end_call(pool, &ending);
        double until = clock_now() + SHUN;
        while (ending.is_mute && has_stand_in(pool) && !pool->pending.count &&
               clock_wait(&client->changed, &client->lock, until))
            continue;
        pthread_mutex_unlock(&client->lock);

        pool->call.port = ending.port ? ending.port : pool->call.endpoint->port;
        failures = clock_now() - start > STEADY ? 0 : failures;
        clock_sleep(fmax(fmin(0.1 * exp2(failures), RETRY_MAX), fmin(ending.wait, WAIT_MAX)));
    }
    return NULL;
}

struct stratum_client *stratum_client_start(struct error *error, struct miner *miner,
                                            enum stratum_purpose purpose)
{
    struct stratum_client *client = calloc(1, sizeof *client);
    if (!client) {
        error_format(error, "out of memory");
        return NULL;
    }
    const struct options_urls *urls = &miner->options->urls;
    pthread_mutex_init(&client->lock, NULL);
    pthread_cond_init(&client->changed, NULL);
    client->miner = miner;
    client->purpose = purpose;
    client->source = (struct job_source){submit_share, client};
    client->status.pool_count = urls->count;
    bool ok = true;
    pthread_mutex_lock(&client->lock);
    for (size_t i = 0; i < urls->count && ok; i++) {
        struct pool *pool = &client->pools[i];
        const struct rpc_endpoint *endpoint = &urls->endpoints[i];
        pool->client = client;
        pool->call = (struct pool_call){pool,
                                        miner->options,
                                        endpoint,
                                        endpoint->port,
                                        &client->source,
                                        i,
                                        eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
        pool->status = &client->status.pools[i];
        pending_init(&pool->pending, on_settled, pool);
        log_clean(pool->status->url, sizeof pool->status->url, endpoint->url);
        ok = (pool->call.event >= 0 ||
              error_set(error, "cannot call a pool: %s", strerror(errno))) &&
             thread_start(error, "pool", run_pool, pool);
    }
    pthread_mutex_unlock(&client->lock);
    return ok ? client : NULL;
}

const struct job *stratum_client_job(struct stratum_client *client, size_t pool)
{
    pthread_mutex_lock(&client->lock);
    const struct job *job = job_hold(client->pools[pool].job);
    pthread_mutex_unlock(&client->lock);
    return job;
}

bool stratum_client_has_solved(struct stratum_client *client, const struct job *job)
{
    pthread_mutex_lock(&client->lock);
    bool is_solved = has_solved(client, job);
    pthread_mutex_unlock(&client->lock);
    return is_solved;
}

void stratum_client_finish(struct stratum_client *client, double seconds)
{
    double deadline = clock_now() + seconds;
    pthread_mutex_lock(&client->lock);
    for (size_t i = 0; i < client->status.pool_count; i++) {
        struct pending *pending = &client->pools[i].pending;
        while (pending->count && clock_wait(&client->changed, &client->lock, deadline))
            continue;
        pending_disconnect(pending, CLOCK_NEVER);
    }
    pthread_mutex_unlock(&client->lock);
}

void stratum_client_describe(struct stratum_client *client, struct stratum_client_status *status)
{
    pthread_mutex_lock(&client->lock);
    *status = client->status;
    pthread_mutex_unlock(&client->lock);
}
