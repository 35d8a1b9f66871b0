/* A server's side of the talk: it reads a miner's requests, and writes replies and targets. */
#pragma once

#include "rpc/stratum/dialect.h"

#include <jansson.h>

enum stratum_request_kind {
    STRATUM_SUBSCRIBE,
    STRATUM_AUTHORIZE,
    STRATUM_SUBMIT,
    STRATUM_SUGGEST,              /* a target or a difficulty */
    STRATUM_EXTRANONCE_SUBSCRIBE, /* the miner would take a new prefix */
    STRATUM_NO_REQUEST,           /* a reply, which needs none */
};

/* The pointers lead into `message`. Text is never NULL, and is as it came. */
struct stratum_request {
    json_t *message; /* for the caller to release; NULL if the line is no JSON object */
    json_t *id;      /* may be NULL */
    enum stratum_request_kind kind;
    const char *agent;             /* subscribe */
    const char *worker, *password; /* authorize */
    const char *job;               /* submit */
    const json_t *params;          /* submit: see stratum_share_read() */
    double difficulty;             /* suggest: above 0 */
};

/* `message` and `id` are set after a failure too. */
MUST_USE bool stratum_request_read(struct stratum_request *request, struct error *error,
                                   const char *line, size_t size,
                                   const struct block_algorithm *algorithm);

/* What miners put in a password, between commas or semicolons. */
struct stratum_password {
    bool has_secret;
    double fixed; /* d=N, or 0 */
    double least; /* md=N, or 0 */
};

/* `secret` is what one of the parts must be, or NULL. */
MUST_USE bool stratum_password_read(struct stratum_password *password, struct error *error,
                                    const char *text, const char *secret);

/* `true`, or with any code but STRATUM_OK a refusal that gives `why`. */
MUST_USE char *stratum_reply_write(json_t *id, enum stratum_code code, const char *why);

MUST_USE char *stratum_subscription_write(json_t *id,
                                          const struct stratum_subscription *subscription);

/* mining.set_target under ZIP 301, whose miners must never get v1's mining.set_difficulty. */
MUST_USE char *stratum_difficulty_write(const struct block_algorithm *algorithm, double difficulty);
