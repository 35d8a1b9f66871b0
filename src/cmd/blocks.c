#include "src/cmd/cmd.h"
#include "src/journal/store.h"
#include "src/node/endpoints.h"
#include "src/node/session.h"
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
    struct row *rows;
    size_t count, capacity;
    bool is_short; /* memory ran out */
};

static void add_row(void *context, const struct found_block *block, const struct outcome *outcome,
                    int file)
{
    (void)file;
    struct table *table = context;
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
 */
static bool read_table(struct table *table, struct error *error, const char *root)
{
    for (enum journal_folder folder = 0; folder < JOURNAL_FOLDERS; folder++)
        if (!journal_visit(error, root, (struct journal_query){.folder = folder}, add_row, table))
            return false;
    if (table->count == 0)
        return true;
    qsort(table->rows, table->count, sizeof *table->rows, by_time);
    size_t kept = 1;
    for (size_t i = 1; i < table->count; i++)
        if (by_time(&table->rows[kept - 1], &table->rows[i]) != 0)
            table->rows[kept++] = table->rows[i];
        else
            found_block_release(table->rows[i].block);
    table->count = kept;
    return !table->is_short || error_set(error, "out of memory");
}

static bool consult(struct table *table, struct node_error *error, struct session *session)
{
    struct error doubt;
    if (!session_identify(session, error) || !session_check_synced(session, &doubt, error))
        return false;
    for (size_t i = 0; i < table->count; i++) {
        struct row *row = &table->rows[i];
        struct rpc_place place;
        if (row->is_checked || !chain_key_equal(&row->block->chain, &session->key))
            continue;
        if (!rpc_place(session->client, &place, &error->failure, &row->block->id,
                       row->block->height))
            return false;
        row->outcome = outcome_at(&row->outcome, &place, session->chain.maturity);
        row->is_checked = outcome_is_known(&place);
    }
    return true;
}

static void check_table(struct table *table, const struct options *options)
{
    static struct locate_nodes nodes;
    struct node_error error;
    struct error *why = &error.failure.error;
    error_format(why, "no node of their chain was found");
    if (locate_nodes(&nodes, why, options) != LOCATE_FOUND)
        nodes.count = 0;
    size_t unchecked = table->count;
    for (size_t node = 0; node < nodes.count && unchecked > 0; node++) {
        struct session session;
        if (session_open(&session, why, options, &nodes.endpoints[node]) &&
            consult(table, &error, &session))
            error_format(why, "the node is of another chain, or has not reached their height");
        rpc_close(session.client);
        unchecked = 0;
        for (size_t i = 0; i < table->count; i++)
            unchecked += !table->rows[i].is_checked;
    }
    if (unchecked > 0)
        log_warn("%zu of these states are as last recorded, and may have changed: %s", unchecked,
                 why->text);
}

static json_t *row_json(const struct row *row)
{
    const struct found_block *block = row->block;
    return json_pack("{s:o, s:o, s:I, s:s, s:I, s:o, s:s, s:o, s:I, s:b}", "chain",
                     print_text(block->chain.coin), "network", print_text(block->chain.network),
                     "height", (json_int_t)block->height, "id", block_display(block->id.bytes).text,
                     "reward", (json_int_t)block->reward, "payee", print_text(block->payee),
                     "state", block_state_name(row->outcome.state), "reason",
                     print_text(row->outcome.reason.text), "time", (json_int_t)block->time,
                     "checked", row->is_checked);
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
    struct table table = {0};
    struct error error;
    bool ok = read_table(&table, &error, options->state_dir);
    if (!ok)
        log_error("%s; check --state-dir", error.text);
    else if (table.count > 0)
        check_table(&table, options);
    else
        log_info("no blocks are recorded in %s", options->state_dir ? options->state_dir : "~");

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
