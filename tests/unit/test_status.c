/* Rates, odds and health from a series of snapshots, and what the view and the exports show. */
#include "src/status/export.h"
#include "src/status/health.h"
#include "src/status/view.h"
#include "tests/unit/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define assert_near(value, expected) assert_true(fabs((value) - (expected)) <= 1e-4 * (expected))
#define assert_holds(text, part) assert_non_null(strstr(text, part))

static struct options options;
static struct nodes_chain chain;
static struct stats stats;
static struct status_report report;
static struct status_snapshot *const now = &report.now;
static bool is_polled[2];

static void update(void)
{
    now->clock = 5000 + now->seconds;
    for (size_t i = 0; i < COUNT_OF(is_polled); i++)
        if (is_polled[i])
            now->nodes.nodes[i].heard = now->clock;
    struct stats_step step = stats_update(&stats, &report);
    report.effort.blocks += step.effort.blocks;
    report.effort.best_work = step.effort.best_work;
    stats_forecast(&report, options.power_price);
    health_judge(&report, &options, step.has_progress);
}

/* Each mining device makes `rate` attempts a second, and two solutions an attempt. */
static void run(int seconds, uint64_t rate)
{
    for (int tick = 0; tick < 2 * seconds; tick++) {
        now->seconds += 0.5;
        for (size_t i = 0; i < now->device_count; i++) {
            if (now->devices[i].state == DEVICE_MINING) {
                now->devices[i].attempts += rate / 2;
                now->devices[i].solutions += rate;
            }
        }
        update();
    }
}

static void set_device_state(size_t index, enum device_state state)
{
    now->devices[index].state = state;
    update();
}

static int set_up(void **state)
{
    options = (struct options){.rpc_timeout = 30};
    chain = (struct nodes_chain){
        {.title = "Myriadcoin", .ticker = "XMY", .decimals = 8, .maturity = 100},
        {.network = "main"}};
    memset(&stats, 0, sizeof stats);
    memset(&report, 0, sizeof report);
    is_polled[0] = is_polled[1] = true;
    *now = (struct status_snapshot){
        .has_job = true,
        .chain = &chain,
        .algorithm = block_algorithm_find("myr-gr"),
        .height = 1234,
        .nodes = {.count = 2,
                  .nodes = {{.url = "http://127.0.0.1:1", .is_up = true, .is_in_use = true},
                            {.url = "http://127.0.0.1:2", .is_up = true}},
                  .templates = 1},
        .devices = {{.id = "cuda:0", .state = DEVICE_MINING}, {.id = "cpu"}},
        .device_count = 2,
    };
    update();
    return 0;
}

static void odds_and_money_follow_from_rate_and_work(void **state)
{
    now->block_work = 1000 * 86400;
    now->reward = 625000000;
    now->devices[0].reading.watts = 250;
    chain.chain.spacing = 1728;
    options.power_price = 0.30;
    run(5, 1000);
    assert_string_equal(report.unit, "H/s");
    assert_near(report.rate, 1000);
    assert_near(report.share, 0.02);
    assert_near(report.seconds_to_block, 86400);
    assert_near(report.chance_in_a_day, 0.63212);
    assert_near(report.effort.blocks, 5.0 / 86400);
    assert_near(report.coins_a_day, 6.25);
    assert_near(report.cost_a_day, 1.80);
    assert_near(report.break_even_price, 0.288);

    /* A remote miner earns more, but its power is not known. */
    now->server.rate = 3000;
    update();
    assert_near(report.coins_a_day, 25);
    assert_near(report.break_even_price, 0.288);
}

static void effort_counts_each_result_at_its_own_difficulty(void **state)
{
    now->block_work = 10000;
    run(5, 1000);
    now->block_work = 40000;
    run(10, 1000);
    now->server.shares.work = 20000;
    update();
    assert_near(report.effort.blocks, 0.5 + 0.25 + 0.5);
}

