/* The journal on disk: one file a block, in a folder for its state. Several processes may share
 * it. `root` is the state directory. Every call here may block for as long as the disk does. */
#pragma once

#include "src/journal/found_block.h"

enum journal_folder {
    JOURNAL_PENDING,
    JOURNAL_SETTLED,
    JOURNAL_REGTEST, /* settled, and not worth keeping for ever */
    JOURNAL_FOLDERS,
};

enum {
    JOURNAL_REGTEST_KEPT = 1000
};

/* The folder for a block in this state. */
enum journal_folder journal_folder(const struct found_block *block, enum block_state state);

/* Makes the state directory if need be, and fails unless records can be written there. */
MUST_USE bool journal_prepare(struct error *error, const char *root);

/* Records an outcome, and the block too if it has no record yet. `*file` is -1 or the record's
 * descriptor, and is the caller's to close. While it is open, no other process replays the block.
 */
MUST_USE bool journal_store(int *file, struct error *error, const char *root,
                            const struct found_block *block, const struct outcome *outcome);

/* Makes what was stored outlast a power cut. */
MUST_USE bool journal_sync(struct error *error, const char *root, enum journal_folder folder,
                           int file);

/* Deletes all but the newest JOURNAL_REGTEST_KEPT records of settled regtest blocks. */
void journal_prune(const char *root);

struct journal_query {
    enum journal_folder folder;
    size_t newest;   /* only so many records, or 0 for all */
    bool with_block; /* read the blocks too */
    bool claim; /* only records that no other process has open, each opened for journal_store */
};

/* `block` is borrowed. `file` is -1, or a claimed record's, which the visitor must close. */
typedef void journal_visitor(void *context, const struct found_block *block,
                             const struct outcome *outcome, int file);

/* Visits a folder's records, oldest first. With `claim`, a record under another name than its own,
 * such as a backup copy, comes last and unclaimed, and only if its block is not settled. One that
 * cannot be read is passed over with a warning. A folder that does not exist is empty. */
MUST_USE bool journal_visit(struct error *error, const char *root, struct journal_query query,
                            journal_visitor *visit, void *context);
