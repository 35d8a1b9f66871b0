#include "src/status/stats.h"

#include "rpc/stratum/dialect.h"

#include <math.h>
#include <string.h>

static bool counts_solutions(const struct block_algorithm *algorithm)
{
    return algorithm && algorithm->family == BLOCK_EQUIHASH;
}

static struct stats_step count_results(struct stats *stats, const struct status_snapshot *now)
{
    struct stats_step step = {0};
    double work = now->server.shares.work - stats->remote_work;
    if (now->algorithm)
        step.effort.best_work = now->server.shares.best * stratum_unit(now->algorithm);
    for (size_t i = 0; i < now->device_count; i++) {
        const struct device_status *device = &now->devices[i];
        struct stats_device *last = &stats->devices[i];
        uint64_t results = counts_solutions(now->algorithm) ? device->solutions - last->solutions
                                                            : device->attempts - last->attempts;
        work += (double)results;
        step.has_progress |= device->attempts != last->attempts;
        step.effort.best_work = fmax(step.effort.best_work, device->best_work);
        last->results += results;
        last->step_rate =
            now->seconds > stats->seconds ? (double)results / (now->seconds - stats->seconds) : 0;
        if (last->state != DEVICE_MINING || stats->algorithm != now->algorithm) {
            last->start_seconds = now->seconds;
            last->start_results = last->results;
        }
        last->state = device->state;
        last->attempts = device->attempts;
        last->solutions = device->solutions;
    }
    stats->algorithm = now->algorithm;
    stats->seconds = now->seconds;
    stats->remote_work = now->server.shares.work;
    step.effort.blocks = now->block_work > 0 ? work / now->block_work : 0;
    return step;
}

/* Adds a free place at the end of an array, dropping its oldest item if it is full. */
static void *append(void *items, size_t *count, size_t capacity, size_t item_size)
{
    if (*count == capacity)
        memmove(items, (char *)items + item_size, --*count * item_size);
    return (char *)items + (*count)++ * item_size;
}

static void record_history(struct stats *stats, struct status_report *report)
{
    stats->sample_count += stats->sample_count == 0; /* the zeros at the start of the run */
    const struct stats_sample *last = &stats->samples[stats->sample_count - 1];
    struct stats_sample sample = {.seconds = report->now.seconds};
    double steps =
        floor(sample.seconds / STATUS_HISTORY_STEP) - floor(last->seconds / STATUS_HISTORY_STEP);
    if (steps < 1)
        return;

    double results = 0;
    for (size_t i = 0; i < report->now.device_count; i++) {
        sample.results[i] = stats->devices[i].results;
        results += (double)(sample.results[i] - last->results[i]);
    }
    double rate = results / (sample.seconds - last->seconds) + report->now.server.rate;
    for (int i = 0; i < fmin(steps, STATUS_HISTORY_MAX); i++)
        *(double *)append(report->history, &report->history_count, STATUS_HISTORY_MAX,
                          sizeof rate) = rate;
    *(struct stats_sample *)append(stats->samples, &stats->sample_count, STATUS_SAMPLES,
                                   sizeof sample) = sample;
    report->peak_rate = 0;
    for (size_t i = 0; i < report->history_count; i++)
        report->peak_rate = fmax(report->peak_rate, report->history[i]);
}

static double device_rate(const struct stats *stats, size_t index, double seconds)
{
    const struct stats_device *device = &stats->devices[index];
    const struct stats_sample *oldest = &stats->samples[0];
    bool is_new = device->start_seconds >= oldest->seconds;
    double since = is_new ? device->start_seconds : oldest->seconds;
    uint64_t before = is_new ? device->start_results : oldest->results[index];
    if (device->state != DEVICE_MINING && device->state != DEVICE_IDLE)
        return 0;
    if (device->state == DEVICE_IDLE || seconds <= since)
        return device->step_rate;
    return (double)(device->results - before) / (seconds - since);
}

struct stats_step stats_update(struct stats *stats, struct status_report *report)
{
    const struct status_snapshot *now = &report->now;
    struct stats_step step = count_results(stats, now);
    record_history(stats, report);
    report->unit = status_unit(now->algorithm);
    report->rate = now->server.rate;
    for (size_t i = 0; i < now->device_count; i++) {
        report->device_rates[i] = device_rate(stats, i, now->seconds);
        report->rate += report->device_rates[i];
    }
    return step;
}

static void forecast_money(struct status_report *report, double power_price)
{
    const struct status_snapshot *now = &report->now;
    double watts = 0, measured_rate = 0;
    for (size_t i = 0; i < now->device_count; i++) {
        watts += now->devices[i].reading.watts;
        measured_rate += now->devices[i].reading.watts > 0 ? report->device_rates[i] : 0;
    }
    report->reward =
        now->chain ? status_known((double)now->reward) / pow(10, now->chain->chain.decimals) : NAN;
    report->coins_a_day = report->reward * STATUS_DAY / report->seconds_to_block;
    report->watts = status_known(watts);
    report->cost_a_day = report->watts / 1000 * 24 * status_known(power_price);
    report->break_even_price =
        report->cost_a_day / (report->coins_a_day * status_known(measured_rate) / report->rate);
}

void stats_forecast(struct status_report *report, double power_price)
{
    const struct status_snapshot *now = &report->now;
    double work = status_known(now->block_work);
    double unit = now->algorithm ? stratum_unit(now->algorithm) : NAN;
    unit = now->nodes.unit_work > 0 ? now->nodes.unit_work : unit;
    report->difficulty = work / unit;
    report->best_share = status_known(report->effort.best_work) / unit;
    report->network_rate = now->chain ? work / status_known(now->chain->chain.spacing) : NAN;
    report->share = report->rate / report->network_rate;
    if (report->share > 1) /* difficulty trails a rig that has just joined a small network */
        report->share = 1;
    report->seconds_to_block = work / status_known(report->rate);
    report->chance_in_a_day = -expm1(-STATUS_DAY / report->seconds_to_block);
    forecast_money(report, power_price);
}

struct status_confirmations status_confirmations(const struct status_snapshot *now,
                                                 const struct submitter_block *block)
{
    if (block->state != BLOCK_ACCEPTED || !now->chain)
        return (struct status_confirmations){0};
    uint32_t need = now->chain->chain.maturity + 1;
    uint32_t have = now->height > block->height ? now->height - block->height : 1;
    return (struct status_confirmations){have < need ? have : need, need};
}

double status_known(double value)
{
    return value != 0 ? value : NAN;
}

const char *status_unit(const struct block_algorithm *algorithm)
{
    return counts_solutions(algorithm) ? "Sol/s" : "H/s";
}

const char *status_device_state_name(enum device_state state)
{
    static const char *const names[] = {
        [DEVICE_STARTING] = "starting",
        [DEVICE_MINING] = "mining",
        [DEVICE_IDLE] = "idle",
        [DEVICE_TOO_HOT] = "too hot",
        [DEVICE_RESTARTING] = "restarting",
        [DEVICE_RETIRED] = "retired",
    };
    return names[state];
}