/* Bitcoin's first block, and the limit of Zcash's main network, have difficulty 1. */
static void difficulty_is_in_the_usual_units(void **state)
{
    struct block_target target;
    assert_true(block_target_from_bits(&target, 0x1d00ffff));
    now->block_work = block_target_work(&target);
    now->devices[1].best_work = now->block_work / 4;
    update();
    assert_near(report.difficulty, 1);
    assert_near(report.best_share, 0.25);
    assert_true(block_target_from_bits(&target, 0x1f07ffff));
    now->block_work = block_target_work(&target);
    now->algorithm = block_algorithm_find("equihash200_9");
    update();
    assert_near(report.difficulty, 1);
}

static void odds_are_unknown_without_work_or_a_rate(void **state)
{
    run(5, 1000);
    assert_true(isnan(report.share) && isnan(report.chance_in_a_day));
    now->block_work = 1e6;
    set_device_state(0, DEVICE_IDLE);
    assert_true(report.rate == 0 && isnan(report.seconds_to_block) && isnan(report.cost_a_day));
}

static void equihash_counts_solutions(void **state)
{
    run(15, 1000);
    now->algorithm = block_algorithm_find("equihash144_5");
    update();
    run(5, 100);
    assert_string_equal(report.unit, "Sol/s");
    assert_near(report.rate, 200);
    assert_near(report.peak_rate, 1000);
}

static void the_first_results_give_a_rate(void **state)
{
    set_device_state(0, DEVICE_STARTING);
    now->seconds = 0.5;
    now->devices[0].attempts = 100;
    set_device_state(0, DEVICE_MINING);
    assert_near(report.rate, 200);
    run(1, 1000);
    assert_near(report.rate, 1000);
}

static void a_pause_does_not_dilute_the_rate(void **state)
{
    run(25, 1000);
    set_device_state(0, DEVICE_TOO_HOT);
    set_device_state(1, DEVICE_MINING);
    run(10, 1000);
    assert_true(report.device_rates[0] == 0);
    assert_near(report.device_rates[1], 1000);
    set_device_state(0, DEVICE_MINING);
    run(2, 1000);
    assert_near(report.rate, 2000);
}

static void the_rate_forgets_and_the_history_keeps_an_hour(void **state)
{
    run(100, 9000);
    run(40, 1000);
    assert_near(report.rate, 1000);
    assert_int_equal(report.history_count, 14);
    assert_near(report.peak_rate, 9000);
    run(3560, 1000);
    assert_int_equal(report.history_count, STATUS_HISTORY_MAX);
    assert_near(report.peak_rate, 1000);
}

static void a_gap_between_snapshots_keeps_the_history_in_step(void **state)
{
    now->seconds = 50;
    now->devices[0].attempts = 5000;
    update();
    assert_int_equal(report.history_count, 5);
    assert_near(report.history[0], 100);
    assert_near(report.history[4], 100);
}

enum {
    HEALTHY = 1,
    MINING = 2, /* by the metric */
    RESTART = 4,
};

static void assert_health(const char *words, int expected)
{
    assert_holds(health_describe(&report.health).text, words);
    char *metrics = export_metrics(&report);
    assert_int_equal(report.health.is_healthy * HEALTHY + report.health.needs_restart * RESTART +
                         !!strstr(metrics, "\nadit_mining 1\n") * MINING,
                     expected);
    free(metrics);
}

static void health_needs_a_rate(void **state)
{
    assert_health("mining: the rate is 0", 0);
    run(5, 1000);
    assert_health("mining", HEALTHY | MINING);
    run(45, 0);
    assert_health("mining: the rate is 0", 0);
    run(600, 0);
    assert_health("mining: the rate is 0", RESTART);
}

static void an_unused_device_is_not_mining(void **state)
{
    now->devices[1] = (struct device_status){.state = DEVICE_IDLE, .is_unused = true};
    set_device_state(0, DEVICE_STARTING);
    assert_health("starting", 0);
}

static void doubtful_work_is_not_healthy(void **state)
{
    strcpy(now->nodes.nodes[1].error, "the backup is down");
    run(5, 1000);
    assert_health("mining", HEALTHY | MINING);
    strcpy(now->nodes.nodes[0].error, "behind its headers");
    run(1000, 1000);
    assert_health("mining: behind its headers", 0);
}

