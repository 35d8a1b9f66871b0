/* The shares that await one pool's answer. A block outlasts its connection, and is sent again on
 * the next. The caller keeps the lock and the time. */
#pragma once

#include "src/stratum/shares.h"

enum {
    PENDING_MAX = 1024,
    PENDING_FOR_BLOCKS = 16, /* of those places */
    /* A block is given up after so many connections, since it may be what makes the pool hang up;
     * or after so many seconds. */
    PENDING_SENDS_MAX = 4,
    PENDING_AGE_MAX = 600,
};

struct pending_share {
    char *line;       /* for the present connection, until it is sent; or NULL */
    char *whole_line; /* of a block: for any connection, since it has its own prefix */
    struct stratum_outcome outcome;
    bool is_block;

    /* Set by pending_add(). */
    uint64_t id; /* 0 in a free place */
    double found;
    unsigned sends;
    bool is_sent;
    bool is_carried; /* over from an earlier connection */
};

/* Called once for each share, with the code in its outcome. `why` is for a refusal. */
typedef void pending_settled(void *context, const struct pending_share *share, const char *why);

struct pending {
    struct pending_share shares[PENDING_MAX]; /* by id, modulo the size */
    size_t count;
    uint64_t next_id; /* the request id that the next share's lines must have */
    uint64_t next_to_send;
    size_t sent_count;
    double owed_since;
    pending_settled *on_settled;
    void *context;
};

void pending_init(struct pending *pending, pending_settled *on_settled, void *context);

/* Takes the share's lines. One without a `line` was found after its connection had ended. */
void pending_add(struct pending *pending, struct pending_share share, double now);

/* The next line to send, for the caller to free; or NULL. */
char *pending_take_line(struct pending *pending, double now);

/* An id that awaits no answer is ignored. */
void pending_answer(struct pending *pending, uint64_t id, enum stratum_code code, const char *why,
                    double now);

/* For how many seconds the pool has owed an answer and given none. */
double pending_silence(const struct pending *pending, double now);

/* The connection has ended. Settles all but the blocks that are worth sending again. */
void pending_disconnect(struct pending *pending, double now);
