/* The commands. Each reports its own failures, and returns the code for the process to end with. */
#pragma once

#include "src/exit_code.h"
#include "src/options.h"

/* `mine` and `generate`. Threads may still be running when it returns: end with _exit. */
enum exit_code command_mine(const struct options *options);

enum exit_code command_check(const struct options *options);
enum exit_code command_devices(const struct options *options);
enum exit_code command_bench(const struct options *options);
enum exit_code command_solve(const struct options *options);
enum exit_code command_blocks(const struct options *options);
