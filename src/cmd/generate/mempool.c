#include "src/cmd/generate/mempool.h"

#include "src/cmd/generate/node_clock.h"
#include "src/cmd/generate/template.h"
#include "src/util/clock.h"
#include "src/util/log.h"

#include <stdlib.h>
#include <string.h>

enum {
    CACHE_SECONDS = 6,      /* by the node's clock */
    WAIT_MAX = 30,          /* seconds, where that clock cannot be read */
    RESERVED_WEIGHT = 8000, /* for the header and the coinbase */
    WEIGHT_PER_BYTE = 4,
};

static const double LOOK_INTERVAL = 0.22;

/* A template beside the mempool. Both objects go by transaction id. */
struct mempool {
    const json_t *template;
    json_t *offered;
    json_t *entries; /* as getrawmempool describes them */
    bool has_all_extension;
    json_int_t room;  /* left by the template, in virtual bytes */
    double least_fee; /* a virtual byte, among those that it has */
};

static json_int_t fee_of(const json_t *entry, const char *kind)
{
    return template_amount(json_object_get(json_object_get(entry, "fees"), kind));
}

static json_int_t size_of(const json_t *entry)
{
    return template_number(entry, json_object_get(entry, "vsize") ? "vsize" : "size");
}

static double fee_rate(const json_t *entry)
{
    return (double)fee_of(entry, "modified") / fmax((double)size_of(entry), 1);
}

/* In virtual bytes. */
static json_int_t capacity(const json_t *template)
{
    json_int_t limit = template_number(template, "weightlimit");
    limit = limit ? limit : template_number(template, "sizelimit") * WEIGHT_PER_BYTE;
    return (limit - RESERVED_WEIGHT) / WEIGHT_PER_BYTE;
}

static bool read_mempool(struct mempool *mempool, struct node_error *error,
                         struct upstream *upstream)
{
    mempool->entries = rpc_call(upstream->client, &error->failure, "getrawmempool", "true");
    /* An extension block does not list its transactions, but their fees tell. */
    json_int_t fees = 0;
    const char *id;
    json_t *entry;
    mempool->room = capacity(mempool->template);
    mempool->least_fee = INFINITY;
    json_object_foreach(mempool->entries, id, entry) {
        if (json_object_get(mempool->offered, id)) {
            mempool->room -= size_of(entry);
            mempool->least_fee = fmin(mempool->least_fee, fee_rate(entry));
        } else {
            fees += template_amount(json_object_get(json_object_get(entry, "mweb"), "fee"));
        }
    }
    mempool->has_all_extension =
        fees == 0 || fees == template_number(template_extension(mempool->template), "fee");
    return mempool->entries || node_error_from_call(error);
}

/* Whether the template may lack the transaction only because it is older. The node has had its
 * chance at one that came before the tip, and passes over one whose priority was taken away, or
 * that pays too little for a full block. */
static bool may_be_new(const struct mempool *mempool, const char *id, const json_t *entry)
{
    if (json_object_get(mempool->offered, id) ||
        (json_object_get(entry, "mweb") && mempool->has_all_extension))
        return false;
    json_int_t priority = fee_of(entry, "modified") - fee_of(entry, "base");
    if ((priority < 0 && fee_rate(entry) < 1) ||
        (size_of(entry) > mempool->room && fee_rate(entry) <= mempool->least_fee))
        return false;
    const json_t *height = json_object_get(entry, "height");
    return priority > 0 || !height ||
           json_integer_value(height) >= template_number(mempool->template, "height") - 1;
}

/* NULL if there is none. */
static const char *find_new(const struct mempool *mempool)
{
    const char *id;
    json_t *entry;
    json_object_foreach(mempool->entries, id, entry) {
        if (may_be_new(mempool, id, entry))
            return id;
    }
    return NULL;
}

