#include "src/node/nodes.h"

#include "src/node/failover.h"
#include "src/util/clock.h"

#include <stdlib.h>
#include <string.h>

/* What failover.h has no need of. */
struct row {
    struct node_status status;
    struct rpc_notify *notify;
    const struct job *job; /* or NULL */
    enum exit_code code;
    struct rpc_invalid_tips invalid;
    /* Its latest verdict outdates what was asked before it about that parent. */
    double judged;
    struct block_id judged_parent;
};

struct nodes {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    const struct endpoints *endpoints;
    struct jobs *jobs;
    size_t count;
    struct failover_node states[OPTIONS_URLS_MAX];
    struct row rows[OPTIONS_URLS_MAX];
    size_t chosen; /* `count` for none */
    struct nodes_chain chain;
    bool has_chain;
    char payee[BLOCK_ADDRESS_SIZE]; /* of the first node's latest job */
    uint64_t templates;
    double unit_work;
};

struct nodes *nodes_open(struct error *error, const struct endpoints *endpoints, struct jobs *jobs)
{
    struct nodes *nodes = calloc(1, sizeof *nodes);
    if (!nodes) {
        error_format(error, "out of memory");
        return NULL;
    }
    pthread_mutex_init(&nodes->lock, NULL);
    pthread_cond_init(&nodes->changed, NULL);
    nodes->endpoints = endpoints;
    nodes->jobs = jobs;
    nodes->chosen = nodes->count = endpoints->count;
    for (size_t i = 0; i < nodes->count; i++) {
        nodes->rows[i].status.url = endpoints->endpoints[i].url;
        nodes->rows[i].status.heard = clock_now();
        if (!(nodes->rows[i].notify = rpc_notify_open(error))) {
            free(nodes);
            return NULL;
        }
    }
    return nodes;
}

size_t nodes_count(const struct nodes *nodes)
{
    return nodes->count;
}

const struct rpc_endpoint *nodes_endpoint(const struct nodes *nodes, size_t node)
{
    return &nodes->endpoints->endpoints[node];
}

struct rpc_notify *nodes_notify(const struct nodes *nodes, size_t node)
{
    return nodes->rows[node].notify;
}

/* Ends every change to the table. Returns the node chosen. */
static size_t publish_and_unlock(struct nodes *nodes)
{
    double now = clock_now();
    for (size_t i = 0; i < nodes->count; i++) {
        struct row *row = &nodes->rows[i];
        if (row->job && !block_id_equal(&row->job->block->parent, &nodes->states[i].tip.id))
            job_assign(&row->job, NULL);
        nodes->states[i].has_job = row->job;
    }
    failover_update(nodes->states, nodes->count, now);
    size_t chosen = nodes->chosen = failover_choose(nodes->states, nodes->count, now);
    jobs_publish(nodes->jobs, chosen < nodes->count ? nodes->rows[chosen].job : NULL);
    pthread_mutex_unlock(&nodes->lock);
    return chosen;
}

void nodes_tick(struct nodes *nodes)
{
    pthread_mutex_lock(&nodes->lock);
    publish_and_unlock(nodes);
}

bool nodes_adopt(struct nodes *nodes, size_t node, const struct upstream *upstream)
{
    pthread_mutex_lock(&nodes->lock);
    for (size_t i = 0; i < node; i++)
        while (!nodes->has_chain && !nodes->states[i].has_failed)
            pthread_cond_wait(&nodes->changed, &nodes->lock);
    bool is_first = !nodes->has_chain;
    if (is_first) {
        nodes->chain = (struct nodes_chain){upstream->chain, upstream->key};
        nodes->has_chain = true;
        pthread_cond_broadcast(&nodes->changed);
    }
    pthread_mutex_unlock(&nodes->lock);
    return is_first;
}

const struct nodes_chain *nodes_chain(struct nodes *nodes)
{
    pthread_mutex_lock(&nodes->lock);
    const struct nodes_chain *chain = nodes->has_chain ? &nodes->chain : NULL;
    pthread_mutex_unlock(&nodes->lock);
    return chain;
}

const struct nodes_chain *nodes_await_chain(struct nodes *nodes)
{
    pthread_mutex_lock(&nodes->lock);
    while (!nodes->has_chain)
        pthread_cond_wait(&nodes->changed, &nodes->lock);
    pthread_mutex_unlock(&nodes->lock);
    return &nodes->chain;
}

static bool is_outdated(const struct row *row, const struct block_id *tip, double asked)
{
    return asked <= row->judged && block_id_equal(tip, &row->judged_parent);
}

static void set_tip(struct failover_node *state, const struct chain_tip *tip)
{
    if (!state->has_tip)
        state->first_shown = clock_now();
    state->has_tip = true;
    state->is_own_tip &= block_id_equal(&state->tip.id, &tip->id);
    state->tip = *tip;
}

