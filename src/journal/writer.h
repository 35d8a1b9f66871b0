/* The thread that writes the journal, so that no disk can hold up a submission. It keeps trying
 * while the disk fails. Any thread may call it, and it lasts as long as the process. */
#pragma once

#include "src/journal/found_block.h"

struct journal_writer;

/* `root` is the state directory, and must outlive the writer. Returns NULL on failure. */
MUST_USE struct journal_writer *journal_writer_start(struct error *error, const char *root);

/* Has the outcome recorded, without waiting. `file` is -1, or the descriptor of a claimed record,
 * which becomes the writer's. */
void journal_writer_note(struct journal_writer *writer, const struct found_block *block,
                         const struct outcome *outcome, int file);

/* Waits until the block's record would outlast the process or has failed to, or until `deadline`.
 */
void journal_writer_await(struct journal_writer *writer, const struct found_block *block,
                          double deadline);

/* Waits until everything is on disk or has failed to get there, or until `deadline`. A pending
 * block that is not then safe is written to stderr, whole, as the last place left. */
void journal_writer_finish(struct journal_writer *writer, double deadline);