/* Only on regtest is the mempool small enough, and the wait long enough, to ask for its details. */
static bool may_be_old(bool *is_old, struct node_error *error, struct upstream *upstream,
                       const json_t *template)
{
    json_t *ids = rpc_call(upstream->client, &error->failure, "getrawmempool", "%s", "");
    *is_old = !ids;
    if (!ids)
        return rpc_is_unoffered(&error->failure) || node_error_from_call(error);
    struct mempool mempool = {.template = template, .offered = template_index(template)};
    for (size_t i = 0; i < json_array_size(ids) && !*is_old; i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        *is_old = id && !json_object_get(mempool.offered, id);
    }
    bool ok = true;
    if (*is_old && upstream->chain.network == BLOCK_REGTEST) {
        ok = read_mempool(&mempool, error, upstream);
        *is_old = !json_is_object(mempool.entries) || find_new(&mempool);
    }
    json_decref(ids);
    json_decref(mempool.offered);
    json_decref(mempool.entries);
    return ok;
}

/* A template's time follows the node's clock only between its bounds, and `uptime` always does.
 * `is_exact` tells whether a reading that stays the same means anything. */
static bool read_clock(struct node_clock *clock, bool *is_exact, struct node_error *error,
                       struct upstream *upstream, json_t *template)
{
    double asked = clock_now();
    json_t *uptime = rpc_call(upstream->client, &error->failure, "uptime", "%s", "");
    if (!uptime && !rpc_is_unoffered(&error->failure))
        return node_error_from_call(error);
    json_t *next = upstream_fetch(upstream, error);
    json_int_t time = template_number(next, "curtime");
    *is_exact = uptime || (time > template_number(next, "mintime") &&
                           time != template_number(next, "maxtime"));
    node_clock_note(clock, uptime ? json_integer_value(uptime) : time, asked, clock_now());
    if (next) {
        json_object_clear(template);
        json_object_update(template, next);
    }
    bool ok = next;
    json_decref(uptime);
    json_decref(next);
    return ok;
}

/* The long poll's id changes whenever a node makes a template of another mempool. */
static bool await_renewal(struct mempool_check *check, struct node_error *error,
                          struct upstream *upstream, json_t *template)
{
    char old[256];
    snprintf(old, sizeof old, "%s", template_text(template, "longpollid"));
    log_info("waiting for the node to renew its template, which may be older than its mempool");
    struct node_clock clock = {0};
    double deadline = clock_now() + WAIT_MAX;
    bool is_exact = false;
    while (read_clock(&clock, &is_exact, error, upstream, template)) {
        if (strncmp(old, template_text(template, "longpollid"), sizeof old - 1) != 0 ||
            clock.last >= clock.first + CACHE_SECONDS)
            check->state = MEMPOOL_RENEWED;
        else if ((is_exact && node_clock_stands(&clock)) || clock_now() > deadline)
            check->state = MEMPOOL_STUCK;
        if (check->state != MEMPOOL_UNCHECKED)
            return true;
        clock_sleep(LOOK_INTERVAL);
    }
    return false;
}

struct candidate {
    const char *id;
    double rate; /* of its fee, with its ancestors */
};

static int by_fee_rate(const void *a, const void *b)
{
    const struct candidate *left = a;
    const struct candidate *right = b;
    if (left->rate != right->rate)
        return left->rate > right->rate ? -1 : 1;
    return strcmp(left->id, right->id);
}

/* A new list of transactions, in the making. */
struct filling {
    struct upstream *upstream;
    const struct mempool *mempool;
    json_t *list;
    json_t *taken;   /* by id */
    json_int_t room; /* in virtual bytes */
};

/* NOLINTNEXTLINE(misc-no-recursion): the node limits a chain of unconfirmed transactions */
static bool take(struct filling *filling, struct node_error *error, const char *id)
{
    const json_t *entry = json_object_get(filling->mempool->entries, id);
    if (!entry || json_object_get(filling->taken, id))
        return true;
    json_object_set_new(filling->taken, id, json_true());
    const json_t *parents = json_object_get(entry, "depends");
    for (size_t i = 0; i < json_array_size(parents); i++)
        if (!take(filling, error, json_string_value(json_array_get(parents, i))))
            return false;

    json_t *item = json_incref(json_object_get(filling->mempool->offered, id));
    if (!item) {
        json_t *hex = rpc_call(filling->upstream->client, &error->failure, "getrawtransaction",
                               "\"%.64s\"", id);
        if (!hex)
            return node_error_from_call(error);
        item = json_pack("{s:o, s:s, s:I}", "data", hex, "txid", id, "fee", fee_of(entry, "base"));
    }
    filling->room -= size_of(entry);
    return json_array_append_new(filling->list, item) == 0 ||
           node_error_set(error, NODE_FAILING, "out of memory");
}

