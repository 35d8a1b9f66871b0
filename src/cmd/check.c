#include "rpc/block_info.h"
#include "src/cmd/cmd.h"
#include "src/cmd/pool.h"
#include "src/device/measure.h"
#include "src/device/select.h"
#include "src/device/selftest.h"
#include "src/journal/store.h"
#include "src/node/endpoints.h"
#include "src/node/upstream.h"
#include "src/status/outlook.h"
#include "src/util/log.h"
#include "src/util/print.h"

#include <stdarg.h>
#include <unistd.h>

static const double MEASURE_SECONDS = 0.5;

struct check {
    const struct options *options;
    json_t *steps;       /* with --json */
    enum exit_code code; /* of the first failure */
    struct chain_key chain;
    struct outlook outlook; /* with the first job */
};

/* Reports a step, which passed if `code` is EXIT_DONE, and returns whether it did. */
static PRINTF_LIKE(4) bool report(struct check *check, const char *step, enum exit_code code,
                                  const char *format, ...)
{
    char detail[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    bool ok = code == EXIT_DONE;
    if (check->code == EXIT_DONE)
        check->code = code;
    if (check->steps) {
        json_array_append_new(check->steps, json_pack("{s:s, s:b, s:o}", "step", step, "ok", ok,
                                                      "detail", print_text(detail)));
        return ok;
    }
    if (log_has_colour(STDOUT_FILENO))
        fputs(ok ? "\033[32mpass\033[0m" : "\033[1;31mFAIL\033[0m", stdout);
    else
        fputs(ok ? "pass" : "FAIL", stdout);
    print_line("  %-12s %s", step, detail);
    return ok;
}

static bool report_error(struct check *check, const char *step, const struct node_error *error)
{
    static const enum exit_code codes[] = {
        [NODE_FAILING] = EXIT_NODE,  [NODE_BEHIND] = EXIT_NODE,
        [NODE_PAUSED] = EXIT_DONE,   [NODE_MISCONFIGURED] = EXIT_USAGE,
        [NODE_FOREIGN] = EXIT_USAGE, [NODE_REJECTS] = EXIT_REJECTED,
    };
    return report(check, step, codes[error->kind], "%s", error->failure.error.text);
}

static bool check_contact(struct check *check, struct upstream *upstream)
{
    const struct rpc_endpoint *endpoint = upstream->endpoint;
    struct node_error error;
    bool ok = upstream_identify(upstream, &error);
    bool is_denied = !ok && error.failure.fault == RPC_DENIED;
    if (!ok && !is_denied && error.kind != NODE_FOREIGN)
        return report(check, "node", EXIT_NODE, "%s: %s", endpoint->url, error.failure.error.text);
    report(check, "node", EXIT_DONE, "%s %s", endpoint->url, upstream->identity.subversion);
    if (is_denied)
        return report_error(check, "credentials", &error);
    struct rpc_failure failure;
    if (!rpc_may_submit(upstream->client, &failure))
        report(check, "credentials", EXIT_NODE, "%s", failure.error.text);
    else if (endpoint->cookie_path[0])
        report(check, "credentials", EXIT_DONE, "the cookie %s", endpoint->cookie_path);
    else
        report(check, "credentials", EXIT_DONE,
               endpoint->password[0] ? "a password" : "none needed");

    if (ok && !check->chain.coin[0])
        check->chain = upstream->key;
    if (!ok || !upstream_check_chain(upstream, &error, &check->chain))
        return report_error(check, "chain", &error);
    return report(check, "chain", EXIT_DONE, "%s, %s network", upstream->chain.title,
                  upstream->key.network);
}

static void check_job(struct check *check, struct upstream *upstream, const struct block_job *job)
{
    struct node_error error;
    struct error remark;
    report(check, "payout", EXIT_DONE, "%s", upstream_describe_payee(job).text);
    if (upstream_check_work(upstream, &remark, &error, job) &&
        upstream_check_turn(upstream, &error, &job->parent, job->height))
        report(check, "template", EXIT_DONE, "%s at height %u, for %s; %s",
               job->pow.algorithm->name, job->height,
               block_chain_amount(&upstream->chain, job->reward).text, remark.text);
    else
        report_error(check, "template", &error);
    if (upstream_check_proposal(upstream, &error, job))
        report(check, "proposal", EXIT_DONE,
               job->takes_proposals ? "the node has no objection to the block that adit builds"
                                    : "not tried: the node takes no proposals");
    else
        report_error(check, "proposal", &error);
    if (!check->outlook.job) {
        check->outlook.job = block_job_hold(job);
        check->outlook.chain = upstream->chain;
        struct rpc_block_info tip;
        if (rpc_block_info(upstream->client, &tip, &error.failure, &job->parent))
            check->outlook.unit_work = tip.unit_work;
    }
}

/* A node's lag shows in its refusing a template, and a wrong payee only in the template. */
static void check_work(struct check *check, struct upstream *upstream)
{
    struct node_error sync;
    struct node_error payout;
    struct node_error fetch = {.is_about_payee = false};
    struct error doubt;
    bool is_synced = upstream_check_synced(upstream, &doubt, &sync);
    bool has_payout = upstream_check_payout(upstream, &payout);
    json_t *template = has_payout ? upstream_fetch(upstream, &fetch) : NULL;
    const struct block_job *job = template ? upstream_build(upstream, &fetch, template) : NULL;
    json_decref(template);
    bool is_behind = has_payout && !job && fetch.kind == NODE_BEHIND;

    if (is_behind || !is_synced)
        report_error(check, "sync", is_behind ? &fetch : &sync);
    else
        report(check, "sync", EXIT_DONE, "at height %u", upstream->identity.tip.height);
    if (!has_payout)
        report_error(check, "payout", &payout);
    else if (job)
        check_job(check, upstream, job);
    else if (!is_behind)
        report_error(check, fetch.is_about_payee ? "payout" : "template", &fetch);
    block_job_release(job);
}

static void check_nodes(struct check *check)
{
    static struct endpoints nodes;
    struct error error;
    enum endpoints_result result = endpoints_find(&nodes, &error, check->options);
    if (result != ENDPOINTS_FOUND) {
        report(check, "node", (enum exit_code)result, "%s", error.text);
        return;
    }
    for (size_t i = 0; i < nodes.count; i++) {
        struct upstream upstream;
        if (!upstream_open(&upstream, &error, check->options, &nodes.endpoints[i]))
            report(check, "node", EXIT_SYSTEM, "%s", error.text);
        else if (check_contact(check, &upstream))
            check_work(check, &upstream);
        rpc_close(upstream.client);
    }
}

static void check_journal(struct check *check)
{
    struct error error;
    if (journal_prepare(&error, check->options->state_dir))
        report(check, "journal", EXIT_DONE, "%s", check->options->state_dir);
    else
        report(check, "journal", EXIT_USAGE, "%s; change --state-dir", error.text);
}

static bool measure(struct check *check, struct error *error, struct search *search,
                    const struct gpu_device *device)
{
    struct measurement measured;
    if (!measure_search(search, &measured, error, device->pci, MEASURE_SECONDS))
        return false;
    bool counts_solutions = check->outlook.job->pow.algorithm->family == BLOCK_EQUIHASH;
    check->outlook.rate +=
        (counts_solutions ? measured.valid : measured.attempts) / measured.seconds;
    check->outlook.watts += measured.joules / measured.seconds;
    return measured.invalid == 0 || error_set(error, "it returned invalid results");
}

/* With no job to go by, a quick algorithm shows whether the devices work at all. */
static void check_devices(struct check *check)
{
    const struct options *options = check->options;
    struct block_pow pow =
        check->outlook.job
            ? check->outlook.job->pow
            : block_pow_default(options->algo ? options->algo : block_algorithm_find("myr-gr"));
    struct devices devices;
    struct error error;
    if (!devices_choose(&devices, &error, options, pow.algorithm)) {
        report(check, "device", EXIT_NO_DEVICE, "%s", error.text);
        return;
    }
    for (size_t i = 0; i < devices.count; i++) {
        const struct gpu_device *device = &devices.items[i];
        struct search search;
        if (search_open(&search, &error, device, &pow, options) && selftest_run(&search, &error) &&
            (!check->outlook.job || measure(check, &error, &search, device)))
            report(check, "device", EXIT_DONE, "%s (%s) passed the %s for %s", device->id,
                   device->name, selftest_name(&pow), pow.algorithm->name);
        else
            report(check, "device", EXIT_NO_DEVICE,
                   "%s (%s): %s; check its driver and clocks, or choose others with --devices",
                   device->id, device->name, error.text);
        search_close(&search);
    }
}

static void report_outlook(void *check, const char *step, bool ok, const char *detail)
{
    report(check, step, ok ? EXIT_DONE : EXIT_USAGE, "%s", detail);
}

static void report_pool(void *check, enum exit_code code, const char *detail)
{
    report(check, "pool", code, "%s", detail);
}

enum exit_code cmd_check(const struct options *options)
{
    struct check check = {.options = options, .steps = options->json ? json_array() : NULL};
    if (options->is_pool) {
        pool_check(&check.outlook.job, options, report_pool, &check);
    } else {
        check_nodes(&check);
        check_journal(&check);
    }
    if (!options->devices.is_none)
        check_devices(&check);
    bool has_odds = check.code == EXIT_DONE && !options->is_pool;
    outlook_check(&check.outlook, options, has_odds, report_outlook, &check);
    block_job_release(check.outlook.job);
    if (check.steps)
        print_json(check.steps);
    return check.code;
}
