#include "src/status/effort.h"

#include "rpc/paths.h"
#include "src/journal/store.h"
#include "src/util/clock.h"
#include "src/util/log.h"
#include "src/util/thread.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FORMAT = 1,
    SAVE_INTERVAL = 60, /* seconds */
};

/* Seconds that the last save may take. It runs beside the rest of the stop. */
static const double FINISH_WAIT = 1.5;

/* What this process has to add to the file. */
struct change {
    bool is_reset; /* a block was accepted, and the work counts from there */
    struct status_effort effort;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    const char *state_dir; /* set when the thread starts */
    char name[128];
    struct status_effort saved;
    struct change saving, unsaved;
    unsigned asked, done; /* rounds of saving */
    double deadline;      /* for the round that was asked last */
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static struct status_effort apply(struct status_effort effort, struct change change)
{
    return (struct status_effort){(change.is_reset ? 0 : effort.blocks) + change.effort.blocks,
                                  fmax(effort.best_work, change.effort.best_work)};
}

static struct change combine(struct change first, struct change second)
{
    return (struct change){first.is_reset || second.is_reset, apply(first.effort, second)};
}

/* A file that is missing or damaged reads as zeros. One from a later version must not be lost. */
static bool read_file(struct status_effort *effort, struct error *error, int folder)
{
    *effort = (struct status_effort){0};
    int file = openat(folder, kept.name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT || error_set(error, "%s", strerror(errno));
    json_t *root = json_loadfd(file, 0, NULL);
    close(file);
    json_int_t format = json_integer_value(json_object_get(root, "format"));
    struct status_effort found;
    if (format == FORMAT &&
        json_unpack(root, "{sF sF}", "effort", &found.blocks, "best_work", &found.best_work) == 0 &&
        found.blocks >= 0 && found.best_work >= 0)
        *effort = found;
    else if (format <= FORMAT)
        log_warn("%s/effort/%s is damaged; effort and best share start again", kept.state_dir,
                 kept.name);
    json_decref(root);
    return format <= FORMAT || error_set(error, "a later version of adit wrote it");
}

/* The new text is whole on the disk before it takes the old one's place. */
static bool write_file(struct error *error, int folder, struct status_effort effort)
{
    static const char draft[] = ".draft";
    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool ok = (file >= 0 &&
               dprintf(file, "{\"format\":%d,\"effort\":%.17e,\"best_work\":%.17e}\n", FORMAT,
                       effort.blocks, effort.best_work) > 0 &&
               fdatasync(file) == 0 && renameat(folder, draft, folder, kept.name) == 0) ||
              error_set(error, "%s", strerror(errno));
    if (file >= 0)
        close(file);
    return ok;
}

/* Sets `*found` to what the file held, if it could be read. */
static bool add_to_file(struct status_effort *found, struct error *error, struct change change)
{
    char path[PATH_MAX];
    if (!journal_prepare(error, kept.state_dir) ||
        !rpc_path_join(path, error, kept.state_dir, "effort"))
        return false;
    mkdir(path, 0700);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return error_set(error, "%s", strerror(errno));
    flock(folder, LOCK_EX);
    struct status_effort effort;
    bool ok = read_file(&effort, error, folder);
    if (ok)
        *found = effort;
    ok = ok && write_file(error, folder, apply(effort, change));
    close(folder);
    return ok;
}

static void *run_saver(void *unused)
{
    bool was_failing = false;
    pthread_mutex_lock(&kept.lock);
    for (;;) {
        unsigned round = kept.asked;
        struct status_effort found = kept.saved;
        struct change change = kept.saving = combine(kept.saving, kept.unsaved);
        kept.unsaved = (struct change){0};
        pthread_mutex_unlock(&kept.lock);
        struct error error;
        bool ok = add_to_file(&found, &error, change);
        if (!ok && !was_failing)
            log_warn("cannot keep effort and best share in %s/effort/%s: %s", kept.state_dir,
                     kept.name, error.text);
        was_failing = !ok;
        pthread_mutex_lock(&kept.lock);
        kept.saved = ok ? apply(found, change) : found;
        kept.saving = ok ? (struct change){0} : change;
        kept.done = round;
        pthread_cond_broadcast(&kept.changed);
        for (double due = clock_now() + SAVE_INTERVAL;
             kept.done == kept.asked && clock_wait(&kept.changed, &kept.lock, due);)
            continue;
    }
    return unused;
}

static void start_saver(const char *state_dir, const struct chain_key *chain)
{
    kept.state_dir = state_dir;
    snprintf(kept.name, sizeof kept.name, "%s-%s", chain->coin, chain->network);
    for (char *c = kept.name; *c; c++) /* a node may have chosen the coin's name */
        *c = isalnum((unsigned char)*c) ? (char)tolower((unsigned char)*c) : '-';
    strncat(kept.name, ".json", sizeof kept.name - strlen(kept.name) - 1);
    struct error error;
    if (!thread_start(&error, "effort", run_saver, NULL))
        log_warn("%s", error.text);
}

/* Whether the newest block on the chain is one that this run found, and is news. */
static bool has_new_block(const struct status_snapshot *now)
{
    static time_t since;
    static struct block_id last;
    since = since ? since : time(NULL) - (time_t)now->seconds;
    for (size_t i = 0; i < now->blocks.latest_count; i++) {
        const struct submitter_block *block = &now->blocks.latest[i];
        if (block->state != BLOCK_ACCEPTED && block->state != BLOCK_MATURED)
            continue;
        if (block->time < since || block_id_equal(&block->id, &last))
            return false;
        since = block->time;
        last = block->id;
        return true;
    }
    return false;
}

struct status_effort effort_update(const struct status_snapshot *now, struct status_effort step,
                                   const char *state_dir)
{
    struct change change = {has_new_block(now), step};
    change.effort.blocks = change.is_reset ? 0 : step.blocks;
    if (!kept.state_dir && state_dir && now->chain)
        start_saver(state_dir, &now->chain->key);
    pthread_mutex_lock(&kept.lock);
    kept.unsaved = combine(kept.unsaved, change);
    struct status_effort total = apply(kept.saved, combine(kept.saving, kept.unsaved));
    pthread_mutex_unlock(&kept.lock);
    return total;
}

void effort_save(void)
{
    pthread_mutex_lock(&kept.lock);
    kept.asked += kept.state_dir != NULL;
    kept.deadline = clock_now() + FINISH_WAIT;
    pthread_cond_broadcast(&kept.changed);
    pthread_mutex_unlock(&kept.lock);
}

void effort_finish(void)
{
    if (!kept.asked)
        effort_save();
    pthread_mutex_lock(&kept.lock);
    while (kept.done != kept.asked && clock_wait(&kept.changed, &kept.lock, kept.deadline))
        continue;
    pthread_mutex_unlock(&kept.lock);
}