/* As the node would: the best packages first, while they fit. Those that the template has and the
 * mempool no longer does were replaced. */
static bool refill(const struct mempool *mempool, struct node_error *error,
                   struct upstream *upstream, json_t *template)
{
    struct candidate *candidates = calloc(json_object_size(mempool->entries), sizeof *candidates);
    if (!candidates)
        return node_error_set(error, NODE_FAILING, "out of memory");
    size_t count = 0;
    const char *id;
    json_t *entry;
    json_object_foreach(mempool->entries, id, entry) {
        double size = fmax((double)template_number(entry, "ancestorsize"), 1);
        if (json_object_get(mempool->offered, id) || may_be_new(mempool, id, entry))
            candidates[count++] = (struct candidate){id, (double)fee_of(entry, "ancestor") / size};
    }
    qsort(candidates, count, sizeof *candidates, by_fee_rate);

    struct filling filling = {upstream, mempool, json_array(), json_object(), capacity(template)};
    bool ok = true;
    for (size_t i = 0; i < count && ok; i++) {
        entry = json_object_get(mempool->entries, candidates[i].id);
        if (template_number(entry, "ancestorsize") <= filling.room)
            ok = take(&filling, error, candidates[i].id);
    }
    ok = ok && (template_set_transactions(template, &error->failure.error, filling.list) ||
                node_error_set(error, NODE_FAILING, "%s", error->failure.error.text));
    json_decref(filling.list);
    json_decref(filling.taken);
    free(candidates);
    return ok;
}

/* Any later block has a new template. */
static bool give_up(struct node_error *error, bool is_last, const char *obstacle)
{
    return !is_last ||
           node_error_set(
               error, NODE_MISCONFIGURED,
               "the node's template may be older than its mempool, its clock stands "
               "still, and %s; move its mock time on by %d seconds, or ask for two blocks",
               obstacle, CACHE_SECONDS);
}

/* A template that the node would reject is the graver fault, and has a remedy of its own. */
static bool is_approved(struct node_error *error, struct upstream *upstream, const json_t *template)
{
    const struct block_job *job = upstream_build(upstream, error, template);
    bool ok = job && upstream_check_proposal(upstream, error, job);
    block_job_release(job);
    return ok;
}

static bool add_missing(struct node_error *error, struct upstream *upstream, json_t *template,
                        bool is_last)
{
    if (template_has_coinbase(template))
        return is_approved(error, upstream, template) &&
               give_up(error, is_last, "adit cannot add to a block whose coinbase the node builds");
    struct mempool mempool = {.template = template, .offered = template_index(template)};
    bool ok = read_mempool(&mempool, error, upstream);
    if (!ok && rpc_is_unoffered(&error->failure))
        ok = give_up(error, is_last, "it does not allow getrawmempool");
    else if (ok && !mempool.has_all_extension)
        ok = give_up(error, is_last, "adit cannot add to an MWEB block");
    else if (ok && find_new(&mempool))
        ok = refill(&mempool, error, upstream, template);
    json_decref(mempool.offered);
    json_decref(mempool.entries);
    return ok;
}

bool mempool_complete(struct mempool_check *check, struct node_error *error,
                      struct upstream *upstream, json_t *template, bool is_last)
{
    struct block_id parent = template_parent(template);
    if (check->state == MEMPOOL_STUCK && !block_id_equal(&parent, &check->parent))
        check->state = MEMPOOL_RENEWED;
    if (check->state == MEMPOOL_UNCHECKED) {
        bool is_old;
        check->parent = parent;
        if (!may_be_old(&is_old, error, upstream, template) ||
            (is_old && !await_renewal(check, error, upstream, template)))
            return false;
        check->state = is_old ? check->state : MEMPOOL_RENEWED;
    }
    return check->state == MEMPOOL_RENEWED || add_missing(error, upstream, template, is_last);
}
