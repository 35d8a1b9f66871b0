/* Text as people and other programs write it. */
#pragma once

#include "block/error.h"

#include <stdio.h>

enum {
    RPC_TEXT_MAX = 4 << 20, /* bytes in a file */
    RPC_HOST_SIZE = 256,
};

/* All of a text file, which it closes. The caller frees the result. NULL if the file cannot be
 * read, is too long or is not text; the error then leaves naming the file to the caller. */
MUST_USE char *rpc_text_read(struct error *error, FILE *file);

/* What follows a UTF-8 byte-order mark, if there is one. */
char *rpc_text_skip_bom(char *text);

/* Cuts white space from the end, in place, and returns what follows that at the start. */
char *rpc_text_trim(char *text);

/* Reads HOST, HOST:PORT, :PORT, IPv6, [IPv6] or [IPv6]:PORT. `host` gets no brackets, and may be
 * empty. Without a port, `*port` stays as it is. */
MUST_USE bool rpc_text_host_port(char host[RPC_HOST_SIZE], unsigned *port, const char *text);