static void waiting_needs_no_restart(void **state)
{
    set_device_state(0, DEVICE_TOO_HOT);
    run(1000, 0);
    assert_health("idle: the devices are too hot", 0);
    set_device_state(0, DEVICE_IDLE);
    strcpy(now->pause.text, "by the user");
    run(1000, 0);
    assert_health("paused: by the user", HEALTHY);
    now->has_job = false;
    strcpy(now->nodes.nodes[0].error, "connection refused");
    run(1000, 0);
    assert_health("idle: connection refused", 0);
}

static void a_stuck_poller_needs_a_restart_once_no_node_gives_work(void **state)
{
    is_polled[1] = false;
    run(200, 1000);
    assert_health("mining", HEALTHY | MINING);
    run(100, 1000);
    assert_health("polls the node is stuck", 0);
    now->has_job = false;
    update();
    assert_health("idle: the thread that polls the node is stuck", RESTART);
    is_polled[1] = true;
    update();
    assert_health("idle: waiting for the node", 0);
}

static void a_stuck_submission_needs_a_restart(void **state)
{
    now->blocks.oldest_call = now->clock;
    run(200, 1000);
    assert_health("mining", HEALTHY | MINING);
    run(100, 1000);
    assert_health("submits blocks is stuck", RESTART);
}

static void a_server_without_devices_is_healthy_while_it_has_sound_work(void **state)
{
    options.devices.is_none = true;
    now->device_count = 0;
    run(1000, 0);
    assert_health("ready: no miner is connected", HEALTHY);
    now->server.connections = 1;
    now->server.rate = 50;
    update();
    assert_health("mining", HEALTHY | MINING);
    strcpy(now->nodes.nodes[0].error, "behind its headers");
    update();
    assert_health("behind its headers", 0);
}

static void exports_escape_names_and_leave_out_the_unknown(void **state)
{
    strcpy(now->devices[0].name, "a\"b\\c\nd\xff");
    now->server.workers[now->server.worker_count++] = (struct stratum_worker_status){.name = "\"}"};
    now->nodes.nodes[1].url = now->nodes.nodes[0].url;
    now->devices[0].reading.celsius = 61;
    run(1, 1000);

    char *metrics = export_metrics(&report);
    assert_holds(metrics, "\nadit_device_info{device=\"cuda:0\",name=\"a\\\"b\\\\c d?\"} 1\n");
    assert_holds(metrics, "\nadit_device_temperature_celsius{device=\"cuda:0\"} 61\n");
    assert_holds(metrics, "\nadit_device_attempts_total{device=\"cuda:0\"} 1000\n");
    assert_holds(metrics, "\nadit_worker_accepted_total{worker=\"\\\"}\"} 0\n");
    assert_holds(metrics, "\nadit_node_in_use{url=\"http://127.0.0.1:1#2\"} 0\n");
    assert_null(strstr(metrics, "celsius{device=\"cpu\"}"));
    assert_null(strstr(metrics, "nan"));
    free(metrics);

    json_t *root = export_json(&report);
    const char *name;
    assert_int_equal(
        json_unpack(root, "{sn s[{ss sn}]}", "seconds_to_block", "devices", "name", &name, "watts"),
        0);
    assert_string_equal(name, "a\"b\\c d?");
    json_decref(root);
}

static char *view(int columns, int rows)
{
    json_t *status = export_json(&report);
    char *text = view_format(status, (struct view_window){.columns = columns, .rows = rows});
    json_decref(status);
    return text;
}

