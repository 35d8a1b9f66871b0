#include "src/stratum/server.h"

#include "src/config/options.h"
#include "src/stratum/connection.h"
#include "src/stratum/session.h"
#include "src/util/clock.h"
#include "src/util/listen.h"
#include "src/util/thread.h"
#include "src/work/jobs.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <sodium.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    CONNECTIONS_MAX = 16384,
    /* Descriptors that miners may never take: a block needs some for the journal and the nodes. */
    FILES_KEPT = 512,
    /* Seconds without a job before miners are sent away. There is none for a moment at each tip. */
    NO_WORK_MAX = 3,
};

struct stratum_server {
    struct sessions sessions;
    struct event *visits;
    size_t capacity;
    struct allowance warnings;
    double worked; /* when there last was a job */
    double ticked;
    int finish_event;
    atomic_bool has_finished;
};

static const struct job *take_job(struct miner *miner, struct error *why)
{
    const struct job *job = jobs_current(miner->jobs);
    const struct policy *policy = miner->policy;
    if (!job)
        error_format(why, "the node gives no job");
    else if (!offers_check(why, job) || (policy->is_paused && policy->is_paused(miner, why, job)))
        job_assign(&job, NULL);
    return job;
}

/* Returns whether there is a new offer. */
static bool follow_jobs(struct stratum_server *server)
{
    struct sessions *sessions = &server->sessions;
    struct error why;
    const struct job *job = take_job(sessions->miner, &why);
    if (!job) {
        error_format(&sessions->why_idle, "no work: %s", why.text);
        if (sessions->has_work && clock_now() - server->worked > NO_WORK_MAX) {
            sessions->has_work = false;
            if (sessions->count)
                log_warn("disconnecting the miners, so that they can fail over: %s", why.text);
        }
        return false;
    }
    bool is_new = job != sessions->offers.jobs[0].job && offers_add(&sessions->offers, job);
    job_release(job);
    sessions->has_work = sessions->offers.line;
    server->worked = clock_now();
    return is_new;
}

static void begin_visits(struct stratum_server *server)
{
    server->sessions.next = TAILQ_FIRST(&server->sessions.all);
    event_active(server->visits, 0, 0);
}

static void on_visits(int socket, short what, void *argument)
{
    (void)socket, (void)what;
    struct stratum_server *server = argument;
    if (sessions_visit(&server->sessions))
        event_active(server->visits, 0, 0);
}

static void on_job(int event, short what, void *server)
{
    (void)what;
    eventfd_read(event, &(eventfd_t){0});
    if (follow_jobs(server))
        begin_visits(server);
}

static void on_tick(int socket, short what, void *argument)
{
    (void)socket, (void)what;
    struct stratum_server *server = argument;
    double now = clock_now();
    workers_tick(&server->sessions.workers, now - server->ticked);
    server->ticked = now;
    offers_tick(&server->sessions.offers);
    if (follow_jobs(server) || !server->sessions.next)
        begin_visits(server);
}

/* One at a time and in turn, so that a flood of connections delays no share. */
static void on_connection(int listener, short what, void *argument)
{
    (void)what;
    struct stratum_server *server = argument;
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    int socket =
        accept4(listener, (struct sockaddr *)&address, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0)
        return;
    if (server->sessions.count >= server->capacity) {
        if (allowance_take(&server->warnings, 1, 1.0 / 60, clock_now()))
            log_warn("turning miners away: there is room for %zu connections", server->capacity);
        close(socket);
        return;
    }
    char peer[NI_MAXHOST] = "";
    getnameinfo((struct sockaddr *)&address, size, peer, sizeof peer, NULL, 0, NI_NUMERICHOST);
    sessions_add(&server->sessions, socket, peer);
}

static void on_finish(int event, short what, void *server)
{
    (void)what;
    eventfd_read(event, &(eventfd_t){0});
    ((struct stratum_server *)server)->has_finished = true;
}

