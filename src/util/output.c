#include "src/util/output.h"

#include "src/util/clock.h"
#include "src/util/keys.h"
#include "src/util/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FOOTER_MAX = 32768
};

static const size_t WAITING_MAX[] = {
    [OUTPUT_ROUTINE] = 1 << 20, [OUTPUT_WARNING] = 4 << 20, [OUTPUT_VITAL] = (size_t)-1};

struct chunk {
    STAILQ_ENTRY(chunk) link;
    int descriptor;
    bool is_vital;
    size_t size;
    char text[];
};

/* Text for one reader. A chunk stays in it while it is being written. */
struct stream {
    STAILQ_HEAD(, chunk) chunks;
    pthread_cond_t filled;
};

static struct stream log_stream = {STAILQ_HEAD_INITIALIZER(log_stream.chunks),
                                   PTHREAD_COND_INITIALIZER};
static struct stream result_stream = {STAILQ_HEAD_INITIALIZER(result_stream.chunks),
                                      PTHREAD_COND_INITIALIZER};

static struct {
    pthread_mutex_t lock; /* once started, never held across a write */
    pthread_cond_t written;
    bool is_started;
    bool is_shared; /* both have one reader, so that one stream keeps them in order */
    size_t log_bytes;
    unsigned writing;
    struct output_backlog backlog;
    char footer[FOOTER_MAX];
    bool is_footer_new;
} output = {.lock = PTHREAD_MUTEX_INITIALIZER, .written = PTHREAD_COND_INITIALIZER};

void output_reserve_descriptors(void)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDERR_FILENO ? O_WRONLY : O_RDONLY);
}

bool output_is_terminal(int stream)
{
    const char *term = getenv("TERM");
    return isatty(stream) && term && strcmp(term, "dumb") != 0;
}

bool output_is_foreground(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO); /* fails unless it is our controlling terminal */
    return output_is_terminal(STDERR_FILENO) && (foreground < 0 || foreground == getpgrp());
}

