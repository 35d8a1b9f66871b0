#include "src/halt.h"

#include "src/clock.h"
#include "src/log.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

enum {
    RUNNING = -1
};

struct halt {
    int signals;
    int event;
    double deadline;
    enum exit_code cut_short;
    atomic_int code;
};

struct halt *halt_open(struct error *error, double time_limit, enum exit_code cut_short)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        sigaddset(&set, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a journal at the file size limit is a full disk, no more */

    struct halt *halt = calloc(1, sizeof *halt);
    if (!halt || (halt->signals = signalfd(-1, &set, SFD_CLOEXEC)) < 0 ||
        (halt->event = eventfd(0, EFD_CLOEXEC)) < 0) {
        error_format(error, "cannot wait for signals: %s", strerror(errno));
        free(halt);
        return NULL;
    }
    halt->deadline = time_limit > 0 ? clock_now() + time_limit : CLOCK_NEVER;
    halt->cut_short = cut_short;
    atomic_init(&halt->code, RUNNING);
    return halt;
}

void halt_request(struct halt *halt, enum exit_code code)
{
    int running = RUNNING;
    atomic_compare_exchange_strong(&halt->code, &running, (int)code);
    eventfd_write(halt->event, 1);
}

bool halt_wait(struct halt *halt, enum exit_code *code, double seconds)
{
    struct pollfd sources[] = {{.fd = halt->signals, .events = POLLIN},
                               {.fd = halt->event, .events = POLLIN}};
    seconds = fmax(0, fmin(seconds, halt->deadline - clock_now()));
    poll(sources, COUNT_OF(sources), (int)ceil(seconds * 1000));
    if (atomic_load(&halt->code) == RUNNING) {
        if (!sources[0].revents && clock_now() < halt->deadline)
            return false;
        log_info("stopping: %s",
                 sources[0].revents ? "a signal came" : "the time limit has passed");
        halt_request(halt, halt->cut_short);
    }
    *code = (enum exit_code)atomic_load(&halt->code);
    return true;
}