void nodes_report_tip(struct nodes *nodes, size_t node, const struct chain_tip *tip, double asked)
{
    pthread_mutex_lock(&nodes->lock);
    nodes->rows[node].status.heard = clock_now();
    if (!is_outdated(&nodes->rows[node], &tip->id, asked))
        set_tip(&nodes->states[node], tip);
    publish_and_unlock(nodes);
}

bool nodes_check_payee(struct nodes *nodes, struct error *error, size_t node,
                       const struct block_job *job)
{
    pthread_mutex_lock(&nodes->lock);
    if (node == 0)
        memcpy(nodes->payee, job->payee_text, sizeof nodes->payee);
    /* At the start, the first node gets its chance to say. */
    for (double deadline = clock_now() + FAILOVER_SILENCE;
         !nodes->payee[0] && !nodes->states[0].has_failed &&
         clock_wait(&nodes->changed, &nodes->lock, deadline);)
        continue;
    bool is_same = job->payee != BLOCK_PAYEE_SHIELDED && strcmp(job->payee_text, nodes->payee) == 0;
    pthread_cond_broadcast(&nodes->changed);
    pthread_mutex_unlock(&nodes->lock);
    return node == 0 || is_same ||
           error_set(error,
                     "not mining on this node: it pays %s, and the first node has not shown that "
                     "payee; give --coinbase-addr, and have every node pay it",
                     job->payee_text);
}

static void confirm(struct nodes *nodes, size_t node)
{
    nodes->rows[node].status.heard = nodes->states[node].confirmed = clock_now();
    nodes->states[node].is_silent = false;
}

bool nodes_report_job(struct nodes *nodes, const struct job *job, const struct chain_tip *parent,
                      const char *name, const char *doubt, double asked)
{
    const struct block_job *block = job->block;
    struct row *row = &nodes->rows[job->origin];
    struct failover_node *state = &nodes->states[job->origin];
    pthread_mutex_lock(&nodes->lock);
    snprintf(row->status.name, sizeof row->status.name, "%.127s", name);
    snprintf(row->status.error, sizeof row->status.error, "%s", doubt);
    row->status.is_up = true;
    row->status.is_paused = false;
    row->code = EXIT_DONE;
    nodes->templates++;
    if (!is_outdated(row, &block->parent, asked)) {
        set_tip(state, parent);
        job_assign(&row->job, job);
        state->expiry = block->expires ? clock_now() + block->expires : CLOCK_NEVER;
        confirm(nodes, job->origin);
    }
    return publish_and_unlock(nodes) == job->origin;
}

bool nodes_confirm(struct nodes *nodes, size_t node, const struct block_id *tip)
{
    struct row *row = &nodes->rows[node];
    pthread_mutex_lock(&nodes->lock);
    bool has_job = row->job && block_id_equal(&row->job->block->parent, tip);
    if (!has_job)
        job_assign(&row->job, NULL);
    confirm(nodes, node);
    publish_and_unlock(nodes);
    return has_job;
}

bool nodes_is_own_tip(struct nodes *nodes, size_t node, const struct block_id *id)
{
    pthread_mutex_lock(&nodes->lock);
    bool is_own = nodes->states[node].is_own_tip && block_id_equal(&nodes->states[node].tip.id, id);
    pthread_mutex_unlock(&nodes->lock);
    return is_own;
}

enum exit_code nodes_report_error(struct nodes *nodes, size_t node, const struct node_error *error,
                                  enum exit_code code)
{
    struct row *row = &nodes->rows[node];
    pthread_mutex_lock(&nodes->lock);
    snprintf(row->status.error, sizeof row->status.error, "%.511s", error->failure.error.text);
    row->status.is_up = row->status.is_paused = error->kind == NODE_PAUSED;
    row->status.heard = clock_now();
    row->code = code;
    nodes->states[node].has_failed = true;
    nodes->states[node].is_silent = node_error_is_silence(error);
    if (!nodes->states[node].is_silent)
        job_assign(&row->job, NULL);
    pthread_cond_broadcast(&nodes->changed);

    /* What a node that answered objects to says more than another's silence. */
    enum exit_code verdict = EXIT_NODE;
    for (size_t i = 0; i < nodes->count && verdict != EXIT_DONE; i++)
        if (verdict == EXIT_NODE || nodes->rows[i].code == EXIT_DONE)
            verdict = nodes->rows[i].code;
    publish_and_unlock(nodes);
    return verdict;
}

void nodes_report_unit_work(struct nodes *nodes, double unit_work)
{
    pthread_mutex_lock(&nodes->lock);
    nodes->unit_work = unit_work;
    pthread_mutex_unlock(&nodes->lock);
}

bool nodes_have_started(struct nodes *nodes)
{
    pthread_mutex_lock(&nodes->lock);
    bool has_started = nodes->templates > 0;
    pthread_mutex_unlock(&nodes->lock);
    return has_started;
}

