#include "src/util/shutdown.h"

#include "src/util/clock.h"
#include "src/util/keys.h"
#include "src/util/log.h"
#include "src/util/output.h"
#include "src/util/pause.h"
#include "src/util/thread.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    RUNNING = -1
};

/* Seconds after a signal or the time limit: until output is given up on, and until the process
 * ends whatever is stuck. */
static const double OUTPUT_LIMIT = 1.7;
static const double STOP_LIMIT = 1.8;

/* Seconds that the end waits for a reader who takes nothing, if only routine lines are left. */
static const double ROUTINE_WAIT = 0.5;

static struct shutdown {
    sigset_t signals;
    int event;
    double deadline;
    enum exit_code cut_short;
    atomic_int code;
    _Atomic double interrupted; /* when a signal or the time limit came */
} only = {.code = RUNNING, .interrupted = CLOCK_NEVER};

/* Success is only claimed for results that were delivered. */
static _Noreturn void end_process(enum exit_code code)
{
    struct output_backlog backlog = output_backlog();
    if (code == EXIT_DONE && (backlog.failure || backlog.results))
        code = backlog.failure ? EXIT_SYSTEM : EXIT_UNFINISHED;
    keys_release();
    /* Not exit(): the libraries' exit handlers would wait for a hung driver, or pull the ground
     * from under threads that are still in a call. */
    _exit((int)code);
}

/* Returns why the run must end. */
static const char *await_interruption(struct shutdown *shutdown)
{
    while (clock_now() < shutdown->deadline) {
        struct timespec span =
            clock_timespec(fmax(0, fmin(shutdown->deadline - clock_now(), 3600)));
        int number = sigtimedwait(&shutdown->signals, NULL, &span);
        if (number == SIGUSR1 || number == SIGUSR2)
            pause_set(number == SIGUSR1);
        else if (number > 0)
            return "a signal came";
    }
    return "the time limit has passed";
}

static void *run_signals(void *argument)
{
    struct shutdown *shutdown = argument;
    const char *cause = await_interruption(shutdown);
    shutdown->interrupted = clock_now();
    log_info("stopping: %s", cause);
    shutdown_request(shutdown, shutdown->cut_short);
    clock_sleep(STOP_LIMIT);
    end_process((enum exit_code)shutdown->code);
}

struct shutdown *shutdown_open(struct error *error, double time_limit, enum exit_code cut_short)
{
    struct shutdown *shutdown = &only;
    if ((shutdown->event = eventfd(0, EFD_CLOEXEC)) < 0) {
        error_format(error, "cannot wait for signals: %s", strerror(errno));
        return NULL;
    }
    shutdown->deadline = time_limit > 0 ? clock_now() + time_limit : CLOCK_NEVER;
    shutdown->cut_short = cut_short;

    sigemptyset(&shutdown->signals);
    sigaddset(&shutdown->signals, SIGINT);
    sigaddset(&shutdown->signals, SIGTERM);
    sigaddset(&shutdown->signals, SIGUSR1);
    sigaddset(&shutdown->signals, SIGUSR2);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaddset(&shutdown->signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &shutdown->signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a journal at the file size limit is a full disk, no more */
    signal(SIGTTOU, SIG_IGN); /* under `stty tostop`, a log line would stop a background run */
    bool ok = output_start(error) && thread_start(error, "signals", run_signals, shutdown);
    return ok ? shutdown : NULL;
}

void shutdown_request(struct shutdown *shutdown, enum exit_code code)
{
    int running = RUNNING;
    atomic_compare_exchange_strong(&shutdown->code, &running, (int)code);
    eventfd_write(shutdown->event, 1);
}

bool shutdown_wait(struct shutdown *shutdown, enum exit_code *code, double seconds)
{
    if (output_backlog().failure)
        shutdown_request(shutdown, EXIT_SYSTEM);
    poll(&(struct pollfd){.fd = shutdown->event, .events = POLLIN}, 1,
         (int)ceil(fmax(seconds, 0) * 1000));
    if (shutdown->code == RUNNING)
        return false;
    *code = (enum exit_code)shutdown->code;
    return true;
}

static struct output_backlog await_readers(void)
{
    for (;;) {
        struct output_backlog backlog = output_backlog();
        bool is_routine = !backlog.results && !backlog.vital;
        if (backlog.is_empty || clock_now() > only.interrupted + OUTPUT_LIMIT ||
            (is_routine && clock_now() > backlog.moved + ROUTINE_WAIT))
            return backlog;
        output_wait(clock_now() + 0.02);
    }
}

void shutdown_exit(enum exit_code code, void (*successor)(void))
{
    only.code = (int)code;
    keys_release();
    log_report_drops();
    struct output_backlog backlog = await_readers();
    if (backlog.failure && !backlog.was_refused) {
        log_error("cannot write to stdout: %s", strerror(backlog.failure));
        await_readers();
    } else if (backlog.results) {
        log_error("the reader of stdout has not taken the last %zu lines; `adit blocks` lists the "
                  "blocks that were submitted",
                  backlog.results);
        output_wait(only.interrupted + STOP_LIMIT);
    }
    if (successor && only.interrupted == CLOCK_NEVER) {
        successor();
        await_readers();
    } else if (successor) {
        code = only.cut_short;
    }
    end_process(code);
}
