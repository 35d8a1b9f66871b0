/* Reading and changing a template while it is still JSON. What is missing or malformed reads as
 * zero here, and is reported when a job is made of it. */
#pragma once

#include "block/error.h"
#include "block/hash.h"

#include <jansson.h>

json_int_t template_number(const json_t *template, const char *key);

/* "" if the member is no string. */
const char *template_text(const json_t *template, const char *key);

struct block_id template_parent(const json_t *template);

/* Such a coinbase holds the fees and, on some chains, commits to the transactions. */
bool template_has_coinbase(const json_t *template);

/* The transaction that ties an extension block (MWEB) to the chain. It is always there and always
 * last, or NULL on a chain without one. */
json_t *template_extension(const json_t *template);

/* Of all its transactions; -1 if it does not tell each. */
json_int_t template_fees(const json_t *template);

/* Whether there is an extension block that holds transactions. */
bool template_extension_is_used(const json_t *template);

/* The id of an item of "transactions". */
const char *template_txid(const json_t *transaction);

/* An object for the caller to release, from each transaction's id to its item. */
MUST_USE json_t *template_index(const json_t *template);

/* Whether this transaction, in hex, has a part that belongs in an extension block. */
bool template_needs_extension(const char *hex);

/* An amount that a node printed in coins, in the smallest unit. */
json_int_t template_amount(const json_t *coins);

/* Makes `list`, whose items have "data" and "fee", the transactions of a template without a
 * coinbase. The reward and the witness commitment follow. */
MUST_USE bool template_set_transactions(json_t *template, struct error *error, json_t *list);
