#include "src/node/forks.h"

#include "src/util/clock.h"

/* In seconds. getchaintips holds up a node with a long chain, so it is not asked while a block is
 * merely spreading. */
enum {
    SPREADING = 1,
    ASK_AGAIN = 10,
    ASK_SELDOM = 600, /* while no later node is ahead */
};

static void ask(struct forks *forks, struct nodes *nodes, size_t node, struct rpc_client *client,
                const struct block_id *tip)
{
    struct rpc_invalid_tips invalid = {0};
    double now = clock_now();
    enum nodes_rivalry rivalry = nodes_rivalry(nodes, node);
    if (rivalry == NODES_AGREE) {
        if (forks->differs_since != 0)
            nodes_report_invalid_tips(nodes, node, &invalid);
        forks->differs_since = forks->asked = 0;
        return;
    }
    if (forks->differs_since == 0)
        forks->differs_since = now;
    double interval = block_id_equal(tip, &forks->asked_tip) ? ASK_AGAIN : SPREADING;
    if (rivalry == NODES_DIFFER)
        interval = ASK_SELDOM;
    struct rpc_failure failure;
    if ((rivalry != NODES_FAR_AHEAD && now < forks->differs_since + SPREADING) ||
        (forks->asked != 0 && now < forks->asked + interval) ||
        !rpc_invalid_tips(client, &invalid, &failure))
        return;
    forks->asked = now;
    forks->asked_tip = *tip;
    nodes_report_invalid_tips(nodes, node, &invalid);
}

static bool are_same(const struct rpc_invalid_tips *a, const struct rpc_invalid_tips *b)
{
    for (size_t i = 0; i < a->count && a->count == b->count; i++)
        if (!block_id_equal(&a->roots[i].id, &b->roots[i].id))
            return false;
    return a->count == b->count;
}

static void answer(struct forks *forks, struct nodes *nodes, size_t node, struct rpc_client *client,
                   const struct block_id *tip)
{
    bool is_news = !block_id_equal(tip, &forks->checked_tip);
    for (size_t judge = 0; judge < node; judge++) {
        struct rpc_invalid_tips invalid = nodes_invalid_tips(nodes, judge);
        is_news |= !are_same(&invalid, &forks->checked[judge]);
        forks->checked[judge] = invalid;
    }
    if (!is_news)
        return;
    forks->checked_tip = (struct block_id){{0}};
    bool follows = false;
    struct rpc_failure failure;
    for (size_t judge = 0; judge < node && !follows; judge++)
        if (!rpc_follows_any(client, &follows, &failure, &forks->checked[judge]))
            return;
    forks->checked_tip = *tip;
    nodes_report_validity(nodes, node, follows);
}

void forks_check(struct forks *forks, struct nodes *nodes, size_t node, struct rpc_client *client,
                 const struct block_id *tip)
{
    answer(forks, nodes, node, client, tip);
    ask(forks, nodes, node, client, tip);
}
