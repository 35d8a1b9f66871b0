/* Lines and their fields, for the other files of this folder. */
#pragma once

#include "rpc/stratum/dialect.h"

#include <jansson.h>

/* NULL, with the reason, unless the line is a JSON object. */
MUST_USE json_t *stratum_line_read(struct error *error, const char *line, size_t size);

/* Takes the message's reference, and NULL. */
MUST_USE char *stratum_line_write(json_t *message);

/* A request or, with the id 0, a notification. Takes the reference to `params`. */
MUST_USE char *stratum_call_write(uint64_t id, const char *method, json_t *params);

/* An array's string, or NULL. */
const char *stratum_text_at(const json_t *array, size_t index);

/* An array's number, which may be written as a string; or NAN. */
double stratum_number_at(const json_t *array, size_t index);

/* Bytes in hex. The error calls the field `name`. */
MUST_USE bool stratum_bytes_read(uint8_t *bytes, size_t size, struct error *error, const char *name,
                                 const char *hex);
json_t *stratum_bytes_write(const uint8_t *bytes, size_t size);

/* A header's number: big-endian in v1, and the header's own bytes under ZIP 301. */
MUST_USE bool stratum_word_read(uint32_t *word, struct error *error, enum stratum_dialect dialect,
                                const char *name, const char *hex);
json_t *stratum_word_write(enum stratum_dialect dialect, uint32_t word);

/* Big-endian, and above zero. Some servers leave out the leading zeros. */
MUST_USE bool stratum_target_read(struct block_target *target, struct error *error,
                                  const char *hex);
