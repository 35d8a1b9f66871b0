#include "src/halt.h"

#include "src/clock.h"
#include "src/log.h"
#include "src/thread.h"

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

struct halt {
    sigset_t signals;
    int event;
    double deadline;
    enum exit_code cut_short;
    atomic_int code;
    atomic_bool is_signalled;
};

static void *await_signal(void *argument)
{
    struct halt *halt = argument;
    int number;
    sigwait(&halt->signals, &number);
    halt->is_signalled = true;
    halt_request(halt, halt->cut_short);
    clock_sleep(STOP_LIMIT);
    _exit(halt->code);
}

struct halt *halt_open(struct error *error, double time_limit, enum exit_code cut_short)
{
    struct halt *halt = calloc(1, sizeof *halt);
    if (!halt || (halt->event = eventfd(0, EFD_CLOEXEC)) < 0) {
        error_format(error, "cannot wait for signals: %s", strerror(errno));
        free(halt);
        return NULL;
    }
    halt->deadline = time_limit > 0 ? clock_now() + time_limit : CLOCK_NEVER;
    halt->cut_short = cut_short;
    atomic_init(&halt->code, RUNNING);

    sigemptyset(&halt->signals);
    sigaddset(&halt->signals, SIGINT);
    sigaddset(&halt->signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaddset(&halt->signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &halt->signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a journal at the file size limit is a full disk, no more */
    if (thread_start(error, "signals", await_signal, halt))
        return halt;
    free(halt);
    return NULL;
}

void halt_request(struct halt *halt, enum exit_code code)
{
    int running = RUNNING;
    atomic_compare_exchange_strong(&halt->code, &running, (int)code);
    eventfd_write(halt->event, 1);
}

bool halt_wait(struct halt *halt, enum exit_code *code, double seconds)
{
    seconds = fmax(0, fmin(seconds, halt->deadline - clock_now()));
    poll(&(struct pollfd){.fd = halt->event, .events = POLLIN}, 1, (int)ceil(seconds * 1000));
    if (halt->code == RUNNING) {
        if (clock_now() < halt->deadline)
            return false;
        log_info("stopping: the time limit has passed");
        halt_request(halt, halt->cut_short);
    } else if (halt->is_signalled) {
        log_info("stopping: a signal came");
    }
    *code = (enum exit_code)halt->code;
    return true;
}
