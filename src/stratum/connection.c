#include "src/stratum/connection.h"

#include "src/util/clock.h"

#include <errno.h>
#include <event2/buffer.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    LINE_SIZE_MAX = 8192, /* a share of Equihash 200,9 has under 3,000 bytes */
    READ_SIZE = 16384,
    UNREAD_MAX = 65536,     /* bytes that the kernel keeps for a miner */
    UNREACHABLE_MAX = 90,   /* seconds that they may go unacknowledged */
    LINGER = 2,             /* seconds from hanging up to closing */
    URGENT_BURST = 8,       /* lines that are served at once, */
    URGENT_RATE = 2,        /* and how many more each second */
    OTHER_LINE_BURST = 500, /* lines that are no sound share, */
    OTHER_LINE_RATE = 10,   /* likewise */
};

/* The size of the next line with its line feed, or 0 if it is not all here. */
static size_t next_line(struct connection *connection)
{
    struct evbuffer_ptr end = evbuffer_search_eol(connection->input, NULL, NULL, EVBUFFER_EOL_LF);
    size_t held = evbuffer_get_length(connection->input);
    if (end.pos >= 0)
        return (size_t)end.pos + 1;
    return connection->has_ended || held > LINE_SIZE_MAX ? held : 0;
}

/* What has arrived by now is still served, and nothing more. */
static void break_limit(struct connection *connection, const char *why)
{
    if (connection->to_read != SIZE_MAX)
        return;
    int arrived = 0;
    ioctl(connection->socket, FIONREAD, &arrived);
    connection->to_read = (size_t)arrived;
    connection->has_ended |= arrived == 0;
    connection->calls->on_limit(connection, why);
}

static void serve_line(struct connection *connection, size_t size, double now)
{
    if (size > LINE_SIZE_MAX)
        break_limit(connection, "a line is over 8192 bytes");
    const char *line =
        size > LINE_SIZE_MAX ? NULL : (char *)evbuffer_pullup(connection->input, (ssize_t)size);
    bool is_blank = true;
    for (size_t i = 0; line && i < size && is_blank; i++)
        is_blank = line[i] == '\r' || line[i] == '\n' || line[i] == ' ';
    bool is_share = !is_blank && connection->calls->on_line(connection, line, size);
    evbuffer_drain(connection->input, size);
    if (!is_share &&
        !allowance_take(&connection->other_lines, OTHER_LINE_BURST, OTHER_LINE_RATE, now))
        break_limit(connection, "too many messages that are no valid share");
}

static void serve(struct connection *connection, bool has_turn)
{
    double now = clock_now();
    for (size_t size; (size = next_line(connection)); has_turn = false) {
        if (!has_turn &&
            !allowance_take(&connection->urgent_lines, URGENT_BURST, URGENT_RATE, now)) {
            event_del(connection->readable);
            event_active(connection->turn, 0, 0);
            return;
        }
        serve_line(connection, size, now);
    }
    if (connection->has_ended || event_add(connection->readable, NULL) < 0)
        connection->calls->on_end(connection);
}

static void on_turn(int socket, short what, void *connection)
{
    (void)socket, (void)what;
    serve(connection, true);
}

static void on_readable(int socket, short what, void *argument)
{
    (void)what;
    struct connection *connection = argument;
    char bytes[READ_SIZE];
    ssize_t size = recv(socket, bytes, MIN(sizeof bytes, connection->to_read), 0);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (size > 0 && connection->to_read != SIZE_MAX)
        connection->to_read -= (size_t)size;
    connection->has_ended = size <= 0 || evbuffer_add(connection->input, bytes, (size_t)size) < 0 ||
                            connection->to_read == 0;
    serve(connection, false);
}

bool connection_open(struct connection *connection, struct event_base *base, int socket,
                     const struct connection_calls *calls)
{
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){UNREACHABLE_MAX * 1000}, sizeof(int));
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &(int){UNREAD_MAX}, sizeof(int));
    *connection = (struct connection){
        .calls = calls,
        .socket = socket,
        .to_read = SIZE_MAX,
        .readable = event_new(base, socket, EV_READ | EV_PERSIST, on_readable, connection),
        .turn = event_new(base, -1, 0, on_turn, connection),
        .input = evbuffer_new(),
    };
    return connection->readable && connection->turn && connection->input &&
           event_priority_set(connection->readable, CONNECTION_URGENT) == 0 &&
           event_priority_set(connection->turn, CONNECTION_IN_TURN) == 0 &&
           event_add(connection->readable, NULL) == 0;
}

void connection_close(struct connection *connection)
{
    if (connection->readable)
        event_free(connection->readable);
    if (connection->turn)
        event_free(connection->turn);
    if (connection->input)
        evbuffer_free(connection->input);
    close(connection->socket);
}

/* The kernel's buffer is the only one, so a job costs each miner one system call. */
void connection_send(struct connection *connection, const char *line)
{
    if (connection->is_mute)
        return;
    if (!line ||
        send(connection->socket, line, strlen(line), MSG_NOSIGNAL) != (ssize_t)strlen(line))
        connection_hang_up(connection);
}

void connection_send_new(struct connection *connection, char *line)
{
    connection_send(connection, line);
    free(line);
}

void connection_hang_up(struct connection *connection)
{
    if (connection->is_mute)
        return;
    connection->is_mute = true;
    connection->mute_since = clock_now();
    shutdown(connection->socket, SHUT_WR);
}

bool connection_is_over(const struct connection *connection, double now)
{
    return connection->is_mute && now - connection->mute_since > LINGER &&
           event_pending(connection->readable, EV_READ, NULL);
}
