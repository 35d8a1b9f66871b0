#include "src/patience.h"

enum {
    REMINDER = 600,  /* seconds before a trouble is mentioned again */
    FIRST_TRIES = 3, /* at a node that has never answered */
    OUTAGE = 4,      /* failures in a row that are more than a blip */
};

static bool is_sign_of_life(const struct trouble *trouble)
{
    const struct rpc_failure *failure = &trouble->failure;
    bool is_busy = failure->fault == RPC_NO_ANSWER && failure->code >= 500;
    return is_busy || rpc_was_answered(failure);
}

bool patience_note_trouble(struct patience *patience, const struct trouble *trouble, double now)
{
    if (patience->failures++ == 0)
        patience->since = now;
    patience->denials = trouble->failure.fault == RPC_DENIED ? patience->denials + 1 : 0;
    bool is_unreported = patience->failures == OUTAGE && !patience->has_complained;
    patience->has_answered |= is_sign_of_life(trouble);

    struct complaint fresh = {trouble->kind, trouble->failure.fault, trouble->failure.code,
                              now + REMINDER};
    struct complaint *oldest = patience->complaints;
    for (size_t i = 0; i < COUNT_OF(patience->complaints); i++) {
        struct complaint *made = &patience->complaints[i];
        if (made->kind == fresh.kind && made->fault == fresh.fault && made->code == fresh.code &&
            now < made->until && !is_unreported)
            return false;
        if (made->until < oldest->until)
            oldest = made;
    }
    *oldest = fresh;
    patience->has_complained = true;
    return true;
}

bool patience_note_success(struct patience *patience)
{
    /* After a real outage the next is news again. A node that merely flaps stays muted. */
    bool has_complained = patience->has_complained;
    if (patience->failures >= OUTAGE)
        *patience = (struct patience){0};
    patience->failures = patience->denials = 0;
    patience->has_answered = true;
    patience->has_complained = false;
    return has_complained;
}

enum exit_code patience_judge(const struct patience *patience, const struct trouble *trouble,
                              bool is_generating, bool has_started, double now)
{
    if (has_started && !is_generating)
        return EXIT_DONE;
    bool has_lasted = is_generating && now > patience->since + PATIENCE_GENERATE;
    switch (trouble->kind) {
    case TROUBLE_SETUP:
        return EXIT_USAGE;
    case TROUBLE_REJECTED:
        return EXIT_REJECTED;
    case TROUBLE_FOREIGN:
        return !has_started || has_lasted ? EXIT_USAGE : EXIT_DONE;
    case TROUBLE_BEHIND:
    case TROUBLE_PAUSE:
        return EXIT_DONE;
    case TROUBLE_NODE:
        break;
    }
    bool is_absent = is_generating && !patience->has_answered && patience->failures >= FIRST_TRIES;
    bool gives_up = !has_started && (is_absent || patience->denials >= FIRST_TRIES);
    return gives_up || has_lasted ? EXIT_NODE : EXIT_DONE;
}
