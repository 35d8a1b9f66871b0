/* Threads that nobody joins. Any of them may be stuck in a driver, a disk or a socket when adit has
 * to stop, so the process ends around them, and what they share is never freed. */
#pragma once

#include "block/error.h"

/* `name` shows in debuggers and in top: at most 15 characters. */
MUST_USE bool thread_start(struct error *error, const char *name, void *(*run)(void *),
                           void *argument);
