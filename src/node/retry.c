#include "src/node/retry.h"

enum {
    REMINDER = 600,  /* seconds before an error is mentioned again */
    FIRST_TRIES = 3, /* at a node that has never answered */
    OUTAGE = 4,      /* failures in a row that are more than a blip */
};

static bool is_sign_of_life(const struct node_error *error)
{
    const struct rpc_failure *failure = &error->failure;
    bool is_busy =
        failure->fault == RPC_NO_ANSWER && (failure->code >= 500 || failure->code == 429);
    return is_busy || rpc_was_answered(failure);
}

bool retry_note_error(struct retry *retry, const struct node_error *error, double now)
{
    if (retry->failures++ == 0)
        retry->since = now;
    retry->denials = error->failure.fault == RPC_DENIED ? retry->denials + 1 : 0;
    bool is_unreported = retry->failures == OUTAGE && !retry->has_logged;
    retry->has_answered |= is_sign_of_life(error);

    struct logged_error fresh = {error->kind, error->failure.fault, error->failure.code,
                                 now + REMINDER};
    struct logged_error *oldest = retry->logged_errors;
    for (size_t i = 0; i < COUNT_OF(retry->logged_errors); i++) {
        struct logged_error *made = &retry->logged_errors[i];
        if (made->kind == fresh.kind && made->fault == fresh.fault && made->code == fresh.code &&
            now < made->until && !is_unreported)
            return false;
        if (made->until < oldest->until)
            oldest = made;
    }
    *oldest = fresh;
    retry->has_logged = true;
    return true;
}

bool retry_note_success(struct retry *retry)
{
    /* After a real outage the next is news again. A node that merely flaps stays muted. */
    bool has_logged = retry->has_logged;
    if (retry->failures >= OUTAGE)
        *retry = (struct retry){0};
    retry->failures = retry->denials = 0;
    retry->has_answered = true;
    retry->has_logged = false;
    return has_logged;
}

enum exit_code retry_judge(const struct retry *retry, const struct node_error *error,
                           double give_up_after, bool has_started, double now)
{
    if (has_started && give_up_after == 0)
        return EXIT_DONE;
    bool has_lasted = give_up_after > 0 && now > retry->since + give_up_after;
    switch (error->kind) {
    case NODE_MISCONFIGURED:
        return EXIT_USAGE;
    case NODE_REJECTS:
        return EXIT_REJECTED;
    case NODE_FOREIGN:
        return !has_started || has_lasted ? EXIT_USAGE : EXIT_DONE;
    case NODE_BEHIND:
    case NODE_PAUSED:
        return EXIT_DONE;
    case NODE_FAILING:
        break;
    }
    bool is_absent = give_up_after > 0 && !retry->has_answered && retry->failures >= FIRST_TRIES;
    bool gives_up = !has_started && (is_absent || retry->denials >= FIRST_TRIES);
    return gives_up || has_lasted ? EXIT_NODE : EXIT_DONE;
}
