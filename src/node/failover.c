#include "src/node/failover.h"

#include "src/util/clock.h"
#include "src/util/log.h"

#include <stdlib.h>

struct member {
    struct status_node status;
    enum exit_code code;
    bool is_paused;
    bool has_failed; /* ever */
};

struct failover {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct member members[OPTIONS_URLS_MAX];
    size_t count;
    struct failover_chain chain;
    bool has_chain;
    uint64_t jobs;
};

struct failover *failover_open(struct error *error, const struct locate_nodes *nodes)
{
    struct failover *failover = calloc(1, sizeof *failover);
    if (!failover) {
        error_format(error, "out of memory");
        return NULL;
    }
    pthread_mutex_init(&failover->lock, NULL);
    pthread_cond_init(&failover->changed, NULL);
    failover->count = nodes->count;
    for (size_t i = 0; i < nodes->count; i++) {
        struct status_node *status = &failover->members[i].status;
        log_clean(status->url, sizeof status->url, nodes->endpoints[i].url);
    }
    return failover;
}

bool failover_adopt(struct failover *failover, size_t node, const struct session *source)
{
    pthread_mutex_lock(&failover->lock);
    for (size_t i = 0; i < node; i++)
        while (!failover->has_chain && !failover->members[i].has_failed)
            pthread_cond_wait(&failover->changed, &failover->lock);
    bool is_first = !failover->has_chain;
    if (is_first) {
        failover->chain = (struct failover_chain){source->chain, source->key};
        failover->has_chain = true;
        pthread_cond_broadcast(&failover->changed);
    }
    pthread_mutex_unlock(&failover->lock);
    return is_first;
}

const struct failover_chain *failover_chain(struct failover *failover)
{
    pthread_mutex_lock(&failover->lock);
    const struct failover_chain *chain = failover->has_chain ? &failover->chain : NULL;
    pthread_mutex_unlock(&failover->lock);
    return chain;
}

void failover_report_job(struct failover *failover, size_t node, const struct session *source)
{
    struct member *member = &failover->members[node];
    pthread_mutex_lock(&failover->lock);
    log_clean(member->status.name, sizeof member->status.name, source->identity.subversion);
    member->status.is_up = true;
    member->status.trouble[0] = '\0';
    member->code = EXIT_DONE;
    member->is_paused = false;
    failover->jobs++;
    pthread_mutex_unlock(&failover->lock);
}

enum exit_code failover_report_trouble(struct failover *failover, size_t node,
                                       const struct trouble *trouble, enum exit_code code)
{
    struct member *member = &failover->members[node];
    pthread_mutex_lock(&failover->lock);
    log_clean(member->status.trouble, sizeof member->status.trouble, trouble->failure.error.text);
    member->status.is_up = member->is_paused = trouble->kind == TROUBLE_PAUSE;
    member->code = code;
    member->has_failed = true;
    pthread_cond_broadcast(&failover->changed);

    /* What a node that answered objects to says more than another's silence. */
    enum exit_code verdict = EXIT_NODE;
    for (size_t i = 0; i < failover->count && verdict != EXIT_DONE; i++)
        if (verdict == EXIT_NODE || failover->members[i].code == EXIT_DONE)
            verdict = failover->members[i].code;
    pthread_mutex_unlock(&failover->lock);
    return verdict;
}

bool failover_has_started(struct failover *failover)
{
    pthread_mutex_lock(&failover->lock);
    bool has_started = failover->jobs > 0;
    pthread_mutex_unlock(&failover->lock);
    return has_started;
}

void failover_describe(struct failover *failover, struct status_snapshot *snapshot)
{
    pthread_mutex_lock(&failover->lock);
    log_clean(snapshot->chain, sizeof snapshot->chain, failover->chain.chain.title);
    log_clean(snapshot->network, sizeof snapshot->network, failover->chain.key.network);
    snapshot->templates = failover->jobs;
    snapshot->node_count = failover->count;
    snapshot->state = failover->jobs ? STATUS_IDLE : STATUS_STARTING;
    const char *reason = "waiting for the node";
    for (size_t i = failover->count; i-- > 0;) {
        const struct member *member = &failover->members[i];
        snapshot->nodes[i] = member->status;
        if (member->status.trouble[0] && snapshot->state != STATUS_PAUSED) {
            snapshot->state = member->is_paused ? STATUS_PAUSED : STATUS_IDLE;
            reason = member->status.trouble;
        }
    }
    log_clean(snapshot->reason, sizeof snapshot->reason, reason);
    pthread_mutex_unlock(&failover->lock);
}
