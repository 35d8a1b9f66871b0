/* File names. Each function that makes one fails if its result does not fit or needs a home
 * directory that the user lacks. `out` may be one of the inputs. */
#pragma once

#include "block/error.h"

#include <limits.h>

/* `name` if that is absolute, else `name` under `directory`. Either may be empty. */
MUST_USE bool rpc_path_join(char out[PATH_MAX], struct error *error, const char *directory,
                            const char *name);

/* The same for a name that a user typed, in which a leading ~ is the home directory. */
MUST_USE bool rpc_path_typed(char out[PATH_MAX], struct error *error, const char *directory,
                             const char *name);

/* A program's default, such as "~/.config/adit". The XDG variables move ~/.config, ~/.cache and
 * ~/.local/state. */
MUST_USE bool rpc_path_default(char out[PATH_MAX], struct error *error, const char *name);

/* Makes each missing directory that stands before a slash in the path, for its owner alone. The
 * next use of the path reports any failure. */
void rpc_path_make_directories(const char *path);
