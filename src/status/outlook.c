#include "src/status/outlook.h"

#include "src/status/stats.h"
#include "src/util/event.h"
#include "src/util/format.h"

#include <math.h>

#define APPEND(words, format, ...) error_format(words, "%s" format, (words)->text, __VA_ARGS__)

static struct error describe_odds(const struct status_report *report)
{
    const struct block_chain *chain = &report->now.chain->chain;
    const char *unit = status_unit(report->now.algorithm);
    struct error words;
    error_format(&words, "difficulty %s", format_difficulty(report->difficulty).text);
    if (isfinite(report->network_rate))
        APPEND(&words, ", about %s in all", format_si(report->network_rate, unit).text);
    if (isfinite(report->seconds_to_block))
        APPEND(&words, "; at %s, a block every %s on average, and %s within a day",
               format_si(report->rate, unit).text, format_duration(report->seconds_to_block).text,
               format_percent(report->chance_in_a_day).text);
    if (isfinite(report->coins_a_day))
        APPEND(&words, "; %s a day", format_amount(report->coins_a_day, chain->ticker).text);
    if (isfinite(report->break_even_price))
        APPEND(&words, "; power costs %s a day, which breaks even at %s a coin",
               format_amount(report->cost_a_day, "").text,
               format_amount(report->break_even_price, "").text);
    if (chain->asics && chain->network == BLOCK_MAIN)
        APPEND(&words,
               "; ASICs mine %s, so a GPU has no real prospect of a block: connect an ASIC with "
               "--stratum-bind",
               chain->title);
    return words;
}

void outlook_check(const struct outlook *outlook, const struct options *options, bool has_odds,
                   outlook_reporter *report, void *context)
{
    if (options->on_event) {
        struct error error;
        bool ok = event_test(&error, options->on_event);
        report(context, "event", ok, ok ? "the --on-event command took a test event" : error.text);
    }
    const struct block_job *job = outlook->job;
    if (!job || !has_odds)
        return;
    static struct nodes_chain known;
    static struct status_report forecast;
    known.chain = outlook->chain;
    forecast.now.chain = &known;
    forecast.now.algorithm = job->pow.algorithm;
    forecast.now.reward = job->reward;
    forecast.now.block_work = block_target_work(&job->target);
    forecast.now.nodes.unit_work = outlook->unit_work;
    forecast.now.device_count = 1;
    forecast.now.devices[0].reading.watts = outlook->watts;
    forecast.rate = forecast.device_rates[0] = outlook->rate;
    stats_forecast(&forecast, options->power_price);
    report(context, "odds", true, describe_odds(&forecast).text);
}
