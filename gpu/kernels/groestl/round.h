/* A round of Groestl's permutations, for one hash in one thread.
 *
 * The 16 columns are four quads. A wide quad looks up each byte's whole share of its column, which
 * takes 8 bytes from shared memory and little arithmetic. A narrow quad looks up 4 bytes and
 * computes MixBytes on four columns at once. Their mixture keeps both units busy. */
#pragma once

#include "gpu/kernels/groestl/abi.h"

#define WIDE_TABLES GROESTL_WIDE_TABLES(SHARED_KIB)
#define WIDE_COLUMNS (WIDE_TABLES ? 4 : 0)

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
    u32 narrow_copy, wide_copy; /* this thread's address in the first line */
};

DEVICE bool is_wide(u32 column)
{
    return (int)column < WIDE_COLUMNS;
}

DEVICE u32 word_of(u32 row, u32 column)
{
    return is_wide(column) ? 2 * column + row / 4 : 8 * (column / 4) + row;
}

DEVICE u32 byte_of(u32 row, u32 column)
{
    return is_wide(column) ? row % 4 : column % 4;
}

DEVICE void xor_byte(struct state *state, u32 row, u32 column, u32 value)
{
    state->words[word_of(row, column)] ^= value << 8 * byte_of(row, column);
}

/* Each byte times 2 in GF(256). The subtraction rotates each byte left, which takes its top bit to
 * the bottom as the polynomial 0x11b does. */
DEVICE u32 double_bytes(u32 word)
{
    u32 tops = spread_top_bits(word);
    return xor_masked(tops, 0x1a1a1a1a, 2 * word - tops);
}

/* MixBytes of a column that has `value` in one row and zeros in the others. The matrix is
 * circulant; its first row is 2 2 3 4 5 3 5 7. */
DEVICE u64 wide_entry(u32 value, u32 row)
{
    u32 twice = double_bytes(value), four_times = double_bytes(twice);
    u64 column = 0;
    UNROLL
    for (u32 i = 0; i < 8; i++) {
        u32 factor = 0x75354322 >> 4 * ((row - i) % 8);
        u32 product =
            (factor & 1 ? value : 0) ^ (factor & 2 ? twice : 0) ^ (factor & 4 ? four_times : 0);
        column |= (u64)product << 8 * i;
    }
    return column;
}

/* The whole group calls this. */
DEVICE struct tables make_tables(SHARED u8 *memory, GLOBAL const u8 *sbox, u32 threads)
{
    SHARED u64 *pairs = (SHARED u64 *)memory;
    const u32 table_pairs = GROESTL_TABLE_BYTES / 8, line_pairs = LINE_BYTES / 8;
    for (u32 line = thread_index(); line < 256; line += threads) {
        u32 value = sbox[line], narrow = value | (value ^ double_bytes(value)) << 16;
        NO_UNROLL
        for (u32 copy = 0; copy < line_pairs; copy++) {
            u32 i = line * line_pairs + (line + copy) % line_pairs; /* each in a different bank */
            pairs[i] = (u64)narrow << 32 | narrow;
            UNROLL
            for (int row = 0; row < WIDE_TABLES; row++)
                pairs[(1 + row) * table_pairs + i] = wide_entry(value, row);
        }
    }
    group_barrier();
    u32 start = shared_address(memory);
    struct tables tables = {memory, start + thread_index() * 4 % LINE_BYTES,
                            start + GROESTL_TABLE_BYTES + thread_index() * 8 % LINE_BYTES};
    return tables;
}

/* ShiftBytes: the address of the entry for the byte that moves to this row and column. */
DEVICE u32 shifted_address(const struct state *state, enum permutation permutation, u32 row,
                           u32 column, u32 copy)
{
    u32 shifts = permutation == P ? 0xb6543210 : 0x6420b531;
    u32 from = (column + (shifts >> 4 * row)) % 16;
    u32 word = state->words[word_of(row, from)], byte = byte_of(row, from);
    /* Q's round constant inverts every byte. Reading the table backwards does that for free. */
    return permutation == P ? scale_byte(word, byte, LINE_BYTES, copy)
                            : scale_byte(word, byte, -LINE_BYTES, copy + 255 * LINE_BYTES);
}

