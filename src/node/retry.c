#include "src/node/retry.h"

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

bool retry_note_trouble(struct retry *retry, const struct trouble *trouble, double now)
{
    if (retry->failures++ == 0)
        retry->since = now;
    retry->denials = trouble->failure.fault == RPC_DENIED ? retry->denials + 1 : 0;
    bool is_unreported = retry->failures == OUTAGE && !retry->has_complained;
    retry->has_answered |= is_sign_of_life(trouble);

    struct complaint fresh = {trouble->kind, trouble->failure.fault, trouble->failure.code,
                              now + REMINDER};
    struct complaint *oldest = retry->complaints;
    for (size_t i = 0; i < COUNT_OF(retry->complaints); i++) {
        struct complaint *made = &retry->complaints[i];
        if (made->kind == fresh.kind && made->fault == fresh.fault && made->code == fresh.code &&
            now < made->until && !is_unreported)
            return false;
        if (made->until < oldest->until)
            oldest = made;
    }
    *oldest = fresh;
    retry->has_complained = true;
    return true;
}

bool retry_note_success(struct retry *retry)
{
    /* After a real outage the next is news again. A node that merely flaps stays muted. */
    bool has_complained = retry->has_complained;
    if (retry->failures >= OUTAGE)
        *retry = (struct retry){0};
    retry->failures = retry->denials = 0;
    retry->has_answered = true;
    retry->has_complained = false;
    return has_complained;
}

enum exit_code retry_judge(const struct retry *retry, const struct trouble *trouble,
                           bool is_generating, bool has_started, double now)
{
    if (has_started && !is_generating)
        return EXIT_DONE;
    bool has_lasted = is_generating && now > retry->since + RETRY_GENERATE;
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
    bool is_absent = is_generating && !retry->has_answered && retry->failures >= FIRST_TRIES;
    bool gives_up = !has_started && (is_absent || retry->denials >= FIRST_TRIES);
    return gives_up || has_lasted ? EXIT_NODE : EXIT_DONE;
}
