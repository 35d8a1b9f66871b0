#include "src/status/view.h"

#include "src/util/log.h"

#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

enum {
    LABEL_WIDTH = 10,
    GAP = 3,
    CHART_WIDTH = 30,
    NAME_WIDTH = 16,
    TEXT_MAX = 1024,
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

/* The bytes of the text that fit in `limit` columns. `*width` becomes the columns that they take.
 */
static int measure(int *width, const char *text, int limit)
{
    const char *end = text;
    *width = 0;
    while (*end) {
        wchar_t character;
        size_t length = mbrtowc(&character, end, strlen(end), &(mbstate_t){0});
        bool is_known = length <= MB_LEN_MAX && wcwidth(character) >= 0;
        int columns = is_known ? wcwidth(character) : 1;
        if (*width + columns > limit)
            break;
        *width += columns;
        end += length <= MB_LEN_MAX ? length : 1;
    }
    return (int)(end - text);
}

static int width_of(const char *text)
{
    int width;
    measure(&width, text, INT_MAX);
    return width;
}

static int room(const struct canvas *canvas)
{
    return canvas->window.columns - 1 - canvas->column;
}

/* Writes as much of the text as `columns` and the line have room for. */
static void put_within(struct canvas *canvas, const char *style, const char *given, int columns)
{
    char text[TEXT_MAX];
    log_clean(text, sizeof text, given);
    columns = columns < room(canvas) ? columns : room(canvas);
    if (canvas->lines_left <= 0 || columns <= 0)
        return;
    bool is_cut = width_of(text) > columns;
    int width, length = measure(&width, text, columns - is_cut);
    if (canvas->window.has_colour)
        fprintf(canvas->out, "\033[%sm", style);
    fprintf(canvas->out, "%.*s%s", length, text, is_cut ? "…" : "");
    if (canvas->window.has_colour)
        fputs("\033[0m", canvas->out);
    canvas->column += width + is_cut;
}

static void put(struct canvas *canvas, const char *style, const char *text)
{
    put_within(canvas, style, text, INT_MAX);
}

/* Writes the text in a column of this width. */
static void put_padded(struct canvas *canvas, const char *style, const char *text, int width)
{
    int end = canvas->column + width;
    put_within(canvas, style, text, width);
    while (canvas->column < end && room(canvas) > 0 && canvas->lines_left > 0) {
        fputc(' ', canvas->out);
        canvas->column++;
    }
}

static void end_line(struct canvas *canvas)
{
    if (canvas->lines_left-- > 0)
        fputc('\n', canvas->out);
    canvas->column = 0;
}

static void row(struct canvas *canvas, const char *style, const char *label)
{
    end_line(canvas);
    put_padded(canvas, style, label, LABEL_WIDTH);
}

PRINTF_LIKE(3) static void phrase(struct canvas *canvas, const char *style, const char *format, ...)
{
    char text[TEXT_MAX];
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

/* Ends a line with text that may be cut. */
static void remark(struct canvas *canvas, const char *text)
{
    if (!*text || room(canvas) <= GAP + 1)
        return;
    put(canvas, plain, "   ");
    put(canvas, faint, text);
}

/* A member that is missing or of another type reads as "", as 0, or as not known. */
static const char *string(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static bool is_known(const json_t *object, const char *key)
{
    return json_is_number(json_object_get(object, key));
}

static const char *words(const json_t *object, const char *key)
{
    return string(json_object_get(object, "text"), key);
}

static bool is_in_state(const json_t *object, const char *state)
{
    return strcmp(string(object, "state"), state) == 0;
}

static void draw_heading(struct canvas *canvas, const json_t *status)
{
    bool is_working = is_in_state(status, "mining") || is_in_state(status, "ready");
    bool is_sound = is_working && !json_is_false(json_object_get(status, "healthy"));
    const char *style = is_sound ? good : is_in_state(status, "idle") ? bad : wary;
    row(canvas, style, string(status, "state"));
    if (*string(status, "chain"))
        phrase(canvas, bold, "%s %s", string(status, "chain"), string(status, "network"));
    phrase(canvas, plain, "%s", string(status, "algorithm"));
    if (is_known(status, "height"))
        phrase(canvas, plain, "height %.0f", number(status, "height"));
    if (is_known(status, "uptime_seconds"))
        phrase(canvas, faint, "up %s", words(status, "uptime"));
    phrase(canvas, style, "%s", string(status, "reason"));
}

static void draw_progress(struct canvas *canvas, const json_t *generate)
{
    double done = number(generate, "done"), total = number(generate, "total");
    char bar[CHART_WIDTH * sizeof "█"], *end = bar;
    for (int i = 0; i < CHART_WIDTH; i++)
        end = stpcpy(end, (i + 1) * total <= done * CHART_WIDTH ? "█" : "░");
    row(canvas, faint, "progress");
    phrase(canvas, bold, "%.0f of %.0f", done, total);
    phrase(canvas, plain, "%s", bar);
}

static void draw_rate(struct canvas *canvas, const json_t *status)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    const json_t *rates = json_object_get(json_object_get(status, "history"), "rates");
    size_t count = json_array_size(rates);
    double peak = 0;
    for (size_t i = 0; i < count; i++)
        peak = fmax(peak, json_number_value(json_array_get(rates, i)));
    char chart[CHART_WIDTH * sizeof "█"] = "", *end = chart;
    for (size_t i = count > CHART_WIDTH ? count - CHART_WIDTH : 0; i < count && peak > 0; i++)
        end = stpcpy(end,
                     bars[lround(fmax(json_number_value(json_array_get(rates, i)), 0) / peak * 6)]);
    row(canvas, faint, "rate");
    phrase(canvas, bold, "%s", words(status, "rate"));
    if (is_known(status, "share"))
        phrase(canvas, plain, "%s of the network", words(status, "share"));
    if (GAP + width_of(chart) <= room(canvas))
        phrase(canvas, "36", "%s", chart);
}

static void draw_odds(struct canvas *canvas, const json_t *status)
{
    row(canvas, faint, "odds");
    if (!is_known(status, "seconds_to_block")) {
        phrase(canvas, faint, "-");
        return;
    }
    phrase(canvas, plain, "a block every %s", words(status, "time_to_block"));
    phrase(canvas, plain, "%s within a day", words(status, "chance_in_a_day"));
}

static void draw_effort(struct canvas *canvas, const json_t *status)
{
    row(canvas, faint, "effort");
    phrase(canvas, plain, "%s of a block", words(status, "effort"));
    if (is_known(status, "best_share"))
        phrase(canvas, plain, "best share %s", words(status, "best_share"));
    phrase(canvas, plain, "difficulty %s", words(status, "difficulty"));
}

static void draw_money(struct canvas *canvas, const json_t *status)
{
    if (is_known(status, "reward")) {
        row(canvas, faint, "reward");
        phrase(canvas, plain, "%s", words(status, "reward"));
    }
    if (is_known(status, "coins_a_day"))
        phrase(canvas, plain, "%s a day on average", words(status, "coins_a_day"));
    if (is_known(status, "cost_a_day")) {
        row(canvas, faint, "power");
        phrase(canvas, plain, "%.0f W", number(status, "watts"));
        phrase(canvas, plain, "costs %s a day", words(status, "cost_a_day"));
    }
    if (is_known(status, "break_even_price"))
        phrase(canvas, plain, "breaks even at %s a coin", words(status, "break_even_price"));
}

static void draw_blocks(struct canvas *canvas, const json_t *status)
{
    static const struct {
        const char *state, *style;
    } states[] = {
        {"pending", wary},  {"accepted", good}, {"matured", good},
        {"orphaned", wary}, {"rejected", bad},
    };
    row(canvas, faint, "blocks");
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        double count = number(json_object_get(status, "blocks"), states[i].state);
        if (count > 0)
            phrase(canvas, states[i].style, "%.0f %s", count, states[i].state);
    }
    const json_t *last = json_array_get(json_object_get(status, "finds"), 0);
    if (last)
        phrase(canvas, plain, "last at height %.0f", number(last, "height"));
    else if (canvas->column <= LABEL_WIDTH)
        phrase(canvas, plain, "none yet");
    if (is_known(last, "confirmations"))
        phrase(canvas, plain, "%.0f of %.0f confirmations", number(last, "confirmations"),
               number(last, "confirmations_needed"));
}

static void draw_device(struct canvas *canvas, const json_t *device)
{
    row(canvas, faint, string(device, "id"));
    if (is_in_state(device, "mining"))
        phrase(canvas, plain, "%-10s", words(device, "rate"));
    else
        phrase(canvas, is_in_state(device, "retired") ? bad : wary, "%-10s",
               string(device, "state"));
    if (is_known(device, "celsius"))
        phrase(canvas, plain, "%.0f °C", number(device, "celsius"));
    if (is_known(device, "watts"))
        phrase(canvas, plain, "%3.0f W", number(device, "watts"));
    if (number(device, "invalid") > 0)
        phrase(canvas, bad, "%.0f invalid", number(device, "invalid"));
    if (number(device, "restarts") > 0)
        phrase(canvas, wary, "restarted %.0f×", number(device, "restarts"));
    remark(canvas, string(device, "name"));
}

static void draw_shares(struct canvas *canvas, const json_t *owner)
{
    phrase(canvas, plain, "%.0f accepted", number(owner, "accepted"));
    if (number(owner, "stale") > 0)
        phrase(canvas, wary, "%.0f stale", number(owner, "stale"));
    if (number(owner, "invalid") > 0)
        phrase(canvas, bad, "%.0f invalid", number(owner, "invalid"));
}

/* A node or a pool. */
static void draw_source(struct canvas *canvas, const char *label, const json_t *source)
{
    row(canvas, faint, label);
    phrase(canvas, plain, "%s", string(source, "url"));
    phrase(canvas, is_in_state(source, "down") ? bad : plain, "%s", string(source, "state"));
    if (is_known(source, "accepted"))
        draw_shares(canvas, source);
    if (is_known(source, "difficulty"))
        phrase(canvas, plain, "difficulty %s", words(source, "difficulty"));
    remark(canvas, string(source, *string(source, "trouble") ? "trouble" : "name"));
}

/* Names often differ only at their ends, as "ADDRESS.rig1" does, so a long one loses its start. */
static void put_name(struct canvas *canvas, const char *name)
{
    char text[TEXT_MAX];
    const char *tail = name + strlen(name) - strnlen(name, sizeof text - sizeof "…");
    bool is_cut = width_of(name) > NAME_WIDTH;
    while (is_cut && (width_of(tail) >= NAME_WIDTH || (*tail & 0xc0) == 0x80))
        tail++;
    snprintf(text, sizeof text, "%s%s", is_cut ? "…" : "", tail);
    put_padded(canvas, plain, text, NAME_WIDTH);
}

static void draw_worker(struct canvas *canvas, const json_t *worker)
{
    bool is_here = number(worker, "connections") > 0;
    row(canvas, faint, "worker");
    put_name(canvas, string(worker, "name"));
    phrase(canvas, is_here ? plain : bad, "%-10s", is_here ? words(worker, "rate") : "gone");
    draw_shares(canvas, worker);
    if (number(worker, "best_share") > 0)
        phrase(canvas, plain, "best %s", words(worker, "best_share"));
    phrase(canvas, faint, "%s ago", words(worker, "last_seen"));
}

/* On a live terminal the workers get half of the lines that are left, and the log the rest. */
static void draw_server(struct canvas *canvas, const json_t *server, const json_t *workers)
{
    double connections = number(server, "connections");
    row(canvas, faint, "stratum");
    phrase(canvas, plain, "%s", string(server, "address"));
    phrase(canvas, plain, "%.0f connection%s", connections, connections == 1 ? "" : "s");
    phrase(canvas, plain, "%s", words(server, "rate"));
    draw_shares(canvas, server);
    size_t shown = 0, count = json_array_size(workers);
    for (int kept = canvas->lines_left / 2 + 1; shown < count && canvas->lines_left > kept; shown++)
        draw_worker(canvas, json_array_get(workers, shown));
    if (shown < count) {
        row(canvas, faint, "");
        phrase(canvas, faint, "and %zu more workers", count - shown);
    }
}

static void draw_body(struct canvas *canvas, const json_t *status)
{
    const json_t *generate = json_object_get(status, "generate");
    const json_t *pools = json_object_get(status, "pools");
    const json_t *server = json_object_get(status, "stratum");
    bool is_solo = json_array_size(pools) == 0;
    if (json_is_object(generate))
        draw_progress(canvas, generate);
    draw_rate(canvas, status);
    if (is_solo)
        draw_odds(canvas, status);
    if (is_solo && !json_is_object(generate) && is_known(status, "difficulty"))
        draw_effort(canvas, status);
    if (!json_is_object(generate))
        draw_money(canvas, status);
    if (is_solo)
        draw_blocks(canvas, status);

    size_t i;
    const json_t *item;
    json_array_foreach(json_object_get(status, "devices"), i, item)
        draw_device(canvas, item);
    json_array_foreach(json_object_get(status, "nodes"), i, item)
        draw_source(canvas, "node", item);
    json_array_foreach(pools, i, item)
        draw_source(canvas, "pool", item);
    if (json_is_object(server))
        draw_server(canvas, server, json_object_get(status, "workers"));
}

char *view_format(const json_t *status, struct view_window window)
{
    char *text = NULL;
    size_t size;
    struct canvas canvas = {
        .out = open_memstream(&text, &size), .window = window, .lines_left = window.rows - 1};
    if (!canvas.out)
        return NULL;
    static locale_t utf8; /* for the widths of characters */
    utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    draw_heading(&canvas, status);
    if (is_known(status, "rate"))
        draw_body(&canvas, status);
    if (window.keys) {
        row(&canvas, faint, "keys");
        phrase(&canvas, faint, "%s", window.keys);
    }
    end_line(&canvas);
    uselocale(before);
    fclose(canvas.out);
    return text;
}
