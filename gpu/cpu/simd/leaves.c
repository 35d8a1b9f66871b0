/* Equihash's first step: BLAKE2b with one counter in each lane, cut into leaves. */
#include "block/bytes.h"
#include "block/equihash.h"
#include "gpu/cpu/simd/items.h"
#include "gpu/kernels/blake2b.h"
#include "gpu/midstate.h"

#include <sys/param.h>

enum {
    LANES = VECTOR_SIZE / 8,
    GROUP = WAYS * LANES,
    DIGEST_SIZE = 64,
    PIECE = 2048, /* digests that a task takes at once */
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

/* The last block of each message. Unrolled, so that the compiler drops the words that are zero. */
INLINE void finish(v64 out[WAYS][8], const uint64_t chain[8], v64 messages[WAYS][16])
{
    const uint64_t flags[8] = {[4] = BLOCK_INPUT_MAX + sizeof(uint32_t), [6] = UINT64_MAX};
    v64 v[WAYS][16];
    UNROLLED
    for (unsigned i = 0; i < 8 * WAYS; i++) {
        v[i / 8][i % 8] = (v64){0} + chain[i % 8];
        v[i / 8][8 + i % 8] = (v64){0} + (blake2b_iv(i % 8) ^ flags[i % 8]);
    }
    UNROLLED
    for (unsigned round = 0; round < BLAKE2B_ROUNDS; round++) {
        UNROLLED
        for (unsigned i = 0; i < 16 * WAYS; i++) {
            unsigned column = i % 4, second = i / 4 % 2, way = i / 8 % WAYS, slant = i / 8 / WAYS;
            unsigned word = blake2b_schedule(round, 8 * slant + 2 * column + second);
            half_mix(v[way], column, slant, messages[way][word], second);
        }
    }
    UNROLLED
    for (unsigned i = 0; i < 8 * WAYS; i++)
        out[i / 8][i % 8] = v[i / 8][i % 8] ^ v[i / 8][8 + i % 8] ^ chain[i % 8];
}

static unsigned leaves_a_digest(const struct cpu_geometry *geometry)
{
    return 8 * DIGEST_SIZE / geometry->n;
}

static struct prefix prefix_for(const struct cpu_solver *solver)
{
    const uint8_t *input = solver->work->batch.input;
    struct prefix prefix = {.tail = block_load64(input + BLAKE2B_BLOCK_SIZE),
                            .nonce = solver->nonce};
    gpu_equihash_midstate(prefix.chain, &solver->plan->pow, input);
    return prefix;
}

/* The digests of GROUP counters, end to end. */
static void hash_group(uint64_t *digests, const struct prefix *prefix, uint32_t first)
{
    v64 counters = {0}, message[WAYS][16] = {0}, words[WAYS][8];
    UNROLLED
    for (unsigned lane = 0; lane < LANES; lane++)
        counters[lane] = lane;
    UNROLLED
    for (unsigned way = 0; way < WAYS; way++) {
        message[way][0] += prefix->tail;
        message[way][1] = (counters + first + way * LANES) << 32 | prefix->nonce;
    }
    finish(words, prefix->chain, message);
    for (unsigned digest = 0; digest < GROUP; digest++) {
        UNROLLED
        for (unsigned i = 0; i < 8; i++)
            digests[8 * digest + i] = words[digest / LANES][i][digest % LANES];
    }
}

INLINE void cut_group(struct writer writer, struct cpu_geometry geometry, const uint8_t *digests,
                      uint32_t first)
{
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

void VARIANT(cpu_leaves)(struct cpu_solver *solver, unsigned task)
{
    const struct prefix prefix = prefix_for(solver);
    const struct cpu_geometry geometry = solver->geometry;
    const struct writer writer = writer_for(solver, &solver->tasks[task]);
    uint32_t total = howmany(cpu_leaf_count(&geometry), leaves_a_digest(&geometry));

    /* The copy of a leaf starts before its hash and ends after it, hence a margin on each side. */
    _Alignas(CPU_CACHE_LINE) uint64_t buffer[(1 + GROUP + 1) * 8] = {0};
    uint64_t *digests = buffer + 8;
    uint32_t piece;
    while (cpu_work_take(solver->work, &piece, &solver->next_piece, howmany(total, PIECE))) {
        uint32_t end = MIN(total, (piece + 1) * PIECE);
        for (uint32_t first = piece * PIECE; first < end; first += GROUP) {
            hash_group(digests, &prefix, first);
            cut_group(writer, geometry, (const uint8_t *)digests, first);
        }
    }
}
