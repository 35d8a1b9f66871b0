/* adit: reads the options and runs one command. src/cmd/mine.c tells the story of a block. */
#include "src/cmd/cmd.h"
#include "src/device/restart.h"
#include "src/util/log.h"
#include "src/util/output.h"
#include "src/util/shutdown.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>

static enum exit_code run(const struct options *options)
{
    switch (options->command) {
    case OPTIONS_MINE:
    case OPTIONS_GENERATE:
        return cmd_mine(options);
    case OPTIONS_CHECK:
        return cmd_check(options);
    case OPTIONS_DEVICES:
        return cmd_devices(options);
    case OPTIONS_BENCH:
        return cmd_bench(options);
    case OPTIONS_SOLVE:
        return cmd_solve(options);
    case OPTIONS_BLOCKS:
        return cmd_blocks(options);
    case OPTIONS_STATUS:
        return cmd_status(options);
    case OPTIONS_HELP:
        options_print_help(stdout);
        break;
    case OPTIONS_VERSION:
        puts("adit " ADIT_VERSION);
        break;
    }
    return EXIT_DONE;
}

/* For an error that stops the options from being read to their end. */
static bool asks_for_json(char **argv)
{
    while (*argv && strcmp(*argv, "--json") != 0)
        argv++;
    return *argv;
}

int main(int argc, char **argv)
{
    output_reserve_descriptors();
    /* At once, since it wipes any password from the process list. */
    struct error error;
    restart_prepare(argc, argv);
    const struct options *options = options_parse(&error, argc, argv);
    if (!options) {
        log_setup(LOG_LEVEL_ERROR, asks_for_json(argv));
        log_error("%s", error.text);
        return EXIT_USAGE;
    }
    enum log_level level = options->quiet ? LOG_LEVEL_NOTICE : LOG_LEVEL_INFO;
    log_setup(options->debug ? LOG_LEVEL_DEBUG : level, options->json);

    enum exit_code code = EXIT_SYSTEM;
    if (sodium_init() < 0)
        log_error("cannot start libsodium");
    else
        code = run(options);
    if ((fflush(stdout) != 0 || ferror(stdout)) && code == EXIT_DONE) {
        log_error("cannot write to stdout: %s", strerror(errno));
        code = EXIT_SYSTEM;
    }
    shutdown_exit(code, restart_is_due(code) ? restart_execute : NULL);
}