static void fill_the_view(void)
{
    for (int i = 0; i < 20; i++)
        memcpy(now->devices[0].name + 4 * i, "显x", sizeof "显x");
    now->devices[0].reading = (struct gpu_reading){.celsius = 61, .watts = 540};
    now->devices[1].state = DEVICE_TOO_HOT;
    now->block_work = 1000 * 86400;
    now->reward = 625000000;
    chain.chain.spacing = 1728;
    options.power_price = 0.5;
    now->blocks.counts[BLOCK_ACCEPTED] = 3;
    now->blocks.latest[now->blocks.latest_count++] =
        (struct submitter_block){.height = 1230, .state = BLOCK_ACCEPTED};
    strcpy(now->server.address, "0.0.0.0:3333");
    for (size_t *count = &now->server.worker_count; *count < 40; ++*count)
        now->server.workers[*count] =
            (struct stratum_worker_status){.name = "显显显显显显显显.rig1",
                                           .connections = 1,
                                           .shares = {.accepted = 7, .stale = 2}};
    run(432, 1000);
}

static void the_view_shows_what_a_miner_asks(void **state)
{
    static const char *const parts[] = {
        "height 1234",       "1.00 kH/s",          "2.0% of the network",    "too hot",
        "a block every 1 d", "3 accepted",         "61 °C   540 W",          "63.2% within a day",
        "0.5% of a block",   "6.25 XMY a day",     "4 of 101 confirmations", "costs 6.48 a day",
        "at 1.04 a coin",    " …显显显显显.rig1 ", "7 accepted   2 stale",   "more workers",
    };
    fill_the_view();
    char *text = view(80, 24);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_holds(text, parts[i]);
    assert_null(strchr(text, '\033'));
    free(text);
}

/* By Unicode's EastAsianWidth.txt. Any other character outside ASCII fails the test. */
static int take_character(const char **text)
{
    static const struct {
        const char *text;
        int columns;
    } known[] = {{"显", 2}, {"…", 1}, {"°", 1}, {"▇", 1}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strncmp(*text, known[i].text, strlen(known[i].text)) == 0) {
            *text += strlen(known[i].text);
            return known[i].columns;
        }
    }
    assert_in_range(**text, ' ', '~');
    ++*text;
    return 1;
}

static void the_view_fits_any_window(void **state)
{
    fill_the_view();
    for (int columns = 1; columns < 130; columns++) {
        for (int rows = 1; rows < 40; rows += 3) {
            char *text = view(columns, rows);
            int lines = 0;
            for (const char *c = text; *c; c++, lines++)
                for (int used = 0; *c != '\n';)
                    assert_true((used += take_character(&c)) < columns);
            assert_true(lines < rows);
            free(text);
        }
    }
}

static void another_servers_status_stays_text(void **state)
{
    json_t *status =
        json_loads("{\"state\":\"\\u001b[2J\", \"rate\":1, \"devices\":[7, {\"id\":[]}],"
                   "\"history\":{\"rates\":[-5, 1e308, \"x\"]}, \"text\":3,"
                   "\"generate\":{\"done\":9, \"total\":0}}",
                   0, NULL);
    char *text = view_format(status, (struct view_window){.columns = 80, .rows = 24});
    assert_holds(text, "?[2J");
    assert_holds(text, "▁▇▁");
    free(text);
    json_decref(status);
}

#define status_test(test) cmocka_unit_test_setup(test, set_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        status_test(odds_and_money_follow_from_rate_and_work),
        status_test(effort_counts_each_result_at_its_own_difficulty),
        status_test(difficulty_is_in_the_usual_units),
        status_test(odds_are_unknown_without_work_or_a_rate),
        status_test(equihash_counts_solutions),
        status_test(the_first_results_give_a_rate),
        status_test(a_pause_does_not_dilute_the_rate),
        status_test(the_rate_forgets_and_the_history_keeps_an_hour),
        status_test(a_gap_between_snapshots_keeps_the_history_in_step),
        status_test(health_needs_a_rate),
        status_test(an_unused_device_is_not_mining),
        status_test(doubtful_work_is_not_healthy),
        status_test(waiting_needs_no_restart),
        status_test(a_stuck_poller_needs_a_restart_once_no_node_gives_work),
        status_test(a_stuck_submission_needs_a_restart),
        status_test(a_server_without_devices_is_healthy_while_it_has_sound_work),
        status_test(exports_escape_names_and_leave_out_the_unknown),
        status_test(the_view_shows_what_a_miner_asks),
        status_test(the_view_fits_any_window),
        status_test(another_servers_status_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
