/* A miner's side of the talk: it writes requests, and reads what a server says. */
#pragma once

#include "rpc/stratum/dialect.h"

#include <jansson.h>

/* The ids of requests. Shares take theirs from the last upward. */
enum {
    STRATUM_ID_SUBSCRIBE = 1,
    STRATUM_ID_AUTHORIZE,
    STRATUM_ID_EXTRANONCE,
    STRATUM_ID_FIRST_SHARE,
};

enum stratum_message_kind {
    STRATUM_REPLY,
    STRATUM_NOTIFY,
    STRATUM_SET_TARGET,
    STRATUM_SET_DIFFICULTY,
    STRATUM_SET_EXTRANONCE,
    STRATUM_RECONNECT,
    STRATUM_SHOW_MESSAGE,
    STRATUM_OTHER_CALL, /* see stratum_answer_write() */
};

/* The pointers lead into `root`. Text is never NULL, and is as it came. */
struct stratum_message {
    json_t *root; /* for the caller to release, after a failure too */
    enum stratum_message_kind kind;
    json_t *values;             /* a call's parameters, or a reply's result */
    uint64_t id;                /* reply; 0 if it is no number of ours */
    enum stratum_code code;     /* reply: STRATUM_OK, _STALE, _DUPLICATE or _OTHER */
    const char *text;           /* a refusal's reason, a message to show, or reconnect's host */
    struct block_target target; /* set_target */
    double difficulty;          /* set_difficulty: above 0 */
    unsigned port;              /* reconnect; 0 for the same */
    double wait;                /* reconnect, in seconds */
};

MUST_USE bool stratum_message_read(struct stratum_message *message, struct error *error,
                                   const char *line, size_t size);

/* Reads the result of mining.subscribe, which shows the dialect. */
MUST_USE bool stratum_subscription_read(struct stratum_subscription *subscription,
                                        struct error *error, const json_t *result);

/* Applies the parameters of mining.set_extranonce. */
MUST_USE bool stratum_subscription_change(struct stratum_subscription *subscription,
                                          struct error *error, const json_t *params);

/* `algorithm` may be NULL. */
MUST_USE char *stratum_subscribe_write(const struct block_algorithm *algorithm, const char *agent,
                                       const char *host, unsigned port);
MUST_USE char *stratum_authorize_write(const char *worker, const char *password);
MUST_USE char *stratum_extranonce_subscribe_write(void);

/* The answer to a ping, to a request for the version, or to an unknown call. It is empty for a
 * notification. */
MUST_USE char *stratum_answer_write(const struct stratum_message *message, const char *agent);
