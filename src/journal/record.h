/* The text of a find's record in the journal. docs/journal.md describes the format. */
#pragma once

#include "src/journal/found_block.h"

#include <stdio.h>

/* These return false, with errno, if the stream fails. A record is a find and then any number of
 * fates. */
MUST_USE bool record_write_find(FILE *out, const struct find *find);
MUST_USE bool record_write_fate(FILE *out, const struct fate *fate);

/* Reads a record's find, for the caller to release, and its last whole fate. The find has its block
 * only if `with_block`, and if that line is whole. NULL if the first line is not a record's. */
MUST_USE struct find *record_read(struct fate *fate, struct error *error, FILE *in,
                                  bool with_block);
