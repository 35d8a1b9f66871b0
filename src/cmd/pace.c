#include "src/cmd/pace.h"

#include "src/util/format.h"

#include <math.h>

static const double RECHECK = 1;

/* A limit that was copied from the node's output, perhaps with fewer digits, includes that value.
 */
static const double ROUNDING = 1e-5;

struct pace pace_choose(const struct options *options, const struct block_chain *chain)
{
    double usual = chain->network == BLOCK_TEST ? chain->spacing : 0;
    return (struct pace){options->interval.is_set ? options->interval.seconds : usual,
                         options->when_mempool, options->max_difficulty, chain->network};
}

bool pace_is_set(const struct pace *pace)
{
    return pace->interval > 0 || pace->when_mempool || pace->max_difficulty > 0;
}

static bool is_early(const struct pace *pace, const struct pace_job *job)
{
    return pace->interval > 0 && job->tip_age < pace->interval;
}

static bool is_too_hard(const struct pace *pace, const struct pace_job *job)
{
    return pace->max_difficulty > 0 && job->difficulty > pace->max_difficulty * (1 + ROUNDING);
}

static bool is_needless(const struct pace *pace, const struct pace_job *job)
{
    return pace->when_mempool && !job->has_transactions;
}

bool pace_allows(const struct pace *pace, struct error *why, const struct pace_job *job)
{
    if (is_early(pace, job))
        return error_set(why, "waiting until the tip is %s old (--interval)",
                         format_duration(pace->interval).text);
    if (is_too_hard(pace, job))
        return error_set(why, "the difficulty is %g, above %g (--max-difficulty)", job->difficulty,
                         pace->max_difficulty);
    return !is_needless(pace, job) || error_set(why, "waiting for a transaction (--when-mempool)");
}

/* Only test networks lower the difficulty when a tip has stood for a while. */
double pace_recheck(const struct pace *pace, const struct pace_job *job)
{
    if (is_early(pace, job))
        return pace->interval - job->tip_age;
    if (is_too_hard(pace, job))
        return pace->network == BLOCK_MAIN ? INFINITY : RECHECK;
    return is_needless(pace, job) ? RECHECK : INFINITY;
}