/* Returns 0 or an errno. Whoever shares the descriptor may have made it non-blocking. */
static int write_all(int descriptor, const char *text, size_t size)
{
    while (size > 0) {
        ssize_t count = write(descriptor, text, size);
        if (count >= 0) {
            text += count;
            size -= (size_t)count;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

/* The cursor rests at the top of the footer. So one "erase below" removes it, however the terminal
 * has rewrapped it since, and a shell that takes over after a kill finds no mode left set. The
 * erasing starts in column 2, because tmux saves a screen that is erased from its corner. */
static const char erase_footer[] = "\033[2G\033[J\r\033[K";

/* On Ctrl-Z, so that the shell does not write over the footer. */
static void erase_and_stop(int number)
{
    (void)number;
    keys_release();
    if (write(STDERR_FILENO, erase_footer, sizeof erase_footer - 1) >= 0)
        raise(SIGSTOP);
}

/* Puts the chunk, which may be NULL, above the footer. One write, so that nothing flickers. */
static int draw(const struct chunk *chunk, const char *footer)
{
    static bool was_shown;
    int descriptor = chunk ? chunk->descriptor : STDERR_FILENO;
    bool is_ours = (was_shown || *footer) && output_is_foreground();
    const char *eraser = was_shown && is_ours ? erase_footer : "";
    int rows = 0;
    for (const char *c = footer; *c && is_ours; c++)
        rows += *c == '\n';
    if (was_shown != (rows > 0))
        signal(SIGTSTP, rows ? erase_and_stop : SIG_DFL);
    was_shown = rows > 0;

    /* Wrapping is off for the footer, or a wide character could spoil the count of rows. */
    char *text;
    int size = is_ours ? asprintf(&text, rows ? "%s%s\033[?7l%s\033[?7h\033[%dA" : "%s%s", eraser,
                                  chunk ? chunk->text : "", footer, rows)
                       : -1;
    if (size < 0)
        return chunk ? write_all(descriptor, chunk->text, chunk->size) : 0;
    int failure = write_all(descriptor, text, (size_t)size);
    free(text);
    return failure;
}

/* Called with the lock. */
static void remove_first(struct stream *stream, int failure)
{
    struct chunk *chunk = STAILQ_FIRST(&stream->chunks);
    STAILQ_REMOVE_HEAD(&stream->chunks, link);
    if (chunk->descriptor == STDOUT_FILENO) {
        output.backlog.results--;
        output.backlog.failure = output.backlog.failure ? output.backlog.failure : failure;
    } else {
        output.log_bytes -= chunk->size;
        output.backlog.vital -= chunk->is_vital;
    }
    free(chunk);
}

static void *run_writer(void *argument)
{
    static char footer[FOOTER_MAX];
    struct stream *stream = argument;
    bool has_footer = stream == &log_stream;
    pthread_mutex_lock(&output.lock);
    for (;;) {
        const struct chunk *chunk = STAILQ_FIRST(&stream->chunks);
        if (has_footer && output.is_footer_new) {
            memcpy(footer, output.footer, sizeof footer);
            output.is_footer_new = false;
        } else if (!chunk) {
            pthread_cond_wait(&stream->filled, &output.lock);
            continue;
        }
        output.writing++;
        pthread_mutex_unlock(&output.lock);
        int failure = has_footer ? draw(chunk, footer)
                                 : write_all(chunk->descriptor, chunk->text, chunk->size);
        pthread_mutex_lock(&output.lock);
        output.writing--;
        output.backlog.moved = clock_now();
        if (chunk)
            remove_first(stream, failure);
        pthread_cond_broadcast(&output.written);
    }
    return NULL;
}

bool output_start(struct error *error)
{
    struct stat out, log;
    pthread_mutex_lock(&output.lock);
    output.is_shared = (isatty(STDOUT_FILENO) && isatty(STDERR_FILENO)) ||
                       (fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &log) == 0 &&
                        out.st_dev == log.st_dev && out.st_ino == log.st_ino);
    bool ok = output.is_started = thread_start(error, "log", run_writer, &log_stream) &&
                                  thread_start(error, "results", run_writer, &result_stream);
    pthread_mutex_unlock(&output.lock);
    return ok;
}

static bool is_empty(void)
{
    return STAILQ_EMPTY(&log_stream.chunks) && STAILQ_EMPTY(&result_stream.chunks) &&
           !output.is_footer_new && !output.writing;
}

/* Called with the lock. False if memory is short. */
static bool add(int descriptor, bool is_vital, const char *text, const char *end)
{
    size_t size = strlen(text) + strlen(end);
    struct chunk *chunk = malloc(sizeof *chunk + size + 1);
    if (!chunk)
        return false;
    *chunk = (struct chunk){.descriptor = descriptor, .is_vital = is_vital, .size = size};
    stpcpy(stpcpy(chunk->text, text), end);
    if (is_empty())
        output.backlog.moved = clock_now();
    bool is_result = descriptor == STDOUT_FILENO;
    output.backlog.results += is_result;
    output.backlog.vital += is_vital;
    output.log_bytes += is_result ? 0 : size;

    struct stream *stream = is_result && !output.is_shared ? &result_stream : &log_stream;
    STAILQ_INSERT_TAIL(&stream->chunks, chunk, link);
    if (output.is_started)
        pthread_cond_signal(&stream->filled);
    else
        remove_first(stream, write_all(descriptor, chunk->text, size));
    return true;
}

bool output_log(enum output_rank rank, const char *text)
{
    pthread_mutex_lock(&output.lock);
    bool ok =
        output.log_bytes < WAITING_MAX[rank] && add(STDERR_FILENO, rank == OUTPUT_VITAL, text, "");
    pthread_mutex_unlock(&output.lock);
    return ok;
}

bool output_result(const char *line)
{
    pthread_mutex_lock(&output.lock);
    if (!output.backlog.failure && !add(STDOUT_FILENO, false, line, "\n"))
        output.backlog.failure = ENOMEM;
    int failure = output.backlog.failure;
    output.backlog.was_refused = failure != 0;
    pthread_mutex_unlock(&output.lock);
    errno = failure;
    return failure == 0;
}

void output_set_footer(const char *lines)
{
    pthread_mutex_lock(&output.lock);
    if (*lines || *output.footer) {
        if (is_empty())
            output.backlog.moved = clock_now();
        snprintf(output.footer, sizeof output.footer, "%s", lines);
        output.is_footer_new = true;
        pthread_cond_signal(&log_stream.filled);
    }
    pthread_mutex_unlock(&output.lock);
}

struct output_backlog output_backlog(void)
{
    pthread_mutex_lock(&output.lock);
    struct output_backlog backlog = output.backlog;
    backlog.is_empty = is_empty();
    pthread_mutex_unlock(&output.lock);
    return backlog;
}

void output_wait(double deadline)
{
    pthread_mutex_lock(&output.lock);
    while (!is_empty() && clock_wait(&output.written, &output.lock, deadline))
        continue;
    pthread_mutex_unlock(&output.lock);
}
