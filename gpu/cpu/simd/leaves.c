/* Equihash's first step: BLAKE2b with one counter in each lane, cut into leaves. */
#include "block/bytes.h"
#include "block/equihash.h"
#include "block/pow.h"
#include "gpu/cpu/simd/items.h"

#include <sys/param.h>

enum {
    LANES = VECTOR_SIZE / 8,
    BLOCK_SIZE = 128,
    DIGEST_SIZE = 64,
    GROUP = 64,   /* digests made before any is cut up */
    PIECE = 2048, /* digests that a seat takes at once */
};

static const uint64_t initial[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

static const uint8_t schedule[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
    {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
    {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
    {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
    {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

/* What all of a nonce's digests share: the state after the first block, and the input's end. */
struct prefix {
    uint64_t chain[8];
    uint64_t tail;
    uint32_t nonce;
};

/* Half of BLAKE2b's G, on a column (slant 0) or a diagonal (slant 1). */
INLINE void half_mix(v64 v[16], unsigned column, unsigned slant, v64 word, bool second)
{
    v64 *a = &v[column], *b = &v[4 + (column + slant) % 4];
    v64 *c = &v[8 + (column + 2 * slant) % 4], *d = &v[12 + (column + 3 * slant) % 4];
    *a += word + *b;
    *d = rotate64(*d ^ *a, second ? 16 : 32);
    *c += *d;
    *b = rotate64(*b ^ *c, second ? 63 : 24);
}

/* Unrolled, so that the compiler drops the message words that are zero. */
INLINE void compress(v64 out[8], const uint64_t chain[8], const v64 message[16], uint64_t length,
                     bool last)
{
    v64 v[16];
    UNROLL
    for (unsigned i = 0; i < 8; i++) {
        v[i] = (v64){0} + chain[i];
        v[8 + i] = (v64){0} + initial[i];
    }
    v[12] ^= length;
    v[14] ^= last ? UINT64_MAX : 0;
    UNROLL
    for (unsigned round = 0; round < 12; round++) {
        UNROLL
        for (unsigned i = 0; i < 16; i++) {
            unsigned column = i % 4, second = i / 4 % 2, slant = i / 8;
            unsigned word = schedule[round % 10][8 * slant + 2 * column + second];
            half_mix(v, column, slant, message[word], second);
        }
    }
    UNROLL
    for (unsigned i = 0; i < 8; i++)
        out[i] = v[i] ^ v[8 + i] ^ chain[i];
}

static unsigned leaves_a_digest(const struct cpu_geometry *geometry)
{
    return 8 * DIGEST_SIZE / geometry->n;
}

static struct prefix prefix_for(const struct cpu_solver *solver)
{
    const uint8_t *input = solver->work->batch.input;
    struct prefix prefix = {.tail = block_load64(input + BLOCK_SIZE), .nonce = solver->nonce};

    /* The parameter block: digest size, no key, fan-out and depth 1, and the personal bytes. */
    uint8_t parameters[DIGEST_SIZE] = {
        (uint8_t)(leaves_a_digest(&solver->geometry) * solver->geometry.n / 8), 0, 1, 1};
    block_equihash_personal(&solver->plan->pow,
                            parameters + DIGEST_SIZE - BLOCK_EQUIHASH_PERSONAL_SIZE);
    for (unsigned i = 0; i < 8; i++)
        prefix.chain[i] = initial[i] ^ block_load64(parameters + 8 * i);

    v64 message[16], chain[8];
    for (unsigned i = 0; i < 16; i++)
        message[i] = (v64){0} + block_load64(input + 8 * i);
    compress(chain, prefix.chain, message, BLOCK_SIZE, false);
    for (unsigned i = 0; i < 8; i++)
        prefix.chain[i] = chain[i][0];
    return prefix;
}

/* The digests of LANES counters, end to end. */
static void hash_lanes(uint64_t *digests, const struct prefix *prefix, uint32_t first)
{
    v64 counters = {0}, words[8];
    UNROLL
    for (unsigned lane = 0; lane < LANES; lane++)
        counters[lane] = lane;
    const v64 message[16] = {(v64){0} + prefix->tail, (counters + first) << 32 | prefix->nonce};
    compress(words, prefix->chain, message, BLOCK_INPUT_MAX + sizeof first, true);
    UNROLL
    for (unsigned lane = 0; lane < LANES; lane++) {
        UNROLL
        for (unsigned i = 0; i < 8; i++)
            digests[8 * lane + i] = words[i][lane];
    }
}

static void cut_group(struct cpu_solver *solver, struct cpu_seat *seat, const uint8_t *digests,
                      uint32_t first)
{
    const struct cpu_geometry geometry = solver->geometry;
    const struct writer writer = writer_for(solver, seat);
    uint32_t parts = leaves_a_digest(&geometry);
    for (uint32_t part = 0; part < parts; part++) {
        const uint8_t *hash = digests + part * (geometry.n / 8);
        uint32_t end = MIN((first + GROUP) * parts, cpu_leaf_count(&geometry));
        for (uint32_t index = first * parts + part; index < end; index += parts) {
            uint64_t bucket = (uint64_t)load_bits(hash) << geometry.bucket_bits >> 32;
            uint8_t *item = append(&writer, (uint32_t)bucket);
            memcpy(item, hash + geometry.bucket_bits / 8 - CPU_LINK_SIZE, CPU_ITEM_SPAN);
            store_word(item, index);
            hash += DIGEST_SIZE;
        }
    }
}

void VARIANT(cpu_leaves)(struct cpu_solver *solver, unsigned seat)
{
    const struct prefix prefix = prefix_for(solver);
    uint32_t total = howmany(cpu_leaf_count(&solver->geometry), leaves_a_digest(&solver->geometry));

    /* The copy of a leaf starts before its hash and ends after it, hence a margin on each side. */
    _Alignas(CPU_CACHE_LINE) uint64_t buffer[(1 + GROUP + 1) * 8] = {0};
    uint64_t *digests = buffer + 8;
    uint32_t piece;
    while (cpu_work_take(solver->work, &piece, &solver->next_piece, howmany(total, PIECE))) {
        uint32_t end = MIN(total, (piece + 1) * PIECE);
        for (uint32_t first = piece * PIECE; first < end; first += GROUP) {
            for (uint32_t i = 0; i < GROUP && first + i < end; i += LANES)
                hash_lanes(digests + 8 * i, &prefix, first + i);
            cut_group(solver, &solver->seats[seat], (const uint8_t *)digests, first);
        }
    }
}