static enum nodes_rivalry compare(const struct chain_tip *own, const struct chain_tip *other)
{
    if (failover_is_ahead(other, own))
        return other->height > own->height + 1 ? NODES_FAR_AHEAD : NODES_AHEAD;
    return block_id_equal(&own->id, &other->id) ? NODES_AGREE : NODES_DIFFER;
}

enum nodes_rivalry nodes_rivalry(struct nodes *nodes, size_t node)
{
    enum nodes_rivalry most = NODES_AGREE;
    pthread_mutex_lock(&nodes->lock);
    for (size_t i = node + 1; i < nodes->count && nodes->states[node].has_tip; i++) {
        enum nodes_rivalry rivalry = compare(&nodes->states[node].tip, &nodes->states[i].tip);
        if (nodes->states[i].has_tip && rivalry > most)
            most = rivalry;
    }
    pthread_mutex_unlock(&nodes->lock);
    return most;
}

void nodes_report_invalid_tips(struct nodes *nodes, size_t node,
                               const struct rpc_invalid_tips *invalid)
{
    pthread_mutex_lock(&nodes->lock);
    nodes->rows[node].invalid = *invalid;
    /* A node that is down cannot be asked, so it is judged by the height of its last tip. */
    for (size_t i = node + 1; i < nodes->count; i++) {
        struct failover_node *other = &nodes->states[i];
        for (size_t branch = 0; other->is_silent && branch < invalid->count; branch++)
            other->is_invalid |= other->tip.height >= invalid->roots[branch].height &&
                                 other->tip.height <= invalid->tips[branch].height;
    }
    publish_and_unlock(nodes);
}

struct rpc_invalid_tips nodes_invalid_tips(struct nodes *nodes, size_t judge)
{
    pthread_mutex_lock(&nodes->lock);
    struct rpc_invalid_tips invalid = nodes->rows[judge].invalid;
    pthread_mutex_unlock(&nodes->lock);
    return invalid;
}

void nodes_report_validity(struct nodes *nodes, size_t node, bool is_invalid)
{
    pthread_mutex_lock(&nodes->lock);
    nodes->states[node].is_invalid = is_invalid;
    publish_and_unlock(nodes);
}

bool nodes_report_verdict(struct nodes *nodes, size_t node, const struct block_id *parent,
                          uint32_t height, const struct block_id *accepted)
{
    struct row *row = &nodes->rows[node];
    struct failover_node *state = &nodes->states[node];
    pthread_mutex_lock(&nodes->lock);
    bool may_judge = failover_may_judge(nodes->states, nodes->count, node, height, clock_now());
    row->judged = clock_now();
    row->judged_parent = *parent;
    bool is_on_parent = !state->has_tip || block_id_equal(&state->tip.id, parent);
    if (is_on_parent) {
        job_assign(&row->job, NULL);
        rpc_notify_wake(row->notify);
    }
    /* The least that the work can now be, until the poller learns it. */
    double work = state->tip.work > 0 ? nextafter(state->tip.work, INFINITY) : 0;
    if (accepted && is_on_parent)
        set_tip(state, &(struct chain_tip){*accepted, height, work});
    state->is_own_tip |= accepted && may_judge && block_id_equal(&state->tip.id, accepted);
    publish_and_unlock(nodes);
    return may_judge;
}

/* Why a node that answers is passed over. */
static void describe_standing(const struct nodes *nodes, struct node_status *status, size_t node)
{
    const struct failover_node *state = &nodes->states[node];
    size_t leader = failover_leader(nodes->states, nodes->count, node);
    if (state->is_invalid)
        snprintf(status->error, sizeof status->error,
                 "the node follows a chain that a node named before it has declared invalid; see "
                 "both nodes' logs and versions");
    else if (leader < nodes->count && clock_now() >= state->trailing_since + FAILOVER_GRACE)
        snprintf(status->error, sizeof status->error,
                 "the node is at height %u, behind the chain that %.300s has shown, at %u; check "
                 "its peers",
                 state->tip.height, nodes->rows[leader].status.url,
                 nodes->states[leader].tip.height);
}

void nodes_describe(struct nodes *nodes, struct nodes_status *status)
{
    pthread_mutex_lock(&nodes->lock);
    status->count = nodes->count;
    status->templates = nodes->templates;
    status->unit_work = nodes->unit_work;
    for (size_t i = 0; i < nodes->count; i++) {
        struct node_status *node = &status->nodes[i];
        *node = nodes->rows[i].status;
        node->is_in_use = i == nodes->chosen;
        node->has_tip = nodes->states[i].has_tip;
        node->tip = nodes->states[i].tip.id;
        if (node->is_up)
            describe_standing(nodes, node, i);
    }
    pthread_mutex_unlock(&nodes->lock);
}
