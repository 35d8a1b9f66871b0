/* A round of Groestl's permutations, for one hash in one thread.
 *
 * The 16 columns are four quads. A wide quad looks up each byte's whole share of its column, which
 * takes 8 bytes from shared memory and little arithmetic. A narrow quad looks up 4 bytes and
 * computes MixBytes on four columns at once. Their mixture keeps both units busy. */
#pragma once

#include "gpu/kernels/groestl.h"

#ifndef WIDE_TABLES
#define WIDE_TABLES GROESTL_WIDE_TABLES(SHARED_KIB)
#endif
#ifndef WIDE_QUADS
#define WIDE_QUADS (WIDE_TABLES ? 1 : 0)
#endif

enum permutation {
    P,
    Q
};

/* A wide quad has two words for each column, and a narrow quad has one for each row. */
struct state {
    u32 words[32];
};

/* A table has a line for each byte value, which repeats its entry across all banks. Each thread
 * reads a copy of its own, so no two collide. */
enum {
    LINE_BYTES = 128
};

struct tables {
    SHARED const u8 *memory;    /* the narrow table, then the wide ones */
    u32 narrow_copy, wide_copy; /* this thread's place in a line */
    u32 two, k256;
};

DEVICE bool is_wide(u32 column)
{
    return column / 4 + 1 <= WIDE_QUADS;
}

DEVICE u32 word_of(u32 row, u32 column)
{
    return is_wide(column) ? 2 * column + row / 4 : 8 * (column / 4) + row;
}

DEVICE u32 byte_of(u32 row, u32 column)
{
    return is_wide(column) ? row % 4 : column % 4;
}

DEVICE u32 get_byte(const struct state *state, u32 row, u32 column)
{
    return state->words[word_of(row, column)] >> 8 * byte_of(row, column) & 0xff;
}

DEVICE void xor_byte(struct state *state, u32 row, u32 column, u32 value)
{
    state->words[word_of(row, column)] ^= value << 8 * byte_of(row, column);
}

/* 2 * a + b in GF(256), on four bytes. */
DEVICE u32 double_and_add(u32 a, u32 b, u32 two)
{
    return xor_masked(spread_top_bits(a), 0x1b1b1b1b, xor_masked(a * two, 0xfefefefe, b));
}

/* MixBytes of a column that has `value` in one row and zeros in the others. The matrix is
 * circulant; its first row is 2 2 3 4 5 3 5 7. */
DEVICE u32x2 wide_entry(u32 value, u32 row)
{
    u32 twice = double_and_add(value, 0, 2), four_times = double_and_add(twice, 0, 2);
    u64 column = 0;
    UNROLL
    for (u32 i = 0; i < 8; i++) {
        u32 factor = 0x75354322 >> 4 * ((row - i) % 8);
        u32 product =
            (factor & 1 ? value : 0) ^ (factor & 2 ? twice : 0) ^ (factor & 4 ? four_times : 0);
        column |= (u64)product << 8 * i;
    }
    return make_u32x2((u32)column, (u32)(column >> 32));
}

/* The whole group calls this. */
DEVICE struct tables make_tables(SHARED u8 *memory, GLOBAL const u8 *sbox, u32 threads)
{
    SHARED u32x2 *pairs = (SHARED u32x2 *)memory;
    const u32 table_pairs = GROESTL_TABLE_BYTES / 8;
    for (u32 i = thread_index(); i < table_pairs; i += threads) {
        u32 value = sbox[i / (LINE_BYTES / 8)];
        u32 narrow = value | double_and_add(value, 0, 2) << 16;
        pairs[i] = make_u32x2(narrow, narrow);
        UNROLL
        for (int row = 0; row < WIDE_TABLES; row++)
            pairs[(1 + row) * table_pairs + i] = wide_entry(value, row);
    }
    group_barrier();
    struct tables tables = {memory, thread_index() * 4 % LINE_BYTES,
                            thread_index() * 8 % LINE_BYTES, 2, 256};
    return tables;
}

/* ShiftBytes: the offset in a table for the byte that moves to this row and column. */
DEVICE u32 shifted_offset(const struct state *state, enum permutation permutation, u32 row,
                          u32 column, u32 copy)
{
    u32 shifts = permutation == P ? 0xb6543210 : 0x6420b531;
    u32 from = (column + (shifts >> 4 * row)) % 16;
    return scale_byte(state->words[word_of(row, from)], byte_of(row, from), LINE_BYTES, copy);
}

