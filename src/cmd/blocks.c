#include "rpc/places.h"
#include "src/cmd/cmd.h"
#include "src/journal/store.h"
#include "src/node/best_chain.h"
#include "src/util/log.h"
#include "src/util/print.h"

#include <stdlib.h>
#include <string.h>

struct row {
    const struct found_block *block;
    struct outcome outcome;
    bool is_checked; /* against a node, just now */
};

struct table {
    const struct options *options;
    struct row *rows;
    size_t count, capacity;
    bool is_short; /* memory ran out */
};

/* A section that stands for many chains files each block under the name that its node gives. */
static bool is_asked_for(const struct options *options, const struct chain_key *key)
{
    const struct options_chain *asked = &options->chain;
    if (asked->network[0] && strcmp(asked->network, key->network) != 0)
        return false;
    if (!asked->name[0])
        return true;
    bool is_listed = false;
    bool stands_for_many = false;
    for (size_t i = 0; i < options->chains->count; i++) {
        const struct block_chain *chain = &options->chains->items[i];
        bool is_its = block_same_spelling(chain->coin, key->coin);
        is_listed |= is_its;
        if (is_its && block_chain_is(chain, asked->name))
            return true;
        stands_for_many |= block_chain_is(chain, asked->name) &&
                           block_chain_takes_any_name(chain) && !chain->genesis[0];
    }
    return !is_listed && stands_for_many;
}

static void add_row(void *context, const struct found_block *block, const struct outcome *outcome,
                    int file)
{
    (void)file;
    struct table *table = context;
    if (!is_asked_for(table->options, &block->chain))
        return;
    if (table->count == table->capacity) {
        struct row *rows = reallocarray(table->rows, 2 * table->capacity + 64, sizeof *rows);
        table->is_short |= !rows;
        if (!rows)
            return;
        table->rows = rows;
        table->capacity = 2 * table->capacity + 64;
    }
    table->rows[table->count++] =
        (struct row){.block = found_block_hold(block), .outcome = *outcome};
}

static int by_time(const void *left, const void *right)
{
    const struct found_block *a = ((const struct row *)left)->block;
    const struct found_block *b = ((const struct row *)right)->block;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->height != b->height)
        return a->height < b->height ? -1 : 1;
    return memcmp(&a->id, &b->id, sizeof a->id);
}

/* A record that a miner moves meanwhile may be read twice, but with pending ones first, not missed.
 * Of two records of a block, the settled one counts. */
static bool read_table(struct table *table, struct error *error, const char *root)
{
    for (enum journal_folder folder = 0; folder < JOURNAL_FOLDERS; folder++)
        if (!journal_visit(error, root, (struct journal_query){.folder = folder}, add_row, table))
            return false;
    if (table->count == 0)
        return true;
    qsort(table->rows, table->count, sizeof *table->rows, by_time);
    size_t kept = 1;
    for (size_t i = 1; i < table->count; i++) {
        struct row *last = &table->rows[kept - 1];
        if (by_time(last, &table->rows[i]) != 0) {
            table->rows[kept++] = table->rows[i];
            continue;
        }
        if (last->outcome.state == BLOCK_PENDING)
            last->outcome = table->rows[i].outcome;
        found_block_release(table->rows[i].block);
    }
    table->count = kept;
    return !table->is_short || error_set(error, "out of memory");
}

