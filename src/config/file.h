/* The configuration file, as adit.conf(5) describes it. */
#pragma once

#include "block/chain.h"
#include "src/config/layer.h"

/* The user's own file if it exists, else the system's if that can be read. False if neither. */
MUST_USE bool config_find(char path[PATH_MAX]);

/* Reads the file's options into the layer, and its chain sections into the chains. The error gives
 * file and line. Not for use beside other threads: inih's switches are global. */
MUST_USE bool config_read(struct options_layer *layer, struct block_chains *chains,
                          struct error *error, const char *path);
