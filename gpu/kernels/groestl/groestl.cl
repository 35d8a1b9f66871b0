/* Myriad-Groestl: SHA-256 of Groestl-512 of the header. With m the padded header and i the initial
 * value, h = P(m ^ i) ^ Q(m) ^ i, and Groestl-512 is the last eight columns of P(h) ^ h.
 *
 * Warps run out of step, so that one's SHA-256 overlaps another's look-ups. That pays only while
 * the search loop fits the instruction cache: it has one copy each of P, Q and SHA-256's rounds. */
#include "gpu/kernels/groestl/round.h"
#include "gpu/kernels/group.h"
#include "gpu/kernels/sha256.h"

#ifndef THREADS
#define THREADS GROESTL_THREADS
#endif

enum {
    ROUNDS = 14,
    SEEDED_ROUNDS = 2,
    NONCE_WORD = 19
};

/* The initial value is the digest's size in bits, 512, at the end of the state. */
DEVICE void add_initial_value(struct state *state)
{
    xor_byte(state, 6, 15, 2);
}

DEVICE void xor_state(struct state *state, const struct state *other)
{
    UNROLL
    for (u32 i = 0; i < 32; i++)
        state->words[i] ^= other->words[i];
}

DEVICE struct state first_rounds(const struct tables *tables, const struct groestl_batch *batch,
                                 enum permutation permutation, u32 nonce)
{
    struct state state = {{0}};
    UNROLL
    for (u32 i = 0; i < 128; i++) {
        u32 word = i / 4 == NONCE_WORD ? nonce : batch->message[i / 4];
        xor_byte(&state, i % 8, i / 8, word >> 8 * (i % 4) & 0xff);
    }
    if (permutation == P)
        add_initial_value(&state);
    add_round_constant(&state, permutation, 0);
    run_rounds(tables, &state, permutation, 0, SEEDED_ROUNDS);
    return state;
}

/* Each byte of the nonce reaches a different column in the first round, and the second round adds
 * up what the columns give. So f(nonce) = f(its low byte) ^ f(0) ^ f(the rest of it). */
DEVICE void store_seed(const struct tables *tables, GLOBAL struct groestl_seeds *seeds,
                       const struct groestl_batch *batch, enum permutation permutation, u32 seed)
{
    bool is_low = seed < GROESTL_LOW_SEEDS;
    u32 nonce = is_low ? seed : (batch->first / 256 + seed - GROESTL_LOW_SEEDS) * 256;
    struct state sum = {{0}};
    NO_UNROLL
    for (u32 term = 0; term < (is_low ? 2 : 1); term++) {
        struct state state = first_rounds(tables, batch, permutation, term ? 0 : nonce);
        xor_state(&sum, &state);
    }
    UNROLL
    for (u32 i = 0; i < 32; i++)
        seeds->quarters[permutation][i / 4][seed][i % 4] = sum.words[i];
}

/* Both kernels copy the batch first: Mesa's rusticl crashes if a loop reads an argument. */
KERNEL(THREADS)
void groestl_seed(GLOBAL struct groestl_seeds *seeds, GLOBAL struct groestl_results *results,
                  GLOBAL const u8 *sbox, struct groestl_batch given, SHARED_PARAMETER)
{
    const struct groestl_batch batch = given;
    struct tables tables = make_tables(SHARED_MEMORY(u8), sbox, THREADS);
    u32 thread = group_index() * THREADS + thread_index(), all_threads = group_count() * THREADS;
    if (thread == 0)
        results->list.count = results->taken = 0;
    for (u32 seed = thread; seed < groestl_seed_count(batch.first, batch.count);
         seed += all_threads) {
        if (seed < GROESTL_LOW_SEEDS && (seed - batch.first) % 256 >= batch.count)
            continue; /* no nonce of this short batch ends so */
        store_seed(&tables, seeds, &batch, P, seed);
        store_seed(&tables, seeds, &batch, Q, seed);
    }
}

