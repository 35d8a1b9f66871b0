/* The command line. */
#pragma once

#include "src/config/layer.h"

/* Reads the command and the options, and overwrites each secret in argv as it goes. It stops at
 * --help or --version. No error holds a password, even one that was given in the wrong way. */
MUST_USE bool options_read_argv(struct options_layer *layer, struct error *error, int argc,
                                char **argv);
