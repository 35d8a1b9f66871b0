/* The thread that writes the journal, so that no disk can hold up a submission. It keeps trying
 * while the disk fails. Any thread may call it, and it lasts as long as the process. */
#pragma once

#include "src/find.h"

struct scribe;

/* `root` is the state directory, and must outlive the scribe. Returns NULL on failure. */
MUST_USE struct scribe *scribe_start(struct error *error, const char *root);

/* Has the fate recorded, without waiting. `file` is -1, or the descriptor of a claimed record,
 * which becomes the scribe's. */
void scribe_note(struct scribe *scribe, const struct find *find, const struct fate *fate, int file);

/* Waits until the find's record would outlast the process or has failed to, or until `deadline`. */
void scribe_await(struct scribe *scribe, const struct find *find, double deadline);

/* Waits until everything is on disk or has failed to get there, or until `deadline`. A pending
 * block that is not then safe is written to stderr, whole, as the last place left. */
void scribe_finish(struct scribe *scribe, double deadline);
