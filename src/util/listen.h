/* Listening sockets, for the status server and the Stratum server. */
#pragma once

#include "block/error.h"

#include <stddef.h>

enum {
    LISTEN_ADDRESSES_MAX = 8
};

/* Opens one that does not block at each of the host's addresses. Returns how many, or 0 on failure.
 * An address that this machine lacks, as ::1 without IPv6, is passed over if it has another. The
 * error begins with `option`. */
MUST_USE size_t listen_open(int sockets[LISTEN_ADDRESSES_MAX], struct error *error,
                            const char *option, const char *host, unsigned port);

/* Where a socket listens, as in a URL: "127.0.0.1:3333", "[::1]:3333". */
struct listen_address {
    char text[80];
};

struct listen_address listen_address(int listener);
