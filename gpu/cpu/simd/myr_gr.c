/* Myriad-Groestl, byte-sliced: a vector holds the same state byte of many hashes. ShiftBytes is
 * then only a choice of vector, and the bytes of a hash always share a lane. */
#include "block/bytes.h"
#include "gpu/cpu/isa.h"
#include "gpu/cpu/simd/sha256.h"

enum {
    LANES = VECTOR_SIZE,
    COLUMNS = 16,
    ROWS = 8,
    ROUNDS = BLOCK_GROESTL_ROUNDS,
    STATE_SIZE = BLOCK_GROESTL_STATE_SIZE,
    NONCE_OFFSET = 76,
    ALL_COLUMNS = 0xffff,
    DIGEST_COLUMNS = 0xff00,
};

/* In the order of block/groestl.h. Between rounds it already holds the next round's constants:
 * added at the end of a round, they merge with the last sum of MixBytes. */
struct state {
    v8 bytes[STATE_SIZE];
};

/* P or Q of the message block. The nonce reaches only four columns of the first round's result, so
 * the rest are kept from one nonce to the next. */
struct branch {
    struct state input, first_round;
    enum block_groestl_permutation permutation;
    unsigned stale_columns, nonce_columns;
    uint16_t sources[STATE_SIZE]; /* ShiftBytes: for each vector, the offset it is taken from */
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
 * the rows, and Horner's rule leaves two doublings for each. Adds TWICE_EXCESS too. */
INLINE void mix(v8 out[ROWS], const v8 in[ROWS], const uint8_t addends[ROWS])
{
    v8 pair[ROWS], doubled[ROWS], odd[ROWS];
    UNROLLED
    for (unsigned i = 0; i < ROWS; i++) {
        pair[i] = in[i] ^ in[(i + 1) % ROWS];
        doubled[i] = twice(pair[i]);
    }
    UNROLLED
    for (unsigned i = 0; i < ROWS; i++)
        odd[i] = sum3(pair[(i + 4) % ROWS], pair[(i + 6) % ROWS], in[(i + 2) % ROWS]);
    UNROLLED
    for (unsigned i = 0; i < ROWS; i++) {
        v8 half = sum3(doubled[(i + 3) % ROWS], doubled[(i + 6) % ROWS], odd[(i + 3) % ROWS]);
        out[i] = sum3(twice(half), odd[i], (v8){0} + addends[i]);
    }
}

INLINE void round_columns(struct state *restrict out, const struct state *restrict in,
                          const uint16_t *sources, enum block_groestl_permutation permutation,
                          unsigned round, unsigned columns)
{
    /* What is to be added to every row can go in before MixBytes, which multiplies it by 3. */
    uint8_t third = SUBSTITUTE_ADDS_FREELY ? (permutation == BLOCK_GROESTL_Q ? 0x5c : 0x09) : 0;
    uint8_t added = third ^ (uint8_t)(2 * third) ^ TWICE_EXCESS;
    for (; columns; columns &= columns - 1) {
        unsigned column = (unsigned)__builtin_ctz(columns);
        v8 boxed[ROWS];
        uint8_t constants[ROWS];
        UNROLLED
        for (unsigned row = 0; row < ROWS; row++) {
            const char *source = (const char *)in + sources[(size_t)column * ROWS + row];
            boxed[row] = substitute((const v8 *)source, third);
            constants[row] = round_constant(permutation, round + 1, column, row) ^ added;
        }
        mix(out->bytes + column * ROWS, boxed, constants);
    }
}

/* Works out the columns whose bits are set. Each permutation gets a copy of the loop in which most
 * of its constants are known. */
static void one_round(struct state *out, const struct state *in, const struct branch *branch,
                      unsigned round, unsigned columns)
{
    if (branch->permutation == BLOCK_GROESTL_P)
        round_columns(out, in, branch->sources, BLOCK_GROESTL_P, round, columns);
    else
        round_columns(out, in, branch->sources, BLOCK_GROESTL_Q, round, columns);
}

/* All rounds after the first. `in` may be `spare`. */
static void later_rounds(struct state *out, struct state *spare, const struct state *in,
                         const struct branch *branch, unsigned last_columns)
{
    for (unsigned round = 1; round < ROUNDS; round++) {
        struct state *to = round % 2 ? out : spare;
        one_round(to, in, branch, round, round + 1 < ROUNDS ? ALL_COLUMNS : last_columns);
        in = to;
    }
}

static void prepare_branch(struct branch *branch, enum block_groestl_permutation permutation,
                           const uint8_t message[STATE_SIZE])
{
    branch->permutation = permutation;
    branch->stale_columns = ALL_COLUMNS;
    branch->nonce_columns = 0;
    for (unsigned i = 0; i < STATE_SIZE; i++) {
        unsigned column = i / ROWS, row = i % ROWS;
        uint8_t byte = message[i] ^ round_constant(permutation, 0, column, row);
        if (permutation == BLOCK_GROESTL_P)
            byte ^= block_groestl_initial[i];
        branch->input.bytes[i] = (v8){0} + byte;

        unsigned source = (i + ROWS * block_groestl_shift[permutation][row]) % STATE_SIZE;
        branch->sources[i] = (uint16_t)(source * sizeof(v8));
        if (source / 4 == NONCE_OFFSET / 4)
            branch->nonce_columns |= 1U << column;
    }
}

/* The initial value has nothing but zeros where the nonce is. */
static void run_branch(struct state *out, struct state *spare, struct branch *branch,
                       const v8 nonce[4])
{
    for (unsigned i = NONCE_OFFSET; i < NONCE_OFFSET + 4; i++)
        branch->input.bytes[i] =
            nonce[i - NONCE_OFFSET] ^ round_constant(branch->permutation, 0, i / ROWS, i % ROWS);
    one_round(&branch->first_round, &branch->input, branch, 0, branch->stale_columns);
    branch->stale_columns = branch->nonce_columns;
    later_rounds(out, spare, &branch->first_round, branch, ALL_COLUMNS);
}

/* The bytes of LANES nonces. A lane whose low byte has wrapped takes the rest from the last. */
static void spread_nonces(v8 nonce[4], uint32_t first)
{
    v8 lanes = {0};
    UNROLLED
    for (unsigned lane = 0; lane < LANES; lane++)
        lanes[lane] = (uint8_t)lane;
    nonce[0] = lanes + (uint8_t)first;
    v8 wrapped = (v8)(nonce[0] < lanes);
    for (unsigned byte = 1; byte < 4; byte++) {
        uint8_t early = (uint8_t)(first >> 8 * byte), late = (uint8_t)((first + LANES) >> 8 * byte);
        nonce[byte] = (~wrapped & early) | (wrapped & late);
    }
}

/* Groestl-512 of the header with LANES nonces. The digest is the second half of `out`. */
static void groestl(struct state *out, struct branch *p, struct branch *q, uint32_t first)
{
    struct state chain, spare;
    v8 nonce[4];
    spread_nonces(nonce, first);
    run_branch(&chain, &spare, p, nonce);
    run_branch(out, &spare, q, nonce);

    /* Both results hold the constants of a round that never comes. Those go, and the first ones of
     * the output transformation come. */
    for (unsigned column = 0; column < COLUMNS; column++) {
        UNROLLED
        for (unsigned row = 0; row < ROWS; row++) {
            unsigned i = column * ROWS + row;
            uint8_t addend = block_groestl_initial[i] ^
                             round_constant(BLOCK_GROESTL_P, ROUNDS, column, row) ^
                             round_constant(BLOCK_GROESTL_Q, ROUNDS, column, row) ^
                             round_constant(BLOCK_GROESTL_P, 0, column, row);
            chain.bytes[i] ^= out->bytes[i] ^ addend;
        }
    }
    one_round(&spare, &chain, p, 0, ALL_COLUMNS);
    later_rounds(out, &spare, &spare, p, DIGEST_COLUMNS);

    /* Here P's first and unused last constants meet, and only the round number is left of them.
     * `out` has been through 28 rounds, and `chain` through 14. */
    for (unsigned i = STATE_SIZE / 2; i < STATE_SIZE; i++)
        out->bytes[i] ^= move_lanes_twice(chain.bytes[i]) ^ (uint8_t)(i % ROWS == 0 ? ROUNDS : 0);
}

/* Turns four byte vectors into four of big-endian words: lane i of words[q] is made of the bytes
 * in lane 4i + q. */
INLINE void bytes_to_words(v32 words[4][16], unsigned word, const v8 bytes[4])
{
    const uint32_t even = 0x00ff00ff, low = 0x0000ffff;
    v32 halves[2][2];
    UNROLLED
    for (unsigned half = 0; half < 2; half++) {
        v32 first = (v32)bytes[2 * half], second = (v32)bytes[2 * half + 1];
        halves[0][half] = (first << 8 & ~even) | (second & even);
        halves[1][half] = (first & ~even) | (second >> 8 & even);
    }
    UNROLLED
    for (unsigned odd = 0; odd < 2; odd++) {
        words[odd][word] = halves[odd][0] << 16 | (halves[odd][1] & low);
        words[2 + odd][word] = (halves[odd][0] & ~low) | halves[odd][1] >> 16;
    }
}

static bool lane_wins(const v32 hash[8], unsigned lane, const struct block_target *target)
{
    struct block_pow_hash whole;
    for (unsigned i = 0; i < 8; i++)
        block_store32(whole.bytes + 4 * i, __builtin_bswap32(hash[i][lane]));
    return block_target_met(target, &whole);
}

size_t VARIANT(cpu_myr_gr)(uint32_t *winners, const struct gpu_batch *batch, uint32_t first,
                           uint32_t count)
{
    uint8_t message[STATE_SIZE];
    block_groestl_pad(message, batch->input);
    struct branch p, q;
    prepare_branch(&p, BLOCK_GROESTL_P, message);
    prepare_branch(&q, BLOCK_GROESTL_Q, message);
    uint32_t target_top = block_load32(batch->target.bytes + 28);

    size_t won = 0;
    for (uint32_t done = 0; done < count; done += LANES) {
        struct state state;
        v32 words[4][16], hashes[4][8];
        groestl(&state, &p, &q, first + done);
        for (unsigned word = 0; word < 16; word++)
            bytes_to_words(words, word, state.bytes + STATE_SIZE / 2 + 4 * word);
        for (unsigned quarter = 0; quarter < 4; quarter += WAYS)
            VARIANT(cpu_sha256)(hashes + quarter, words + quarter);
        for (uint32_t lane = 0; lane < LANES && lane < count - done; lane++) {
            const v32 *hash = hashes[lane % 4];
            if (__builtin_bswap32(hash[7][lane / 4]) <= target_top &&
                lane_wins(hash, lane / 4, &batch->target))
                winners[won++] = first + done + lane;
        }
    }
    return won;
}
