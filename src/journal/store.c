#include "src/journal/store.h"

#include "rpc/paths.h"
#include "src/journal/record.h"
#include "src/util/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".jsonl"

static const char *const folder_names[JOURNAL_FOLDERS] = {"pending", "settled", "regtest"};

struct path {
    char text[PATH_MAX + 512]; /* room to spare, so that a root too long fails rather than is cut */
};

static struct path path_in(const char *root, enum journal_folder folder, const char *name)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s/%s", root, folder_names[folder], name);
    return path;
}

struct name {
    char text[NAME_MAX + 1];
};

static struct name name_of(const struct found_block *block)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "%s" SUFFIX, block_display(block->id.bytes).text);
    return name;
}

static bool failed(struct error *error, const char *action, const char *path)
{
    return error_set(error, "cannot %s %s: %s", action, path, strerror(errno));
}

enum journal_folder journal_folder(const struct found_block *block, enum block_state state)
{
    if (state == BLOCK_PENDING)
        return JOURNAL_PENDING;
    bool is_regtest = strcmp(block->chain.network, block_network_names[BLOCK_REGTEST]) == 0;
    return is_regtest ? JOURNAL_REGTEST : JOURNAL_SETTLED;
}

static bool append(int file, const struct found_block *block, const struct outcome *outcome)
{
    FILE *out = fdopen(fcntl(file, F_DUPFD_CLOEXEC, 0), "a");
    if (!out)
        return false;
    bool ok = (!block || record_write_block(out, block)) && record_write_outcome(out, outcome);
    return fclose(out) == 0 && ok;
}

static bool check_root(struct error *error, const char *root)
{
    return root || error_set(error, "there is no home directory to keep the journal in");
}

bool journal_prepare(struct error *error, const char *root)
{
    if (!check_root(error, root))
        return false;
    struct path path = path_in(root, JOURNAL_PENDING, "");
    rpc_path_make_directories(path.text);
    return access(path.text, W_OK) == 0 || failed(error, "write to", path.text);
}

bool journal_store(int *file, struct error *error, const char *root,
                   const struct found_block *block, const struct outcome *outcome)
{
    if (!check_root(error, root))
        return false;
    struct name own = name_of(block);
    const char *name = own.text;
    bool is_pending = outcome->state == BLOCK_PENDING;
    struct path to = path_in(root, journal_folder(block, outcome->state), name);
    struct path from =
        path_in(root, journal_folder(block, is_pending ? BLOCK_ACCEPTED : BLOCK_PENDING), name);
    bool must_move = access(from.text, F_OK) == 0;
    const char *path = must_move ? from.text : to.text;

    rpc_path_make_directories(to.text);
    if (*file < 0) {
        *file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
        if (*file < 0)
            return failed(error, "write", path);
        flock(*file, LOCK_EX | LOCK_NB);
    }
    bool is_new = lseek(*file, 0, SEEK_END) == 0;
    if (!append(*file, is_new ? block : NULL, outcome)) {
        bool ok = failed(error, "write", path);
        if (is_new) { /* the next try must start afresh */
            unlink(path);
            close(*file);
            *file = -1;
        }
        return ok;
    }
    return !must_move || rename(from.text, to.text) == 0 || failed(error, "move", from.text);
}

static bool sync_directory(const char *path)
{
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return false;
    bool ok = fsync(directory) == 0;
    return close(directory) == 0 && ok;
}

bool journal_sync(struct error *error, const char *root, enum journal_folder folder, int file)
{
    struct path path = path_in(root, folder, "");
    return (fsync(file) == 0 && sync_directory(path.text) && sync_directory(root)) ||
           failed(error, "flush", path.text);
}

struct listing {
    struct item {
        char name[NAME_MAX + 1];
        struct timespec changed;
    } * items;
    size_t count;
};

static int is_record(const struct dirent *entry)
{
    return fnmatch("*" SUFFIX, entry->d_name, FNM_PERIOD) == 0;
}

static bool is_copy(const struct item *item)
{
    return strlen(item->name) != 2 * sizeof(struct block_id) + strlen(SUFFIX);
}

