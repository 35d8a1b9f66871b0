/* The syntax of nodes' configuration files. Each reader adds to a JSON object that maps "KEY" or
 * "SECTION.KEY" to the array of its values, as strings in the file's order. A missing file adds
 * nothing, and so does a line that makes no sense: judging it is the node's job. */
#pragma once

#include "block/error.h"

#include <jansson.h>

/* Bitcoin's name=value. Negating a key, as noKEY=1 does, leaves it with no values. */
MUST_USE bool rpc_nodefile_read_conf(json_t *values, struct error *error, const char *path);

/* Bitcoin Core's settings.json. */
MUST_USE bool rpc_nodefile_read_settings(json_t *values, struct error *error, const char *path);

/* TOML's tables, and values of one line. A table appears as a key with no values. */
MUST_USE bool rpc_nodefile_read_toml(json_t *values, struct error *error, const char *path);

/* Variables such as ZEBRA_RPC__LISTEN_ADDR, for the program "zebra". Each replaces its key's
 * values. */
void rpc_nodefile_read_environment(json_t *values, const char *program);

/* Bitcoin's reading of a switch: on if empty or a number other than 0, so "true" is off. */
bool rpc_nodefile_is_on(const char *value);
