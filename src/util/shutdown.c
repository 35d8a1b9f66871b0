#include "src/util/shutdown.h"

#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    RUNNING = -1
};

/* After a signal, the seconds that an orderly stop may take. It takes longer only if it is stuck,
 * as on a log that nobody reads. */
static const double STOP_LIMIT = 1.8;

struct shutdown {
    sigset_t signals;
    int event;
    double deadline;
    enum exit_code cut_short;
    atomic_int code;
    atomic_bool is_signalled;
};

static void *await_signal(void *argument)
{
    struct shutdown *shutdown = argument;
    int number;
    sigwait(&shutdown->signals, &number);
    shutdown->is_signalled = true;
    shutdown_request(shutdown, shutdown->cut_short);
    clock_sleep(STOP_LIMIT);
    _exit(shutdown->code);
}

struct shutdown *shutdown_open(struct error *error, double time_limit, enum exit_code cut_short)
{
    struct shutdown *shutdown = calloc(1, sizeof *shutdown);
    if (!shutdown || (shutdown->event = eventfd(0, EFD_CLOEXEC)) < 0) {
        error_format(error, "cannot wait for signals: %s", strerror(errno));
        free(shutdown);
        return NULL;
    }
    shutdown->deadline = time_limit > 0 ? clock_now() + time_limit : CLOCK_NEVER;
    shutdown->cut_short = cut_short;
    atomic_init(&shutdown->code, RUNNING);

    sigemptyset(&shutdown->signals);
    sigaddset(&shutdown->signals, SIGINT);
    sigaddset(&shutdown->signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaddset(&shutdown->signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &shutdown->signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a journal at the file size limit is a full disk, no more */
    if (thread_start(error, "signals", await_signal, shutdown))
        return shutdown;
    free(shutdown);
    return NULL;
}

void shutdown_request(struct shutdown *shutdown, enum exit_code code)
{
    int running = RUNNING;
    atomic_compare_exchange_strong(&shutdown->code, &running, (int)code);
    eventfd_write(shutdown->event, 1);
}

bool shutdown_wait(struct shutdown *shutdown, enum exit_code *code, double seconds)
{
    seconds = fmax(0, fmin(seconds, shutdown->deadline - clock_now()));
    poll(&(struct pollfd){.fd = shutdown->event, .events = POLLIN}, 1, (int)ceil(seconds * 1000));
    if (shutdown->code == RUNNING) {
        if (clock_now() < shutdown->deadline)
            return false;
        log_info("stopping: the time limit has passed");
        shutdown_request(shutdown, shutdown->cut_short);
    } else if (shutdown->is_signalled) {
        log_info("stopping: a signal came");
    }
    *code = (enum exit_code)shutdown->code;
    return true;
}
