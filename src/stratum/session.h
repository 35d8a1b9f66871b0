/* The server's talk with one miner. All of it runs on the server's thread. */
#pragma once

#include "src/miner.h"
#include "src/stratum/broadcast.h"
#include "src/stratum/offers.h"
#include "src/stratum/workers.h"

#include <event2/event.h>
#include <sys/queue.h>

/* What all sessions share. */
struct sessions {
    struct miner *miner;
    struct event_base *base;
    struct offers offers;
    struct broadcast broadcast;
    bool has_work;         /* else miners are turned away, */
    struct error why_idle; /* for this reason */
    struct workers workers;

    TAILQ_HEAD(, stratum_session) all;
    size_t count;
    struct stratum_session *next; /* for sessions_visit() */
    uint32_t next_prefix;
};

/* Takes a miner's socket. `peer` is its host, in numbers. */
void sessions_add(struct sessions *sessions, int socket, const char *peer);

/* Visits a few sessions from `next` on: sends each what is due, and ends those whose time is up.
 * Returns whether any are left. */
bool sessions_visit(struct sessions *sessions);
