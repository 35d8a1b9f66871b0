#include "src/stratum/vardiff.h"

#include <math.h>
#include <stdbool.h>

enum {
    AIM = 5,     /* seconds between shares */
    MEMORY = 90, /* seconds in which the past fades to 1/e */
    /* Signs that the past says nothing any more: this many shares in a second, or a silence of this
     * many seconds. */
    BURST = 8,
    SILENCE = 8 * AIM,
};

/* The part of a share that a miner is taken to have done since its last. */
static const double UNDER_WAY = 0.25;

struct vardiff vardiff_start(double difficulty, double least, double now)
{
    return (struct vardiff){.difficulty = difficulty,
                            .least = least,
                            .revised = now,
                            .changed = now,
                            .last_share = now};
}

void vardiff_count(struct vardiff *vardiff, double difficulty, double now)
{
    vardiff->new_sum += difficulty;
    vardiff->new_count++;
    vardiff->last_share = now;
}

void vardiff_revise(struct vardiff *vardiff, double now)
{
    double step = now - vardiff->revised;
    if (step < 0.5)
        return;
    bool is_burst = vardiff->new_count >= BURST * step;
    double kept = is_burst ? 0 : exp(-step / MEMORY);
    vardiff->sum = vardiff->sum * kept + vardiff->new_sum;
    vardiff->seconds = vardiff->seconds * kept + step;
    vardiff->new_sum = 0;
    vardiff->new_count = 0;
    vardiff->revised = now;
    if (now - vardiff->last_share > SILENCE) {
        vardiff->sum = 0;
        vardiff->seconds = AIM;
    }
    if (!is_burst && now - vardiff->changed < AIM)
        return;

    double ideal = (vardiff->sum + UNDER_WAY * vardiff->difficulty) / vardiff->seconds * AIM;
    if (fabs(log2(ideal / vardiff->difficulty)) <= 1)
        return;
    vardiff->difficulty = fmax(exp2(round(log2(ideal))), fmin(vardiff->least, vardiff->difficulty));
    vardiff->changed = now;
}