DEVICE struct state load_seeds(GLOBAL const struct groestl_seeds *seeds,
                               enum permutation permutation, u32 first, u32 nonce)
{
    u32 low_seed = nonce % 256, high_seed = GROESTL_LOW_SEEDS + nonce / 256 - first / 256;
    struct state state;
    UNROLL
    for (u32 i = 0; i < 8; i++) {
        u32x4 low = *(GLOBAL const u32x4 *)seeds->quarters[permutation][i][low_seed];
        u32x4 high = *(GLOBAL const u32x4 *)seeds->quarters[permutation][i][high_seed];
        state.words[4 * i] = low.x ^ high.x;
        state.words[4 * i + 1] = low.y ^ high.y;
        state.words[4 * i + 2] = low.z ^ high.z;
        state.words[4 * i + 3] = low.w ^ high.w;
    }
    return state;
}

DEVICE void finish_rounds(const struct tables *tables, struct state *state,
                          enum permutation permutation, u32 first)
{
    run_rounds(tables, state, permutation, first, ROUNDS);
    add_round_constant(state, permutation, ROUNDS); /* takes it out: there is no such round */
}

/* Four rows of a column of a narrow quad. Neighbouring columns share the first two steps. */
DEVICE u32 big_endian_word(const struct state *state, u32 row, u32 column)
{
    const u32 *rows = &state->words[word_of(row, column)];
    u32 two_columns = column % 4 < 2 ? 0x5140 : 0x7362;
    return pick_bytes(pick_bytes(rows[3], rows[2], two_columns),
                      pick_bytes(rows[1], rows[0], two_columns), column % 2 ? 0x7632 : 0x5410);
}

/* The digest is in big-endian words, as SHA-256 takes it. */
DEVICE void groestl512(const struct tables *tables, u32 digest[16],
                       GLOBAL const struct groestl_seeds *seeds, u32 first, u32 nonce)
{
    struct state chain = load_seeds(seeds, Q, first, nonce);
    finish_rounds(tables, &chain, Q, SEEDED_ROUNDS);

    struct state state = load_seeds(seeds, P, first, nonce);
    u32 first_round = SEEDED_ROUNDS;
    NO_UNROLL
    for (;;) { /* first P(m ^ i) ^ Q(m), then P(h) ^ h */
        finish_rounds(tables, &state, P, first_round);
        xor_state(&state, &chain);
        if (first_round == 0)
            break;
        add_initial_value(&state);
        chain = state;
        add_round_constant(&state, P, 0);
        first_round = 0;
    }

    UNROLL
    for (u32 i = 0; i < 16; i++)
        digest[i] = big_endian_word(&state, 4 * (i % 2), 8 + i / 2);
}

/* The hash is read as a little-endian number. Its last word nearly always decides. */
DEVICE bool meets_target(const u32 hash[8], const struct groestl_batch *batch)
{
    UNROLL
    for (int i = 7; i >= 0; i--)
        if (swap_bytes(hash[i]) != batch->target[i])
            return swap_bytes(hash[i]) < batch->target[i];
    return true;
}

DEVICE void report(GLOBAL struct groestl_results *results, u32 offset)
{
    u32 index = atomic_add(&results->list.count, 1U);
    if (index < GROESTL_LISTED_MAX)
        results->list.offsets[index] = offset;
    else
        atomic_or(&results->unlisted[offset / 32], 1U << offset % 32);
}

KERNEL(THREADS)
void groestl_search(GLOBAL const struct groestl_seeds *seeds,
                    GLOBAL struct groestl_results *results, GLOBAL const u8 *sbox,
                    struct groestl_batch given, SHARED_PARAMETER)
{
    const struct groestl_batch batch = given;
    struct tables tables = make_tables(SHARED_MEMORY(u8), sbox, THREADS);
    for (u32 offset = first_item(&results->taken, THREADS); offset < batch.count;
         offset = next_item(&results->taken, offset, THREADS)) {
        u32 digest[16], hash[8];
        groestl512(&tables, digest, seeds, batch.first, batch.first + offset);
        sha256_of_block(hash, digest);
        if (meets_target(hash, &batch))
            report(results, offset);
    }
}