static int by_age(const void *left, const void *right)
{
    if (is_copy(left) != is_copy(right))
        return is_copy(left) ? 1 : -1;
    const struct timespec *a = &((const struct item *)left)->changed;
    const struct timespec *b = &((const struct item *)right)->changed;
    if (a->tv_sec != b->tv_sec)
        return a->tv_sec < b->tv_sec ? -1 : 1;
    return (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

/* Oldest first, and then any copies. The caller frees the items. */
static bool list(struct listing *listing, struct error *error, const char *root,
                 enum journal_folder folder)
{
    *listing = (struct listing){0};
    if (!root)
        return true;
    struct dirent **entries;
    struct path path = path_in(root, folder, "");
    int count = scandir(path.text, &entries, is_record, NULL);
    if (count < 0)
        return errno == ENOENT || failed(error, "read", path.text);

    listing->items = calloc((size_t)count + 1, sizeof *listing->items);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        struct stat status;
        if (listing->items && stat(path_in(root, folder, name).text, &status) == 0 &&
            S_ISREG(status.st_mode)) {
            struct item *item = &listing->items[listing->count++];
            memcpy(item->name, name, strlen(name));
            item->changed = status.st_mtim;
        }
        free(entries[i]);
    }
    free(entries);
    if (!listing->items)
        return error_set(error, "out of memory");
    qsort(listing->items, listing->count, sizeof *listing->items, by_age);
    return true;
}

void journal_prune(const char *root)
{
    struct listing listing;
    struct error error;
    if (!list(&listing, &error, root, JOURNAL_REGTEST))
        log_debug("%s", error.text);
    for (size_t i = 0; i + JOURNAL_REGTEST_KEPT < listing.count; i++)
        unlink(path_in(root, JOURNAL_REGTEST, listing.items[i].name).text);
    free(listing.items);
}

/* A descriptor that holds the record's lock, or -1 if its owner is alive or has just settled it. On
 * a read-only disk it cannot be written through, but the block is still replayed. */
static int claim(FILE *in, const char *path)
{
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0)
        file = fcntl(fileno(in), F_DUPFD_CLOEXEC, 0);
    bool is_taken = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (file >= 0 && (is_taken || access(path, F_OK) != 0)) {
        close(file);
        return -1;
    }
    return file;
}

static bool is_settled(const char *root, const struct found_block *block)
{
    enum journal_folder folder = journal_folder(block, BLOCK_ACCEPTED);
    return access(path_in(root, folder, name_of(block).text).text, F_OK) == 0;
}

static void visit_one(const char *root, const struct item *item, const struct journal_query *query,
                      journal_visitor *visit, void *context)
{
    struct path path = path_in(root, query->folder, item->name);
    FILE *in = fopen(path.text, "re");
    if (!in) {
        if (errno != ENOENT)
            log_warn("passing over the journal record %s: %s", path.text, strerror(errno));
        return;
    }
    /* An empty file is one that its owner is about to lock and write. */
    bool is_empty = ungetc(getc(in), in) == EOF;
    bool must_claim = query->claim && !is_copy(item);
    int file = must_claim && !is_empty ? claim(in, path.text) : -1;
    if (!is_empty && (file >= 0 || !must_claim)) {
        struct outcome outcome;
        struct error error;
        const struct found_block *block = record_read(&outcome, &error, in, query->with_block);
        if (!block)
            log_warn("passing over the journal record %s: %s", path.text, error.text);
        else if (must_claim || !query->claim || !is_settled(root, block))
            visit(context, block, &outcome, file);
        if (!block && file >= 0)
            close(file);
        found_block_release(block);
    }
    fclose(in);
}

bool journal_visit(struct error *error, const char *root, struct journal_query query,
                   journal_visitor *visit, void *context)
{
    struct listing listing;
    if (!list(&listing, error, root, query.folder))
        return false;
    size_t first = query.newest && query.newest < listing.count ? listing.count - query.newest : 0;
    for (size_t i = first; i < listing.count; i++)
        visit_one(root, &listing.items[i], &query, visit, context);
    free(listing.items);
    return true;
}
