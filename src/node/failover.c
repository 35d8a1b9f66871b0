#include "src/node/failover.h"

bool failover_is_ahead(const struct chain_tip *a, const struct chain_tip *b)
{
    if (block_id_equal(&a->id, &b->id))
        return false;
    return a->work > 0 && b->work > 0 ? a->work > b->work : a->height > b->height;
}

size_t failover_leader(const struct failover_node *nodes, size_t count, size_t node)
{
    size_t leader = node;
    for (size_t i = 0; i < count && nodes[node].has_tip; i++)
        if (nodes[i].has_tip && !nodes[i].is_invalid &&
            failover_is_ahead(&nodes[i].tip, &nodes[leader].tip))
            leader = i;
    return leader == node ? count : leader;
}

void failover_update(struct failover_node *nodes, size_t count, double now)
{
    for (size_t i = 0; i < count; i++) {
        if (!nodes[i].is_trailing)
            nodes[i].trailing_since = now;
        nodes[i].is_trailing = failover_leader(nodes, count, i) < count;
    }
}

/* The leader that the node may yet catch up with or declare invalid, or NULL. A block of ours is
 * valid, and is on its way to the node already. */
static const struct failover_node *disputed_leader(const struct failover_node *nodes, size_t count,
                                                   size_t node, double now)
{
    size_t leader = failover_leader(nodes, count, node);
    bool is_open = leader > node && leader < count && !nodes[node].is_invalid &&
                   !nodes[leader].is_own_tip && now < nodes[node].trailing_since + FAILOVER_GRACE;
    return is_open ? &nodes[leader] : NULL;
}

/* True while it is too early to say which chain is best: a node has yet to show its own, or trails
 * by more than a block that is still spreading. */
static bool is_undecided(const struct failover_node *nodes, size_t count, double now)
{
    bool has_waited = false;
    bool has_unheard = false;
    for (size_t i = 0; i < count; i++) {
        const struct failover_node *leader = disputed_leader(nodes, count, i, now);
        if (leader && leader->tip.height > nodes[i].tip.height + 1)
            return true;
        has_waited |= nodes[i].has_tip && now >= nodes[i].first_shown + FAILOVER_START;
        has_unheard |= !nodes[i].has_tip && !nodes[i].has_failed;
    }
    return count > 1 && has_unheard && !has_waited;
}

size_t failover_choose(const struct failover_node *nodes, size_t count, double now)
{
    size_t fallback = count;
    if (is_undecided(nodes, count, now))
        return fallback;
    for (size_t i = 0; i < count; i++) {
        const struct failover_node *node = &nodes[i];
        if (!node->has_job || now >= node->confirmed + FAILOVER_LEASE || now >= node->expiry ||
            node->is_invalid || (node->is_trailing && !disputed_leader(nodes, count, i, now)))
            continue;
        if (!node->is_silent && now < node->confirmed + FAILOVER_SILENCE)
            return i;
        fallback = fallback < count ? fallback : i;
    }
    return fallback;
}

bool failover_may_judge(const struct failover_node *nodes, size_t count, size_t node,
                        uint32_t height, double now)
{
    if (count == 1)
        return true;
    size_t leader = failover_leader(nodes, count, node);
    return nodes[node].has_tip && !nodes[node].is_invalid && !is_undecided(nodes, count, now) &&
           (leader == count || nodes[leader].tip.height <= height);
}
