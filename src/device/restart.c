#include "src/device/restart.h"

#include "src/util/clock.h"
#include "src/util/log.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PROMPT_RESTARTS = 3,
    SPACING = 3600,
};

/* What one process tells the next: the number of restarts, and when the first process started. */
static const char variable[] = "ADIT_RESTARTED";

static struct {
    char **arguments; /* NULL if memory was short */
    unsigned long count;
    double first_start, start;
    atomic_bool is_asked;
} restart;

void restart_prepare(int argc, char **argv)
{
    restart.first_start = restart.start = clock_now();
    char *history = getenv(variable);
    if (history) {
        restart.count = strtoul(history, &history, 10);
        restart.first_start = strtod(history, NULL);
        unsetenv(variable);
        prctl(PR_SET_NAME, program_invocation_short_name); /* or top would show "exe" */
    }
    size_t size = ((size_t)argc + 1) * sizeof *argv;
    for (int i = 0; i < argc; i++)
        size += strlen(argv[i]) + 1;
    restart.arguments = calloc(1, size);
    char *text = restart.arguments ? (char *)(restart.arguments + argc + 1) : NULL;
    for (int i = 0; text && i < argc; i++) {
        restart.arguments[i] = text;
        text = stpcpy(text, argv[i]) + 1;
    }
}

double restart_time_limit(double limit)
{
    return limit > 0 ? fmax(limit - (restart.start - restart.first_start), 1e-3) : 0;
}

/* A pipe or a descriptor would give the next process other settings, and perhaps another payee. */
static bool can_be_read_again(const char *path)
{
    struct stat status;
    return strncmp(path, "/dev/", 5) != 0 && strncmp(path, "/proc/", 6) != 0 &&
           stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

void restart_ask(const struct options *options, const char *reason)
{
    if (restart.is_asked || options->command != OPTIONS_MINE || !restart.arguments ||
        (restart.count >= PROMPT_RESTARTS && clock_now() < restart.start + SPACING) ||
        (options->config && !can_be_read_again(options->config)))
        return;
    log_warn("%s: adit restarts once no block is pending", reason);
    restart.is_asked = true;
}

bool restart_is_asked(void)
{
    return restart.is_asked;
}

bool restart_is_due(enum exit_code code)
{
    return restart.is_asked && code == EXIT_NO_DEVICE;
}

/* Other threads may be reading the environment, so the new one is a copy. */
void restart_execute(void)
{
    char history[96];
    snprintf(history, sizeof history, "%s=%lu %.3f", variable, restart.count + 1,
             restart.first_start);
    size_t count = 0;
    while (environ[count])
        count++;
    char **environment = calloc(count + 2, sizeof *environment);
    if (!environment)
        return;
    memcpy(environment, environ, count * sizeof *environment);
    environment[count] = history;
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC); /* libraries leave some open */
    execve("/proc/self/exe", restart.arguments, environment);
    log_error("cannot restart: %s", strerror(errno));
    free(environment);
}