DEVICE void narrow_quad(const struct tables *tables, struct state *out, const struct state *in,
                        enum permutation permutation, u32 quad)
{
    u32 once[8], twice[8];
    UNROLL
    for (u32 row = 0; row < 8; row++) {
        u32 entries[4];
        UNROLL
        for (u32 i = 0; i < 4; i++) {
            u32 offset = shifted_offset(in, permutation, row, 4 * quad + i, tables->narrow_copy);
            entries[i] = *(SHARED const u32 *)(tables->memory + offset);
        }
        u32 left = entries[0] + entries[1] * tables->k256,
            right = entries[2] + entries[3] * tables->k256;
        once[row] = pick_bytes(left, right, 0x5410);
        twice[row] = pick_bytes(left, right, 0x7632);
    }

    u32 sums[8];
    UNROLL
    for (u32 i = 0; i < 8; i++)
        sums[i] = xor3(xor3(once[(i + 2) % 8], once[(i + 4) % 8], once[(i + 5) % 8]),
                       once[(i + 6) % 8], once[(i + 7) % 8]);
    UNROLL
    for (u32 i = 0; i < 8; i++) {
        u32 doubled = xor3(xor3(twice[(i + 3) % 8], twice[(i + 4) % 8], twice[(i + 6) % 8]),
                           twice[(i + 7) % 8], sums[(i + 3) % 8]);
        out->words[8 * quad + i] = double_and_add(doubled, sums[i], tables->two);
    }
}

#if WIDE_TABLES
/* Row r + 4 has the entry of row r with its halves swapped. Rows that have no table use an earlier
 * row's, and their sum is rotated into place. */
DEVICE void wide_column(const struct tables *tables, struct state *out, const struct state *in,
                        enum permutation permutation, u32 column)
{
    u32 low = 0, high = 0;
    UNROLL
    for (int row = 3; row >= 0; row--) {
        SHARED const u8 *table = tables->memory + (1 + row % WIDE_TABLES) * GROESTL_TABLE_BYTES;
        u32x2 upper = *(SHARED const u32x2 *)(table + shifted_offset(in, permutation, row, column,
                                                                     tables->wide_copy));
        u32x2 lower = *(SHARED const u32x2 *)(table + shifted_offset(in, permutation, row + 4,
                                                                     column, tables->wide_copy));
        low = xor3(low, upper.x, lower.y);
        high = xor3(high, upper.y, lower.x);
        if (row > 0 && row % WIDE_TABLES == 0) {
            u32 rotated = funnel_right(high, low, 32 - 8 * WIDE_TABLES);
            high = funnel_right(low, high, 32 - 8 * WIDE_TABLES);
            low = rotated;
        }
    }
    out->words[2 * column] = low;
    out->words[2 * column + 1] = high;
}
#endif

/* SubBytes, ShiftBytes and MixBytes, for the quads from `first_quad` on. */
DEVICE void mix_quads(const struct tables *tables, struct state *state,
                      enum permutation permutation, u32 first_quad)
{
    const struct state in = *state;
    UNROLL
    for (u32 quad = first_quad; quad < 4; quad++) {
        if (!is_wide(4 * quad))
            narrow_quad(tables, state, &in, permutation, quad);
#if WIDE_TABLES
        else {
            UNROLL
            for (u32 i = 0; i < 4; i++)
                wide_column(tables, state, &in, permutation, 4 * quad + i);
        }
#endif
    }
}

DEVICE void add_round_constant(struct state *state, enum permutation permutation, u32 round)
{
    u32 row = permutation == P ? 0 : 7;
    struct state columns = {{0}}, ones = {{0}};
    UNROLL
    for (u32 column = 0; column < 16; column++) {
        xor_byte(&columns, row, column, column << 4);
        xor_byte(&ones, row, column, 1);
    }
    UNROLL
    for (u32 i = 0; i < 32; i++)
        state->words[i] ^=
            (columns.words[i] + ones.words[i] * round) ^ (permutation == Q ? ~0U : 0);
}

/* Runs rounds `first` to `end` - 1. A state between rounds already has the next round's constant,
 * where adding it costs least. */
DEVICE void run_rounds(const struct tables *tables, struct state *state,
                       enum permutation permutation, u32 first, u32 end)
{
    NO_UNROLL
    for (u32 round = first; round < end; round++) {
        mix_quads(tables, state, permutation, 0);
        add_round_constant(state, permutation, round + 1);
    }
}
