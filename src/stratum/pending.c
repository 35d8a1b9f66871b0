#include "src/stratum/pending.h"

#include "rpc/stratum/client.h"

#include <stdlib.h>
#include <string.h>

void pending_init(struct pending *pending, pending_settled *on_settled, void *context)
{
    *pending = (struct pending){.next_id = STRATUM_ID_FIRST_SHARE,
                                .next_to_send = STRATUM_ID_FIRST_SHARE,
                                .on_settled = on_settled,
                                .context = context};
}

static void settle(struct pending *pending, struct pending_share *share, enum stratum_code code,
                   const char *why)
{
    share->outcome.code = code;
    pending->on_settled(pending->context, share, why);
    free(share->line);
    free(share->whole_line);
    pending->count -= share->id != 0;
    pending->sent_count -= share->is_sent;
    *share = (struct pending_share){0};
}

void pending_add(struct pending *pending, struct pending_share share, double now)
{
    if (!share.line && !share.whole_line) {
        settle(pending, &share, STRATUM_STALE, "its connection has ended");
        return;
    }
    if (pending->count >= (share.is_block ? PENDING_MAX - 1 : PENDING_MAX - PENDING_FOR_BLOCKS)) {
        settle(pending, &share, STRATUM_STALE, "too many shares await an answer");
        return;
    }
    share.id = pending->next_id++;
    share.found = now;
    share.is_carried = !share.line;
    struct pending_share *place = &pending->shares[share.id % PENDING_MAX];
    if (place->id)
        settle(pending, place, STRATUM_STALE, "it was never answered");
    *place = share;
    pending->count++;
    /* A block keeps its place, so the ids pass over it. One place is always free. */
    while (pending->shares[pending->next_id % PENDING_MAX].is_block)
        pending->next_id++;
}

char *pending_take_line(struct pending *pending, double now)
{
    while (pending->next_to_send < pending->next_id) {
        uint64_t id = pending->next_to_send++;
        struct pending_share *share = &pending->shares[id % PENDING_MAX];
        char *line = share->id != id     ? NULL
                     : share->is_carried ? strdup(share->whole_line)
                                         : share->line;
        if (!line)
            continue;
        share->line = NULL;
        share->sends++;
        share->is_sent = true;
        if (pending->sent_count++ == 0)
            pending->owed_since = now;
        return line;
    }
    return NULL;
}

void pending_answer(struct pending *pending, uint64_t id, enum stratum_code code, const char *why,
                    double now)
{
    struct pending_share *share = &pending->shares[id % PENDING_MAX];
    if (share->id != id || !share->is_sent)
        return;
    /* If the pool has it already, only the first answer was lost. Most pools cannot read it. */
    if (share->is_carried && code != STRATUM_OK)
        code = code == STRATUM_DUPLICATE ? STRATUM_OK : STRATUM_STALE;
    settle(pending, share, code, why);
    pending->owed_since = now;
}

double pending_silence(const struct pending *pending, double now)
{
    return pending->sent_count ? now - pending->owed_since : 0;
}

void pending_disconnect(struct pending *pending, double now)
{
    pending->next_to_send = pending->next_id;
    for (struct pending_share *share = pending->shares; share < pending->shares + PENDING_MAX;
         share++) {
        if (!share->id)
            continue;
        if (!share->whole_line || share->sends == PENDING_SENDS_MAX ||
            now - share->found > PENDING_AGE_MAX) {
            settle(pending, share, STRATUM_STALE, "its connection ended without an answer");
            continue;
        }
        free(share->line);
        share->line = NULL;
        share->is_sent = false;
        share->is_carried = true;
        if (share->id < pending->next_to_send)
            pending->next_to_send = share->id;
    }
    pending->sent_count = 0;
}