/* MixBytes on the rows of four columns, given each row once and three times over. If x takes the
 * next row and s = 3 + 3 x^3 + x^7, the matrix is (x^3 + x^4) (2 + x^5 + x^7) s + 3 x^2. */
DEVICE void mix_rows(u32 mixed[8], const u32 once[8], const u32 thrice[8])
{
    u32 sums[8], factors[8];
    UNROLL
    for (u32 i = 0; i < 8; i++)
        sums[i] = xor3(thrice[i], thrice[(i + 3) % 8], once[(i + 7) % 8]);
    UNROLL
    for (u32 i = 0; i < 8; i++)
        factors[i] = xor3(double_bytes(sums[i]), sums[(i + 7) % 8], sums[(i + 5) % 8]);
    UNROLL
    for (u32 i = 0; i < 8; i++)
        mixed[i] = xor3(factors[(i + 3) % 8], factors[(i + 4) % 8], thrice[(i + 2) % 8]);
}

DEVICE void narrow_quad(const struct tables *tables, struct state *out, const struct state *in,
                        enum permutation permutation, u32 quad)
{
    u32 once[8], thrice[8];
    UNROLL
    for (u32 row = 0; row < 8; row++) {
        u32 entries[4];
        UNROLL
        for (u32 i = 0; i < 4; i++) {
            u32 address = shifted_address(in, permutation, row, 4 * quad + i, tables->narrow_copy);
            entries[i] = *(SHARED const u32 *)shared_at(tables->memory, address);
        }
        /* An entry is the bytes S, 0, 3S, 0, so a multiply-add interleaves two. */
        u32 left = entries[0] + entries[1] * 256, right = entries[2] + entries[3] * 256;
        once[row] = pick_bytes(left, right, 0x5410);
        thrice[row] = pick_bytes(left, right, 0x7632);
    }

    mix_rows(&out->words[8 * quad], once, thrice);
}

#if WIDE_TABLES
DEVICE u64 wide_share(const struct tables *tables, const struct state *in,
                      enum permutation permutation, u32 row, u32 column)
{
    u32 address = shifted_address(in, permutation, row, column, tables->wide_copy);
    SHARED const u64 *first = (SHARED const u64 *)shared_at(tables->memory, address);
    return first[row % WIDE_TABLES * (GROESTL_TABLE_BYTES / 8)];
}

/* Row r + 4 has the entry of row r with its halves swapped. Rows that have no table use an earlier
 * row's, and their sum is rotated into place. */
DEVICE void wide_column(const struct tables *tables, struct state *out, const struct state *in,
                        enum permutation permutation, u32 column)
{
    u32 low = 0, high = 0;
    UNROLL
    for (int row = 3; row >= 0; row--) {
        u64 upper = wide_share(tables, in, permutation, row, column);
        u64 lower = wide_share(tables, in, permutation, row + 4, column);
        low ^= (u32)upper ^ (u32)(lower >> 32);
        high ^= (u32)(upper >> 32) ^ (u32)lower;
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

/* SubBytes, ShiftBytes and MixBytes. A loop over the quads would be too long for Intel's compiler
 * to unroll, and the state would then stay in memory. */
DEVICE void mix_state(const struct tables *tables, struct state *state,
                      enum permutation permutation)
{
    const struct state in = *state;
#if WIDE_TABLES
    UNROLL
    for (u32 column = 0; column < WIDE_COLUMNS; column++)
        wide_column(tables, state, &in, permutation, column);
#else
    narrow_quad(tables, state, &in, permutation, 0);
#endif
    narrow_quad(tables, state, &in, permutation, 1);
    narrow_quad(tables, state, &in, permutation, 2);
    narrow_quad(tables, state, &in, permutation, 3);
}

/* All of it but Q's inversion of every byte, which shifted_address() does. */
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
        if (ones.words[i])
            state->words[i] = xor3(state->words[i], columns.words[i], ones.words[i] * round);
}

/* Runs rounds `first` to `end` - 1. A state between rounds already has the next round's constant,
 * where adding it costs least. */
DEVICE void run_rounds(const struct tables *tables, struct state *state,
                       enum permutation permutation, u32 first, u32 end)
{
    NO_UNROLL
    for (u32 round = first; round < end; round++) {
        mix_state(tables, state, permutation);
        add_round_constant(state, permutation, round + 1);
    }
}
