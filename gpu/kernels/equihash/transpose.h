/* Turns the ends of a level's cells from tile order to bucket order, one square for each group. */
#ifndef ADIT_EQUIHASH_TRANSPOSE_H
#define ADIT_EQUIHASH_TRANSPOSE_H

#include "gpu/kernels/equihash/memory.h"

#define SQUARES_ACROSS (BUCKETS / TRANSPOSE_SIDE)
#define SQUARE_WIDTH (TRANSPOSE_SIDE / 2)

struct square {
    halves lines[TRANSPOSE_SIDE][SQUARE_WIDTH + 1]; /* the spare word spreads a column over banks */
};

/* The ends of an even cell and of the next, in a line of either table. */
DEVICE GLOBAL halves *two_ends(GLOBAL struct cells *line, u32 cell)
{
    return &line[cell / CELLS].twos[cell % CELLS / 2];
}

DEVICE void transpose_square(SHARED struct square *square, GLOBAL struct record *record, u32 level,
                             u32 number)
{
    u32 tile = number / SQUARES_ACROSS * TRANSPOSE_SIDE;
    u32 bucket = number % SQUARES_ACROSS * TRANSPOSE_SIDE;
    u32 column = thread_index() % SQUARE_WIDTH, first = thread_index() / SQUARE_WIDTH;
    UNROLL
    for (u32 i = 0; i < TRANSPOSE_SIDE; i += TRANSPOSE_THREADS / SQUARE_WIDTH)
        square->lines[first + i][column] =
            *two_ends(record->tile_ends[tile + first + i], bucket + 2 * column);
    group_barrier();
    UNROLL
    for (u32 i = 0; i < TRANSPOSE_SIDE; i += TRANSPOSE_THREADS / SQUARE_WIDTH) {
        u32 line = first + i;
        *two_ends(record->levels[level].ends[bucket + line], tile + 2 * column) =
            half_of(square->lines[2 * column][line / 2], line % 2) |
            half_of(square->lines[2 * column + 1][line / 2], line % 2) << 16;
    }
}

#endif
