#include "src/status/view.h"

#include "src/util/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

enum {
    LABEL_WIDTH = 10,
    GAP = 3,
    CHART_WIDTH = 30,
};

static const char plain[] = "0", bold[] = "1", faint[] = "2";
static const char good[] = "1;32", wary[] = "1;33", bad[] = "1;31";

/* Rows of phrases, each row led by a label. A phrase that does not fit starts a new line. */
struct canvas {
    FILE *out;
    struct view_window window;
    int column;
    int lines_left; /* counting the one being written */
};

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += starts_character(*text);
    return width;
}

static int room(const struct canvas *canvas)
{
    return canvas->window.columns - 1 - canvas->column;
}

/* Writes as much of the text as the line has room for. */
static void put(struct canvas *canvas, const char *style, const char *text)
{
    if (canvas->lines_left <= 0 || room(canvas) <= 0)
        return;
    bool is_cut = width_of(text) > room(canvas);
    int width = is_cut ? room(canvas) - 1 : width_of(text);
    int length = 0;
    for (int seen = 0; text[length] && (seen += starts_character(text[length])) <= width;)
        length++;
    if (canvas->window.has_colour)
        fprintf(canvas->out, "\033[%sm", style);
    fprintf(canvas->out, "%.*s%s", length, text, is_cut ? "…" : "");
    if (canvas->window.has_colour)
        fputs("\033[0m", canvas->out);
    canvas->column += width + is_cut;
}

static void end_line(struct canvas *canvas)
{
    if (canvas->lines_left-- > 0)
        fputc('\n', canvas->out);
    canvas->column = 0;
}

static void row(struct canvas *canvas, const char *style, const char *label)
{
    char padded[32];
    snprintf(padded, sizeof padded, "%-*s", LABEL_WIDTH, label);
    end_line(canvas);
    put(canvas, style, padded);
}

PRINTF_LIKE(3) static void phrase(struct canvas *canvas, const char *style, const char *format, ...)
{
    char text[640];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!*text)
        return;
    if (canvas->column > LABEL_WIDTH && GAP + width_of(text) > room(canvas))
        row(canvas, plain, "");
    else if (canvas->column > LABEL_WIDTH)
        put(canvas, plain, "   ");
    put(canvas, style, text);
}

static void draw_heading(struct canvas *canvas, const struct status_snapshot *now)
{
    const char *style = now->state == STATUS_MINING ? good : now->state == STATUS_IDLE ? bad : wary;
    row(canvas, style, status_state_name(now->state));
    if (*now->chain)
        phrase(canvas, bold, "%s %s", now->chain, now->network);
    if (now->algorithm)
        phrase(canvas, plain, "%s", now->algorithm->name);
    if (now->height)
        phrase(canvas, plain, "height %" PRIu32, now->height);
    phrase(canvas, faint, "up %s", format_duration(now->seconds).text);
    phrase(canvas, style, "%s", now->reason);
}

static void draw_progress(struct canvas *canvas, const struct status_snapshot *now)
{
    double done = (double)now->generate_done / (double)now->generate_total;
    char bar[CHART_WIDTH * sizeof "█"], *end = bar;
    for (int i = 0; i < CHART_WIDTH; i++)
        end = stpcpy(end, i + 1 <= done * CHART_WIDTH ? "█" : "░");
    row(canvas, faint, "progress");
    phrase(canvas, bold, "%" PRIu64 " of %" PRIu64, now->generate_done, now->generate_total);
    phrase(canvas, plain, "%s", bar);
}

static void draw_rate(struct canvas *canvas, const struct status_report *report)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    size_t first = report->history_count > CHART_WIDTH ? report->history_count - CHART_WIDTH : 0;
    char chart[CHART_WIDTH * sizeof "█"] = "", *end = chart;
    for (size_t i = first; i < report->history_count && report->peak_rate > 0; i++)
        end = stpcpy(end, bars[lround(report->history[i] / report->peak_rate * 6)]);
    row(canvas, faint, "rate");
    phrase(canvas, bold, "%s", format_si(report->rate, report->unit).text);
    if (isfinite(report->share))
        phrase(canvas, plain, "%s of the network", format_percent(report->share).text);
    if (GAP + width_of(chart) <= room(canvas))
        phrase(canvas, "36", "%s", chart);
}

static void draw_odds(struct canvas *canvas, const struct status_report *report)
{
    row(canvas, faint, "odds");
    if (isnan(report->seconds_to_block)) {
        phrase(canvas, faint, "-");
        return;
    }
    phrase(canvas, plain, "a block every %s", format_duration(report->seconds_to_block).text);
    phrase(canvas, plain, "%s within a day", format_percent(report->chance_in_a_day).text);
}

static void draw_blocks(struct canvas *canvas, const struct status_snapshot *now)
{
    row(canvas, faint, "blocks");
    for (enum block_state state = 0; state < BLOCK_STATES; state++) {
        const char *style = state == BLOCK_ACCEPTED || state == BLOCK_MATURED ? good
                            : state == BLOCK_REJECTED                         ? bad
                                                                              : wary;
        if (now->blocks[state])
            phrase(canvas, style, "%" PRIu64 " %s", now->blocks[state], block_state_name(state));
    }
    if (now->find_count)
        phrase(canvas, plain, "last at height %" PRIu32, now->finds[0].height);
    else if (canvas->column <= LABEL_WIDTH)
        phrase(canvas, plain, "none yet");
}

static void draw_device(struct canvas *canvas, const struct status_report *report, size_t index)
{
    const struct device_status *device = &report->now.devices[index];
    row(canvas, faint, device->id);
    if (device->state == DEVICE_MINING)
        phrase(canvas, plain, "%-10s", format_si(report->device_rates[index], report->unit).text);
    else
        phrase(canvas, device->state == DEVICE_RETIRED ? bad : wary, "%-10s",
               status_device_state_name(device->state));
    if (device->reading.celsius != 0)
        phrase(canvas, plain, "%.0f °C", device->reading.celsius);
    if (device->reading.watts != 0)
        phrase(canvas, plain, "%3.0f W", device->reading.watts);
    if (device->invalid)
        phrase(canvas, bad, "%" PRIu64 " invalid", device->invalid);
    if (device->restarts)
        phrase(canvas, wary, "restarted %" PRIu64 "×", device->restarts);
    put(canvas, plain, "   ");
    put(canvas, faint, device->name);
}

static void draw_node(struct canvas *canvas, const struct status_node *node)
{
    row(canvas, faint, "node");
    phrase(canvas, plain, "%s", node->url);
    phrase(canvas, node->is_up ? plain : bad, "%s", status_node_state_name(node));
    put(canvas, plain, "   ");
    put(canvas, faint, node->is_up ? node->name : node->trouble);
}

void view_write(FILE *out, const struct status_report *report, struct view_window window)
{
    const struct status_snapshot *now = &report->now;
    struct canvas canvas = {.out = out, .window = window, .lines_left = window.rows - 1};
    draw_heading(&canvas, now);
    if (now->generate_total)
        draw_progress(&canvas, now);
    draw_rate(&canvas, report);
    draw_odds(&canvas, report);
    draw_blocks(&canvas, now);
    for (size_t i = 0; i < now->device_count; i++)
        draw_device(&canvas, report, i);
    for (size_t i = 0; i < now->node_count; i++)
        draw_node(&canvas, &now->nodes[i]);
    end_line(&canvas);
}
