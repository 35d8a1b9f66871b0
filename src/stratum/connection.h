/* One miner's socket, as lines. A miner that sends little is served at once. One that sends much
 * gets a line served in turn with others like it, and only while nothing else waits. */
#pragma once

#include "src/stratum/allowance.h"

#include <event2/event.h>
#include <stddef.h>

/* The event loop's priorities. It looks for new events after each callback but an urgent one. */
enum connection_priority {
    CONNECTION_URGENT,
    CONNECTION_SENDING, /* jobs to all miners */
    CONNECTION_IN_TURN,
    CONNECTION_LAST, /* once nothing else is left */
    CONNECTION_PRIORITIES,
};

struct connection;

struct connection_calls {
    /* Returns whether the line was a sound share. It may hang up, but not close. */
    bool (*on_line)(struct connection *connection, const char *line, size_t size);
    /* The miner has broken a limit. It must hang up, but not close. */
    void (*on_limit)(struct connection *connection, const char *why);
    /* The connection is over, and must be closed. */
    void (*on_end)(struct connection *connection);
};

struct connection {
    const struct connection_calls *calls;
    int socket;
    struct event *readable, *turn;
    struct evbuffer *input;
    struct allowance urgent_lines, other_lines;
    size_t to_read; /* SIZE_MAX, or past a limit what had arrived by then */
    bool has_ended; /* all its input has been read */
    bool is_mute;   /* hung up */
    double mute_since;
};

/* Takes the socket. After a failure too, it must be closed. */
bool connection_open(struct connection *connection, struct event_base *base, int socket,
                     const struct connection_calls *calls);
void connection_close(struct connection *connection);

/* Hangs up if the line is NULL, or if the miner has left a socket's worth unread. */
void connection_send(struct connection *connection, const char *line);

/* The same, and frees the line. */
void connection_send_new(struct connection *connection, char *line);

/* Says no more. What the miner has sent is still served, since it may hold a block. */
void connection_hang_up(struct connection *connection);

/* Whether it has been hung up for long enough to be closed, and no line awaits its turn. */
bool connection_is_over(const struct connection *connection, double now);
