#include "src/util/event.h"

#include "src/util/clock.h"
#include "src/util/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RUNNING_MAX = 32,
    WAITING_MAX = 1024, /* past this, only events about blocks are kept */
    TIME_LIMIT = 60,    /* seconds, before a command is killed */
    STDERR_MAX = 1 << 20,
};

/* Commands run one after another, so that they see events in order. These are the seconds after
 * which the next starts regardless: during the run, and at its end. */
static const double TURN = 1;
static const double LAST_TURN = 0.05;

struct event {
    STAILQ_ENTRY(event) link;
    char *record;
};

struct child {
    pid_t pid;
    int complaints; /* the reading end of its stderr */
    double since;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    const char *command;
    STAILQ_HEAD(, event) waiting;
    size_t waiting_count;
    bool is_dropping;
    bool is_finishing;
} events = {.lock = PTHREAD_MUTEX_INITIALIZER,
            .changed = PTHREAD_COND_INITIALIZER,
            .waiting = STAILQ_HEAD_INITIALIZER(events.waiting)};

/* Returns 0 or an errno. The command gets a process group of its own, ordinary signals, and none of
 * adit's descriptors: it must not write among the block ids, or hold a reader's pipe open. It opens
 * its stderr for reading too, so that it gets no SIGPIPE once adit has ended. */
static int spawn(struct child *child, const char *command, int input)
{
    char complaints[32];
    snprintf(complaints, sizeof complaints, "/proc/self/fd/%d", child->complaints);
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, complaints, O_RDWR | O_NONBLOCK, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    signal(SIGCHLD, SIG_DFL); /* if adit's parent had it ignored, no exit code would be kept */
    int failure = posix_spawn(&child->pid, "/bin/sh", &files, &attributes,
                              (char *[]){"sh", "-c", (char *)command, NULL}, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* Its stdin is a file in memory, and its stderr a pipe that refuses what it cannot hold, so that
 * neither side waits for the other. */
static bool child_start(struct child *child, struct error *error, const char *command,
                        const char *record)
{
    int input = memfd_create("event", MFD_CLOEXEC);
    int ends[2] = {-1, -1};
    bool is_ready = input >= 0 && pwrite(input, record, strlen(record), 0) >= 0 &&
                    pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0;
    if (is_ready)
        fcntl(ends[0], F_SETPIPE_SZ, STDERR_MAX);
    child->complaints = ends[0];
    child->since = clock_now();
    int failure = is_ready ? spawn(child, command, input) : errno;
    close(input);
    close(ends[1]);
    if (is_ready && !failure)
        return true;
    close(child->complaints);
    return error_set(error, "cannot run the --on-event command: %s", strerror(failure));
}

/* Whether the child has ended. Then `error` is empty, or says how it failed. */
static bool child_has_ended(struct child *child, struct error *error)
{
    int status = 0;
    bool is_late = clock_now() > child->since + TIME_LIMIT;
    if (waitpid(child->pid, &status, WNOHANG) == 0) {
        if (is_late)
            kill(-child->pid, SIGKILL);
        return false;
    }
    char text[256] = "";
    ssize_t size = read(child->complaints, text, sizeof text - 1);
    char *said = text + strspn(text, "\r\n");
    said[size > 0 ? strcspn(said, "\n") : 0] = '\0';
    close(child->complaints);
    error->text[0] = '\0';
    if (WIFSIGNALED(status) && is_late)
        error_format(error, "the --on-event command was killed after %d s", TIME_LIMIT);
    else if (status != 0)
        error_format(error, "the --on-event command ended with %s %d%s%s",
                     WIFEXITED(status) ? "code" : "signal",
                     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), *said ? ": " : "",
                     said);
    return true;
}

/* Returns how many are left, in their order. */
static size_t reap(struct child *children, size_t count)
{
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        struct error error;
        if (!child_has_ended(&children[i], &error))
            children[left++] = children[i];
        else if (error.text[0])
            log_warn("%s", error.text);
    }
    return left;
}

static void *run_commands(void *unused)
{
    struct child children[RUNNING_MAX];
    size_t count = 0;
    pthread_mutex_lock(&events.lock);
    for (;;) {
        struct event *event = STAILQ_FIRST(&events.waiting);
        double age = count ? clock_now() - children[count - 1].since : CLOCK_NEVER;
        bool is_due =
            event && count < RUNNING_MAX && age > (events.is_finishing ? LAST_TURN : TURN);
        if (!is_due)
            clock_wait(&events.changed, &events.lock,
                       count ? clock_now() + (event ? 0.001 + age / 50 : 0.1) : CLOCK_NEVER);
        pthread_mutex_unlock(&events.lock);
        struct error error;
        if (is_due && child_start(&children[count], &error, events.command, event->record))
            count++;
        else if (is_due)
            log_warn("%s", error.text);
        count = reap(children, count);
        pthread_mutex_lock(&events.lock);
        if (is_due) {
            STAILQ_REMOVE_HEAD(&events.waiting, link);
            events.is_dropping &= --events.waiting_count > 0;
            free(event->record);
            free(event);
            pthread_cond_broadcast(&events.changed);
        }
    }
    return unused;
}

bool event_start(struct error *error, const char *command)
{
    events.command = command;
    return thread_start(error, "events", run_commands, NULL);
}

static void enqueue(enum log_level level, const json_t *members, const char *message)
{
    struct event *event = malloc(sizeof *event);
    char *record = log_record(level, members, message);
    pthread_mutex_lock(&events.lock);
    if (event && record && (events.waiting_count < WAITING_MAX || json_object_get(members, "id"))) {
        event->record = record;
        STAILQ_INSERT_TAIL(&events.waiting, event, link);
        events.waiting_count++;
        pthread_cond_broadcast(&events.changed);
    } else {
        if (!events.is_dropping)
            log_warn("the --on-event command cannot keep up, and misses events");
        events.is_dropping = true;
        free(record);
        free(event);
    }
    pthread_mutex_unlock(&events.lock);
}

void event_emit(enum log_level level, json_t *members, const char *format, ...)
{
    char message[LOG_MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_clean(message, sizeof message, message);
    json_object_set_new(members, "time", log_time());
    log_event(level, members, message);
    if (events.command)
        enqueue(level, members, message);
    json_decref(members);
}

void event_finish(void)
{
    pthread_mutex_lock(&events.lock);
    events.is_finishing = true;
    while (events.waiting_count &&
           clock_wait(&events.changed, &events.lock, clock_now() + 10 * LAST_TURN))
        continue;
    if (events.waiting_count)
        log_warn("the --on-event command was too slow for the last %zu events",
                 events.waiting_count);
    pthread_mutex_unlock(&events.lock);
}

bool event_test(struct error *error, const char *command)
{
    json_t *members = json_pack("{ss}", "event", "test");
    char *record = log_record(LOG_LEVEL_INFO, members, "this is a test event from adit check");
    json_decref(members);
    struct child child;
    bool ok =
        record ? child_start(&child, error, command, record) : error_set(error, "out of memory");
    free(record);
    while (ok && !child_has_ended(&child, error))
        clock_sleep(0.01);
    return ok && !error->text[0];
}