/* The event lasts as long as the process. */
static bool watch(struct stratum_server *server, int descriptor, event_callback_fn callback,
                  enum connection_priority priority, const struct timeval *interval)
{
    struct event *event = event_new(server->sessions.base, descriptor,
                                    interval ? EV_PERSIST : EV_PERSIST | EV_READ, callback, server);
    return event && event_priority_set(event, (int)priority) == 0 &&
           event_add(event, interval) == 0;
}

static bool open_loop(struct stratum_server *server)
{
    struct event_config *config = event_config_new();
    if (!config)
        return false;
    event_config_set_max_dispatch_interval(config, NULL, 1, CONNECTION_SENDING);
    struct event_base *base = server->sessions.base = event_base_new_with_config(config);
    event_config_free(config);
    return base && event_base_priority_init(base, CONNECTION_PRIORITIES) == 0 &&
           (server->visits = event_new(base, -1, 0, on_visits, server)) &&
           event_priority_set(server->visits, CONNECTION_SENDING) == 0 &&
           watch(server, jobs_event(server->sessions.miner->jobs), on_job, CONNECTION_URGENT,
                 NULL) &&
           (server->finish_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) >= 0 &&
           watch(server, server->finish_event, on_finish, CONNECTION_LAST, NULL) &&
           watch(server, -1, on_tick, CONNECTION_URGENT, &(struct timeval){.tv_sec = 1});
}

static bool open_listeners(struct stratum_server *server, struct error *error,
                           const struct options_bind *place)
{
    int sockets[LISTEN_ADDRESSES_MAX];
    size_t count = listen_open(sockets, error, "--stratum-bind", place->host, place->port);
    struct stratum_server_status *status = &server->sessions.workers.status;
    for (size_t i = 0; i < count; i++) {
        if (!watch(server, sockets[i], on_connection, CONNECTION_IN_TURN, NULL))
            return error_set(error, "out of memory");
        snprintf(status->address, sizeof status->address, "%s", listen_address(sockets[i]).text);
        log_info("serving miners at stratum+tcp://%s", status->address);
    }
    return count > 0;
}

/* Raises the limit on open files as far as is needed and allowed. */
static size_t make_room(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    rlim_t needed = CONNECTIONS_MAX + FILES_KEPT;
    rlim_t allowed = files.rlim_max < needed ? files.rlim_max : needed;
    if (files.rlim_cur < allowed)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){allowed, files.rlim_max});
    return allowed / 2 > FILES_KEPT ? allowed - FILES_KEPT : allowed / 2;
}

static void *run(void *argument)
{
    struct stratum_server *server = argument;
    /* Miners that are there before the first job had better wait for it than be turned away. */
    struct pollfd first = {.fd = jobs_event(server->sessions.miner->jobs), .events = POLLIN};
    poll(&first, 1, NO_WORK_MAX * 1000);
    event_base_dispatch(server->sessions.base);
    log_error("the Stratum server has failed: %s", strerror(errno));
    jobs_end(server->sessions.miner->jobs, EXIT_SYSTEM);
    return NULL;
}

struct stratum_server *stratum_server_start(struct error *error, struct miner *miner)
{
    static struct stratum_server server = {.sessions.workers.lock = PTHREAD_MUTEX_INITIALIZER};
    server.sessions.miner = miner;
    /* At random, since another server may hand out the very same header. */
    server.sessions.next_prefix = randombytes_random();
    TAILQ_INIT(&server.sessions.all);
    server.capacity = make_room();
    server.ticked = clock_now();
    error_format(&server.sessions.why_idle, "no work yet");
    bool ok = (open_loop(&server) || error_set(error, "cannot start the Stratum server")) &&
              open_listeners(&server, error, &miner->options->stratum_bind) &&
              broadcast_start(&server.sessions.broadcast, error) &&
              thread_start(error, "stratum", run, &server);
    return ok ? &server : NULL;
}

void stratum_server_finish(struct stratum_server *server, double seconds)
{
    double deadline = clock_now() + seconds;
    eventfd_write(server->finish_event, 1);
    while (!server->has_finished && clock_now() < deadline)
        clock_sleep(0.001);
}

void stratum_server_describe(struct stratum_server *server, struct stratum_server_status *status)
{
    workers_describe(&server->sessions.workers, status);
}
