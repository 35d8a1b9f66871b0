/* The text of a block's record in the journal. docs/journal.md describes the format. */
#pragma once

#include "src/journal/found_block.h"

#include <stdio.h>

/* These return false, with errno, if the stream fails. A record is a block and then any number of
 * outcome. */
MUST_USE bool record_write_block(FILE *out, const struct found_block *block);
MUST_USE bool record_write_outcome(FILE *out, const struct outcome *outcome);

/* Reads a record's block, for the caller to release, and its last whole outcome. The block has its
 * block only if `with_block`, and if that line is whole. NULL if the first line is not a record's.
 */
MUST_USE struct found_block *record_read(struct outcome *outcome, struct error *error, FILE *in,
                                         bool with_block);
