#include "src/status/terminal.h"

#include "src/status/export.h"
#include "src/status/health.h"
#include "src/status/view.h"
#include "src/util/format.h"
#include "src/util/log.h"
#include "src/util/output.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    FIRST_SUMMARY = 10, /* seconds */
    SUMMARY_EVERY = 60,
};

void terminal_show(const json_t *status, const char *keys)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    char *text =
        view_format(status, (struct view_window){.columns = size.ws_col ? size.ws_col : 80,
                                                 .rows = size.ws_row ? size.ws_row : 24,
                                                 .has_colour = log_has_colour(STDERR_FILENO),
                                                 .keys = keys});
    if (text)
        output_set_footer(text);
    free(text);
}

static void write_device(FILE *out, const struct status_report *report, size_t index)
{
    const struct device_status *device = &report->now.devices[index];
    fprintf(out, "; %s %s", device->id,
            device->state == DEVICE_MINING
                ? format_si(report->device_rates[index], report->unit).text
                : status_device_state_name(device->state));
    if (device->reading.celsius != 0)
        fprintf(out, " %.0f C", device->reading.celsius);
    if (device->reading.watts != 0)
        fprintf(out, " %.0f W", device->reading.watts);
}

static void write_shares(FILE *out, const struct stratum_shares *shares)
{
    fprintf(out, "%" PRIu64 " shares accepted, %" PRIu64 " stale, %" PRIu64 " invalid",
            shares->accepted, shares->stale, shares->invalid);
}

static void write_solo(FILE *out, const struct status_report *report)
{
    const struct status_snapshot *now = &report->now;
    if (isfinite(report->seconds_to_block))
        fprintf(out, ", a block every %s (%s within a day)",
                format_duration(report->seconds_to_block).text,
                format_percent(report->chance_in_a_day).text);
    if (now->generate_total)
        fprintf(out, "; generated %" PRIu64 " of %" PRIu64, now->generate_done,
                now->generate_total);
    else if (isfinite(report->best_share))
        fprintf(out, "; effort %s, best share %s of %s", format_ratio(report->effort.blocks).text,
                format_difficulty(report->best_share).text,
                format_difficulty(report->difficulty).text);
    for (enum block_state state = 0; state < BLOCK_STATES; state++)
        if (now->blocks.counts[state])
            fprintf(out, "; %" PRIu64 " %s", now->blocks.counts[state], block_state_name(state));
}

static void write_summary(FILE *out, const struct status_report *report)
{
    const struct status_snapshot *now = &report->now;
    bool is_mining = report->health.state == STATUS_MINING;
    fputs(is_mining ? "mining" : health_describe(&report->health).text, out);
    if (is_mining && now->height)
        fprintf(out, " height %" PRIu32, now->height);
    if (is_mining)
        fprintf(out, " at %s", format_si(report->rate, report->unit).text);
    if (now->client.pool_count == 0)
        write_solo(out, report);
    for (size_t i = 0; i < now->client.pool_count; i++) {
        if (now->client.pools[i].is_in_use) {
            fputs("; ", out);
            write_shares(out, &now->client.pools[i].shares);
        }
    }
    if (now->server.address[0]) {
        fprintf(out, "; %zu connected, ", now->server.connections);
        write_shares(out, &now->server.shares);
    }
    for (size_t i = 0; i < now->device_count; i++)
        write_device(out, report, i);
    if (is_mining && report->health.reason.text[0])
        fprintf(out, "; not healthy: %s", report->health.reason.text);
}

void terminal_update(const struct status_report *report, const char *keys)
{
    static double next_summary = FIRST_SUMMARY;
    if (log_is_live()) {
        json_t *status = export_json(report);
        terminal_show(status, keys);
        json_decref(status);
    } else {
        terminal_close(); /* the process may have been sent to the background */
        char line[LOG_MESSAGE_MAX];
        FILE *out = report->now.seconds < next_summary ? NULL : fmemopen(line, sizeof line, "w");
        if (!out)
            return;
        write_summary(out, report);
        fclose(out);
        log_info("%.*s", (int)sizeof line - 1, line);
    }
    next_summary = report->now.seconds + SUMMARY_EVERY;
}

void terminal_close(void)
{
    output_set_footer("");
}
