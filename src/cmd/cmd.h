/* The commands. Each reports its own failures, and returns the code for the process to end with. */
#pragma once

#include "src/config/options.h"
#include "src/util/exit_code.h"

/* `mine` and `generate`. Threads may still be running when it returns: end with _exit. */
enum exit_code cmd_mine(const struct options *options);

enum exit_code cmd_check(const struct options *options);
enum exit_code cmd_devices(const struct options *options);
enum exit_code cmd_bench(const struct options *options);
enum exit_code cmd_solve(const struct options *options);
enum exit_code cmd_blocks(const struct options *options);
enum exit_code cmd_status(const struct options *options);
