/* Variable difficulty: what to set a miner so that it sends a share about every five seconds. Times
 * are seconds on any one clock. */
#pragma once

#define VARDIFF_FIRST 0.25
#define VARDIFF_LEAST 0x1p-12 /* two Equihash solutions, or a million hashes */

struct vardiff {
    double difficulty;
    double least; /* it is not lowered beyond this */

    double sum, seconds; /* of the shares' difficulties and of time; both fade */
    double new_sum;      /* since the last revision */
    unsigned new_count;
    double revised, changed, last_share;
};

struct vardiff vardiff_start(double difficulty, double least, double now);

/* Notes a sound share, and the difficulty that it had to meet. */
void vardiff_count(struct vardiff *vardiff, double difficulty, double now);

/* May change `difficulty`, to a power of two or to `least`. Call it about once a second. */
void vardiff_revise(struct vardiff *vardiff, double now);
