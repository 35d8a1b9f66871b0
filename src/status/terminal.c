#include "src/status/terminal.h"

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

static double next_summary = FIRST_SUMMARY;

static void write_view(FILE *out, const struct status_report *report)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    view_write(out, report,
               (struct view_window){.columns = size.ws_col ? size.ws_col : 80,
                                    .rows = size.ws_row ? size.ws_row : 24,
                                    .has_colour = log_has_colour(STDERR_FILENO)});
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

static void write_summary(FILE *out, const struct status_report *report)
{
    const struct status_snapshot *now = &report->now;
    status_write_state(out, now);
    if (now->state == STATUS_MINING)
        fprintf(out, " height %" PRIu32 " at %s", now->height,
                format_si(report->rate, report->unit).text);
    if (isfinite(report->seconds_to_block))
        fprintf(out, ", a block every %s (%s within a day)",
                format_duration(report->seconds_to_block).text,
                format_percent(report->chance_in_a_day).text);
    if (now->generate_total)
        fprintf(out, "; generated %" PRIu64 " of %" PRIu64, now->generate_done,
                now->generate_total);
    for (enum block_state state = 0; state < BLOCK_STATES; state++)
        if (now->blocks[state])
            fprintf(out, "; %" PRIu64 " %s", now->blocks[state], block_state_name(state));
    for (size_t i = 0; i < now->device_count; i++)
        write_device(out, report, i);
}

void terminal_update(struct status_board *board)
{
    struct status_report report;
    status_read(board, &report);
    bool is_live = log_is_live();
    if (!is_live) {
        terminal_close(); /* the process may have been sent to the background */
        if (report.now.seconds < next_summary)
            return;
    }
    next_summary = report.now.seconds + SUMMARY_EVERY;

    char *text = status_format(is_live ? write_view : write_summary, &report);
    if (text && is_live)
        output_set_footer(text);
    else if (text)
        log_info("%s", text);
    free(text);
}

void terminal_close(void)
{
    output_set_footer("");
}
