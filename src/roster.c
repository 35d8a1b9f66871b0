#include "src/roster.h"

#include "src/clock.h"
#include "src/log.h"

#include <stdlib.h>

struct member {
    struct status_node status;
    enum exit_code code;
    bool is_paused;
    bool has_failed; /* ever */
};

struct roster {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct member members[OPTIONS_URLS_MAX];
    size_t count;
    struct roster_chain chain;
    bool has_chain;
    uint64_t jobs;
};

struct roster *roster_open(struct error *error, const struct locate_nodes *nodes)
{
    struct roster *roster = calloc(1, sizeof *roster);
    if (!roster) {
        error_format(error, "out of memory");
        return NULL;
    }
    pthread_mutex_init(&roster->lock, NULL);
    pthread_cond_init(&roster->changed, NULL);
    roster->count = nodes->count;
    for (size_t i = 0; i < nodes->count; i++) {
        struct status_node *status = &roster->members[i].status;
        log_clean(status->url, sizeof status->url, nodes->endpoints[i].url);
    }
    return roster;
}

bool roster_adopt(struct roster *roster, size_t node, const struct source *source)
{
    pthread_mutex_lock(&roster->lock);
    for (size_t i = 0; i < node; i++)
        while (!roster->has_chain && !roster->members[i].has_failed)
            pthread_cond_wait(&roster->changed, &roster->lock);
    bool is_first = !roster->has_chain;
    if (is_first) {
        roster->chain = (struct roster_chain){source->chain, source->key};
        roster->has_chain = true;
        pthread_cond_broadcast(&roster->changed);
    }
    pthread_mutex_unlock(&roster->lock);
    return is_first;
}

const struct roster_chain *roster_chain(struct roster *roster)
{
    pthread_mutex_lock(&roster->lock);
    const struct roster_chain *chain = roster->has_chain ? &roster->chain : NULL;
    pthread_mutex_unlock(&roster->lock);
    return chain;
}

void roster_report_job(struct roster *roster, size_t node, const struct source *source)
{
    struct member *member = &roster->members[node];
    pthread_mutex_lock(&roster->lock);
    log_clean(member->status.name, sizeof member->status.name, source->identity.subversion);
    member->status.is_up = true;
    member->status.trouble[0] = '\0';
    member->code = EXIT_DONE;
    member->is_paused = false;
    roster->jobs++;
    pthread_mutex_unlock(&roster->lock);
}

enum exit_code roster_report_trouble(struct roster *roster, size_t node,
                                     const struct trouble *trouble, enum exit_code code)
{
    struct member *member = &roster->members[node];
    pthread_mutex_lock(&roster->lock);
    log_clean(member->status.trouble, sizeof member->status.trouble, trouble->failure.error.text);
    member->status.is_up = member->is_paused = trouble->kind == TROUBLE_PAUSE;
    member->code = code;
    member->has_failed = true;
    pthread_cond_broadcast(&roster->changed);

    /* What a node that answered objects to says more than another's silence. */
    enum exit_code verdict = EXIT_NODE;
    for (size_t i = 0; i < roster->count && verdict != EXIT_DONE; i++)
        if (verdict == EXIT_NODE || roster->members[i].code == EXIT_DONE)
            verdict = roster->members[i].code;
    pthread_mutex_unlock(&roster->lock);
    return verdict;
}

bool roster_has_started(struct roster *roster)
{
    pthread_mutex_lock(&roster->lock);
    bool has_started = roster->jobs > 0;
    pthread_mutex_unlock(&roster->lock);
    return has_started;
}

void roster_describe(struct roster *roster, struct status_snapshot *snapshot)
{
    pthread_mutex_lock(&roster->lock);
    log_clean(snapshot->chain, sizeof snapshot->chain, roster->chain.chain.title);
    log_clean(snapshot->network, sizeof snapshot->network, roster->chain.key.network);
    snapshot->templates = roster->jobs;
    snapshot->node_count = roster->count;
    snapshot->state = roster->jobs ? STATUS_IDLE : STATUS_STARTING;
    const char *reason = "waiting for the node";
    for (size_t i = roster->count; i-- > 0;) {
        const struct member *member = &roster->members[i];
        snapshot->nodes[i] = member->status;
        if (member->status.trouble[0] && snapshot->state != STATUS_PAUSED) {
            snapshot->state = member->is_paused ? STATUS_PAUSED : STATUS_IDLE;
            reason = member->status.trouble;
        }
    }
    log_clean(snapshot->reason, sizeof snapshot->reason, reason);
    pthread_mutex_unlock(&roster->lock);
}
