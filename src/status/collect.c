#include "src/status/collect.h"

#include "src/device/supervisor.h"
#include "src/node/nodes.h"
#include "src/submit/submitter.h"

static void set_state(struct status_snapshot *snapshot, enum status_state state, const char *reason)
{
    snapshot->state = state;
    log_clean(snapshot->reason, sizeof snapshot->reason, reason);
}

/* Sets the state that holds if there is no job. */
static void collect_nodes(struct status_snapshot *snapshot, const struct nodes_status *nodes)
{
    snapshot->templates = nodes->templates;
    snapshot->node_count = nodes->count;
    set_state(snapshot, nodes->templates ? STATUS_IDLE : STATUS_STARTING, "waiting for the node");
    for (size_t i = nodes->count; i-- > 0;) {
        const struct node_status *node = &nodes->nodes[i];
        struct status_node *shown = &snapshot->nodes[i];
        *shown = (struct status_node){.is_up = node->is_up, .is_in_use = node->is_in_use};
        log_clean(shown->url, sizeof shown->url, node->url);
        log_clean(shown->name, sizeof shown->name, node->name);
        log_clean(shown->trouble, sizeof shown->trouble, node->error);
        if (node->error[0] && snapshot->state != STATUS_PAUSED)
            set_state(snapshot, node->is_paused ? STATUS_PAUSED : STATUS_IDLE, node->error);
    }
}

static void collect_blocks(struct status_snapshot *snapshot, struct submitter *submitter)
{
    struct submitter_status status;
    submitter_describe(submitter, &status);
    for (enum block_state state = 0; state < BLOCK_STATES; state++)
        snapshot->blocks[state] = status.counts[state];
    snapshot->find_count = status.latest_count;
    for (size_t i = 0; i < status.latest_count; i++) {
        const struct submitter_block *block = &status.latest[i];
        struct status_find *shown = &snapshot->finds[i];
        *shown = (struct status_find){
            .height = block->height, .state = block->state, .time = block->time};
        log_clean(shown->id, sizeof shown->id, block_display(block->id.bytes).text);
        log_clean(shown->reward, sizeof shown->reward, block->reward.text);
    }
}

/* With a job to mine, the state is that of the devices. `pause` is empty, or why they may not. */
static void collect_effort(struct status_snapshot *snapshot, const char *pause)
{
    size_t counts[DEVICE_STATES] = {0};
    for (size_t i = 0; i < snapshot->device_count; i++)
        counts[snapshot->devices[i].state]++;
    const char *reason = pause;
    if (!reason[0] && counts[DEVICE_TOO_HOT])
        reason = "the devices are too hot";
    else if (!reason[0] && counts[DEVICE_RESTARTING])
        reason = "the devices are restarting";

    if (counts[DEVICE_MINING] || (!reason[0] && counts[DEVICE_IDLE]))
        set_state(snapshot, STATUS_MINING, "");
    else if (reason[0])
        set_state(snapshot, STATUS_IDLE, reason);
    else
        set_state(snapshot, STATUS_STARTING, "the devices are starting");
}

static void collect_job(struct status_snapshot *snapshot, struct miner *miner,
                        const struct job *job, unsigned spacing)
{
    const struct block_job *block = job->block;
    snapshot->algorithm = block->pow.algorithm;
    snapshot->height = block->height;
    snapshot->block_work = block_target_work(&block->target);
    snapshot->network_rate = spacing ? snapshot->block_work / spacing : 0;
    log_clean(snapshot->payee, sizeof snapshot->payee, block->payee_text);
    struct error pause;
    collect_effort(snapshot, jobs_may_mine(miner->jobs, &pause, job) ? "" : pause.text);
}

void status_collect(struct status_snapshot *snapshot, struct miner *miner)
{
    struct nodes_status nodes;
    nodes_describe(miner->nodes, &nodes);
    collect_nodes(snapshot, &nodes);
    collect_blocks(snapshot, miner->submitter);
    snapshot->device_count = supervisor_describe(miner->supervisor, snapshot->devices);
    if (miner->policy->progress)
        miner->policy->progress(miner, &snapshot->generate_done, &snapshot->generate_total);

    const struct nodes_chain *chain = nodes_chain(miner->nodes);
    if (!chain)
        return;
    log_clean(snapshot->chain, sizeof snapshot->chain, chain->chain.title);
    log_clean(snapshot->network, sizeof snapshot->network, chain->key.network);
    const struct job *job = jobs_current(miner->jobs);
    if (job)
        collect_job(snapshot, miner, job, chain->chain.spacing);
    job_release(job);
}