static bool consult(struct table *table, struct node_error *error, struct upstream *upstream,
                    bool is_disputed)
{
    struct error doubt;
    if (!upstream_check_synced(upstream, &doubt, error))
        return false;
    for (size_t next = 0; next < table->count;) {
        struct row *rows[RPC_PLACES_MAX];
        struct chain_tip blocks[RPC_PLACES_MAX];
        struct rpc_place places[RPC_PLACES_MAX];
        size_t count = 0;
        for (; next < table->count && count < RPC_PLACES_MAX; next++) {
            const struct found_block *block = table->rows[next].block;
            rows[count] = &table->rows[next];
            blocks[count] = (struct chain_tip){.id = block->id, .height = block->height};
            count += found_block_is_of(block, &upstream->key, upstream->endpoint->url);
        }
        if (!rpc_places(upstream->client, places, &error->failure, upstream->identity.tip.height,
                        blocks, count))
            return false;
        for (size_t i = 0; i < count; i++) {
            rows[i]->outcome = outcome_at(&rows[i]->outcome, &places[i], upstream->chain.maturity);
            rows[i]->is_checked =
                is_disputed ? places[i].standing == RPC_ON_CHAIN : outcome_is_known(&places[i]);
        }
    }
    return true;
}

static void check_table(struct table *table, const struct options *options)
{
    static struct endpoints nodes;
    static struct best_chains best;
    struct error why;
    if (endpoints_find(&nodes, &why, options) == ENDPOINTS_FOUND) {
        error_format(&why, "the node is of another chain, or has not reached their height");
        best_chains_find(&best, &why, options, &nodes);
    }
    for (size_t i = 0; i < best.count; i++) {
        struct node_error cause;
        if (best.is_disputed[i])
            error_format(
                &why,
                "%s has declared another node's longer chain invalid, and is believed; see "
                "both nodes' logs and versions",
                best.upstreams[i].endpoint->url);
        if (!consult(table, &cause, &best.upstreams[i], best.is_disputed[i]))
            why = cause.failure.error;
        rpc_close(best.upstreams[i].client);
    }
    size_t unchecked = 0;
    for (size_t i = 0; i < table->count; i++)
        unchecked += !table->rows[i].is_checked;
    if (unchecked > 0)
        log_warn("%zu of these states are not confirmed, and may be out of date: %s", unchecked,
                 why.text);
}

static json_t *row_json(const struct row *row)
{
    const struct found_block *block = row->block;
    return json_pack("{s:o, s:o, s:I, s:s, s:I, s:o, s:s, s:o, s:I, s:b, s:o*}", "chain",
                     print_text(block->chain.coin), "network", print_text(block->chain.network),
                     "height", (json_int_t)block->height, "id", block_display(block->id.bytes).text,
                     "reward", (json_int_t)block->reward, "payee", print_text(block->payee),
                     "state", block_state_name(row->outcome.state), "reason",
                     print_text(row->outcome.reason.text), "time", (json_int_t)block->time,
                     "checked", row->is_checked, "finder",
                     block->finder[0] ? print_text(block->finder) : NULL);
}

static void print_row(const struct row *row)
{
    const struct found_block *block = row->block;
    char found[32] = "";
    struct tm parts;
    if (localtime_r(&block->time, &parts))
        strftime(found, sizeof found, "%F %R", &parts);
    print_line("%s  %s %s  %8u  %s  %s  %s%s%s", found, block->chain.coin, block->chain.network,
               block->height, block_display(block->id.bytes).text, block->reward_text.text,
               block_state_name(row->outcome.state), row->outcome.reason.text[0] ? ": " : "",
               row->outcome.reason.text);
}

enum exit_code cmd_blocks(const struct options *options)
{
    struct table table = {.options = options};
    struct error error;
    bool ok = read_table(&table, &error, options->state_dir);
    if (!ok)
        log_error("%s; check --state-dir", error.text);
    else if (table.count > 0)
        check_table(&table, options);
    else
        log_info("no blocks%s are recorded in %s",
                 options->chain.name[0] || options->chain.network[0] ? " of that chain" : "",
                 options->state_dir ? options->state_dir : "~");

    json_t *list = ok && options->json ? json_array() : NULL;
    for (size_t i = 0; i < table.count; i++) {
        if (list)
            json_array_append_new(list, row_json(&table.rows[i]));
        else if (ok)
            print_row(&table.rows[i]);
        found_block_release(table.rows[i].block);
    }
    if (list)
        print_json(list);
    free(table.rows);
    return ok ? EXIT_DONE : EXIT_USAGE;
}
