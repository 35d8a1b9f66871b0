/* Myriad-Groestl, byte-sliced: a vector holds the same state byte of many hashes. ShiftBytes is
 * then only a choice of vector, and nothing ever moves between lanes. */
#include "block/bytes.h"
#include "gpu/cpu/isa.h"
#include "gpu/cpu/simd/sha256.h"

enum {
    LANES = VECTOR_SIZE,
    COLUMNS = 16,
    ROWS = 8,
    NONCE_OFFSET = 76,
};

struct state {
    v8 bytes[BLOCK_GROESTL_STATE_SIZE]; /* in the order of block/groestl.h */
};

INLINE uint8_t round_constant(enum block_groestl_permutation permutation, unsigned round,
                              unsigned column, unsigned row)
{
    unsigned counter = column << 4 ^ round;
    if (permutation == BLOCK_GROESTL_P)
        return (uint8_t)(row == 0 ? counter : 0);
    return (uint8_t) ~(row == ROWS - 1 ? counter : 0);
}

/* MixBytes multiplies by the circulant (2 2 3 4 5 3 5 7). Sums of neighbours are shared between
 * the rows, and Horner's rule leaves two doublings for each. */
INLINE void mix(v8 out[ROWS], const v8 in[ROWS])
{
    v8 pair[ROWS], ones[ROWS], fours[ROWS];
    UNROLL
    for (unsigned i = 0; i < ROWS; i++)
        pair[i] = in[i] ^ in[(i + 1) % ROWS];
    UNROLL
    for (unsigned i = 0; i < ROWS; i++) {
        ones[i] = pair[(i + 4) % ROWS] ^ pair[(i + 6) % ROWS] ^ in[(i + 2) % ROWS];
        fours[i] = pair[(i + 3) % ROWS] ^ pair[(i + 6) % ROWS];
    }
    UNROLL
    for (unsigned i = 0; i < ROWS; i++)
        out[i] = twice(twice(fours[i]) ^ ones[(i + 3) % ROWS]) ^ ones[i];
}

/* A round, but with the next round's constants at its end in place of its own at its start. There
 * they merge with the last sum of MixBytes. */
INLINE void late_round(struct state *restrict out, const struct state *restrict in,
                       enum block_groestl_permutation permutation, unsigned round)
{
    const uint8_t *shift = block_groestl_shift[permutation];
    for (unsigned column = 0; column < COLUMNS; column++) {
        v8 boxed[ROWS], mixed[ROWS];
        UNROLL
        for (unsigned row = 0; row < ROWS; row++)
            boxed[row] = substitute(in->bytes[(column + shift[row]) % COLUMNS * ROWS + row]);
        mix(mixed, boxed);
        UNROLL
        for (unsigned row = 0; row < ROWS; row++)
            out->bytes[column * ROWS + row] =
                mixed[row] ^ round_constant(permutation, round + 1, column, row);
    }
}

INLINE void add_constants(struct state *state, enum block_groestl_permutation permutation,
                          unsigned round)
{
    for (unsigned column = 0; column < COLUMNS; column++) {
        UNROLL
        for (unsigned row = 0; row < ROWS; row++)
            state->bytes[column * ROWS + row] ^= round_constant(permutation, round, column, row);
    }
}

INLINE void permute(struct state *state, enum block_groestl_permutation permutation)
{
    struct state other;
    add_constants(state, permutation, 0);
    for (unsigned round = 0; round < BLOCK_GROESTL_ROUNDS; round += 2) {
        late_round(&other, state, permutation, round);
        late_round(state, &other, permutation, round + 1);
    }
    add_constants(state, permutation, BLOCK_GROESTL_ROUNDS);
}

static void permute_p(struct state *state)
{
    permute(state, BLOCK_GROESTL_P);
}

/* Groestl-512 of the padded header with LANES nonces. The digest is the second half of `out`. */
static void groestl(struct state *out, const uint8_t *message, uint32_t first)
{
    struct state *p = out, q;
    for (unsigned i = 0; i < BLOCK_GROESTL_STATE_SIZE; i++)
        q.bytes[i] = (v8){0} + message[i];
    for (unsigned byte = 0; byte < 4; byte++)
        for (unsigned lane = 0; lane < LANES; lane++)
            q.bytes[NONCE_OFFSET + byte][lane] = (uint8_t)((first + lane) >> 8 * byte);
    for (unsigned i = 0; i < BLOCK_GROESTL_STATE_SIZE; i++)
        p->bytes[i] = q.bytes[i] ^ block_groestl_initial[i];

    permute_p(p);
    permute(&q, BLOCK_GROESTL_Q);
    for (unsigned i = 0; i < BLOCK_GROESTL_STATE_SIZE; i++)
        p->bytes[i] = q.bytes[i] ^= p->bytes[i] ^ block_groestl_initial[i];
    permute_p(p);
    for (unsigned i = BLOCK_GROESTL_STATE_SIZE / 2; i < BLOCK_GROESTL_STATE_SIZE; i++)
        p->bytes[i] ^= q.bytes[i];
}

/* The big-endian words of every fourth digest: word lane i gets that of byte lane 4i + quarter. */
static void digest_words(v32 words[16], const struct state *state, unsigned quarter)
{
    const v8 *digest = state->bytes + BLOCK_GROESTL_STATE_SIZE / 2;
    for (unsigned i = 0; i < 16; i++) {
        v32 word = {0};
        UNROLL
        for (unsigned byte = 0; byte < 4; byte++)
            word = word << 8 | ((v32)digest[4 * i + byte] >> 8 * quarter & 0xff);
        words[i] = word;
    }
}

static bool lane_wins(const v32 hash[8], unsigned lane, const struct block_target *target)
{
    if (__builtin_bswap32(hash[7][lane]) > block_load32(target->bytes + 28))
        return false;
    struct block_pow_hash whole;
    for (unsigned i = 0; i < 8; i++)
        block_store32(whole.bytes + 4 * i, __builtin_bswap32(hash[i][lane]));
    return block_target_met(target, &whole);
}

size_t VARIANT(cpu_myr_gr)(uint32_t *winners, const struct gpu_batch *batch, uint32_t first,
                           uint32_t count)
{
    uint8_t message[BLOCK_GROESTL_STATE_SIZE];
    block_groestl_pad(message, batch->input);
    size_t won = 0;
    for (uint32_t done = 0; done < count; done += LANES) {
        struct state state;
        groestl(&state, message, first + done);
        for (unsigned quarter = 0; quarter < 4; quarter++) {
            v32 words[16], hash[8];
            digest_words(words, &state, quarter);
            VARIANT(cpu_sha256)(hash, words);
            for (unsigned lane = 0; lane < LANES / 4; lane++) {
                uint32_t offset = done + 4 * lane + quarter;
                if (offset < count && lane_wins(hash, lane, &batch->target))
                    winners[won++] = first + offset;
            }
        }
    }
    return won;
}
