/* The board, and what the terminal view and the exports make of its reports. */
#include "src/status/export.h"
#include "src/status/view.h"
#include "tests/unit/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define assert_near(value, expected) assert_true(fabs((value) - (expected)) <= 1e-4 * (expected))
#define assert_holds(text, part) assert_non_null(strstr(text, part))

static struct status_board *board;
static struct status_snapshot now;
static struct status_report report;
static struct view_window window;

static void publish(void)
{
    status_publish(board, &now);
    status_read(board, &report);
}

/* Each mining device makes `rate` attempts a second, and two solutions an attempt. */
static void run(int seconds, uint64_t rate)
{
    for (int tick = 0; tick < 2 * seconds; tick++) {
        now.seconds += 0.5;
        for (size_t i = 0; i < now.device_count; i++) {
            if (now.devices[i].state == DEVICE_MINING) {
                now.devices[i].attempts += rate / 2;
                now.devices[i].solutions += rate;
            }
        }
        publish();
    }
}

static void set_device_state(size_t index, enum device_state state)
{
    now.devices[index].state = state;
    publish();
}

static int set_up(void **state)
{
    struct error error;
    board = status_open(&error);
    now = (struct status_snapshot){
        .state = STATUS_MINING,
        .chain = "myriadcoin",
        .network = "main",
        .algorithm = block_algorithm_find("myr-gr"),
        .height = 1234,
        .nodes = {{.url = "http://127.0.0.1:1", .is_up = true, .is_in_use = true}},
        .node_count = 1,
        .devices = {{.id = "cuda:0", .state = DEVICE_MINING}, {.id = "cpu"}},
        .device_count = 2,
    };
    publish();
    return 0;
}

static int tear_down(void **state)
{
    status_close(board);
    return 0;
}

static void odds_follow_from_rate_and_work(void **state)
{
    now.block_work = 1000 * 86400;
    now.network_rate = 50000;
    run(5, 1000);
    assert_string_equal(report.unit, "H/s");
    assert_near(report.rate, 1000);
    assert_near(report.share, 0.02);
    assert_near(report.seconds_to_block, 86400);
    assert_near(report.chance_in_a_day, 0.63212);
}

static void odds_are_unknown_without_work_or_a_rate(void **state)
{
    run(5, 1000);
    assert_true(isnan(report.share) && isnan(report.chance_in_a_day));
    now.block_work = 1e6;
    set_device_state(0, DEVICE_IDLE);
    assert_true(report.rate == 0 && isnan(report.seconds_to_block));
}

static void equihash_counts_solutions(void **state)
{
    run(15, 1000);
    now.algorithm = block_algorithm_find("equihash144_5");
    publish();
    run(5, 100);
    assert_string_equal(report.unit, "Sol/s");
    assert_near(report.rate, 200);
    assert_near(report.peak_rate, 1000);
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
    now.seconds = 50;
    now.devices[0].attempts = 5000;
    publish();
    assert_int_equal(report.history_count, 5);
    assert_near(report.history[0], 100);
    assert_near(report.history[4], 100);
}

static void exports_escape_names_and_leave_out_the_unknown(void **state)
{
    strcpy(now.devices[0].name, "a\"b\\c\nd\xff");
    now.devices[0].reading.celsius = 61;
    run(1, 1000);

    char *metrics = status_format(export_metrics, &report);
    assert_holds(metrics, "\nadit_device_info{device=\"cuda:0\",name=\"a\\\"b\\\\c d?\"} 1\n");
    assert_holds(metrics, "\nadit_device_temperature_celsius{device=\"cuda:0\"} 61\n");
    assert_holds(metrics, "\nadit_device_attempts_total{device=\"cuda:0\"} 1000\n");
    assert_null(strstr(metrics, "celsius{device=\"cpu\"}"));
    assert_null(strstr(metrics, "nan"));
    free(metrics);

    char *text = status_format(export_json, &report);
    json_t *root = json_loads(text, 0, NULL);
    const char *name;
    assert_int_equal(
        json_unpack(root, "{sn s[{ss sn}]}", "seconds_to_block", "devices", "name", &name, "watts"),
        0);
    assert_string_equal(name, "a\"b\\c d?");
    json_decref(root);
    free(text);
}

static void write_view(FILE *out, const struct status_report *shown)
{
    view_write(out, shown, window);
}

static void fill_the_view(void)
{
    memset(now.devices[0].name, 'x', 100);
    now.devices[0].reading = (struct gpu_reading){.celsius = 61, .watts = 540};
    now.devices[1].state = DEVICE_TOO_HOT;
    now.block_work = 1000 * 86400;
    now.network_rate = 50000;
    now.blocks[BLOCK_ACCEPTED] = now.generate_done = 3;
    now.generate_total = 10;
    run(400, 1000);
}

static void the_view_shows_what_a_miner_asks(void **state)
{
    static const char *const parts[] = {
        "height 1234",       "3 of 10",    "1.00 kH/s",     "2.0% of the network", "too hot",
        "a block every 1 d", "3 accepted", "61 °C   540 W", "63.2% within a day",
    };
    fill_the_view();
    window = (struct view_window){.columns = 80, .rows = 24};
    char *text = status_format(write_view, &report);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_holds(text, parts[i]);
    assert_null(strchr(text, '\033'));
    free(text);
}

static void assert_view_fits(void)
{
    char *text = status_format(write_view, &report);
    int column = 0, rows = 0;
    for (const char *c = text; *c; c++) {
        rows += *c == '\n';
        column = *c == '\n' ? 0 : column + ((*c & 0xc0) != 0x80);
        assert_true(column < window.columns && rows < window.rows);
    }
    assert_int_equal(column, 0);
    free(text);
}

static void the_view_fits_any_window(void **state)
{
    fill_the_view();
    for (window.columns = 1; window.columns < 130; window.columns++)
        for (window.rows = 1; window.rows < 30; window.rows++)
            assert_view_fits();
}

#define board_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        board_test(odds_follow_from_rate_and_work),
        board_test(odds_are_unknown_without_work_or_a_rate),
        board_test(equihash_counts_solutions),
        board_test(a_pause_does_not_dilute_the_rate),
        board_test(the_rate_forgets_and_the_history_keeps_an_hour),
        board_test(a_gap_between_snapshots_keeps_the_history_in_step),
        board_test(exports_escape_names_and_leave_out_the_unknown),
        board_test(the_view_shows_what_a_miner_asks),
        board_test(the_view_fits_any_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
