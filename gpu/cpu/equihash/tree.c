/* From a link back to the leaves under it. */
#include "block/equihash.h"
#include "gpu/cpu/equihash/solver.h"

static bool all_differ(const uint32_t *values, size_t count)
{
    for (size_t i = 1; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (values[i] == values[j])
                return false;
    return true;
}

static uint32_t walk_back(const struct cpu_level *level, uint32_t position, uint32_t steps)
{
    uint32_t bucket_start = position - position % level->slots;
    while (steps-- > 0)
        position = bucket_start + level->earlier[position];
    return position;
}

/* Most false candidates hold one item twice near the top, so each level is checked in passing. */
bool cpu_tree_leaves(const struct cpu_solver *solver, uint32_t *leaves, unsigned level,
                     uint32_t link)
{
    unsigned gap_bits = solver->geometry.gap_bits;
    leaves[0] = link;
    for (size_t count = 1; level-- > 0; count *= 2) {
        const struct cpu_level *below = &solver->levels[level];
        for (size_t i = count; i-- > 0;) {
            uint32_t later = leaves[i] >> gap_bits, gap = leaves[i] - (later << gap_bits);
            uint32_t earlier = walk_back(below, later, gap + 1);
            leaves[2 * i] = below->links[earlier];
            leaves[2 * i + 1] = below->links[later];
        }
        if (!all_differ(leaves, 2 * count))
            return false;
    }
    return true;
}

void cpu_tree_offer(const struct cpu_solver *solver, uint32_t link)
{
    const struct block_algorithm *algorithm = solver->plan->pow.algorithm;
    uint32_t indices[BLOCK_EQUIHASH_INDICES_MAX];
    if (!cpu_tree_leaves(solver, indices, algorithm->k, link))
        return;
    uint8_t solution[BLOCK_SOLUTION_MAX];
    block_equihash_order(algorithm, indices);
    block_equihash_pack(algorithm, solution, indices);
    cpu_work_add(solver->work, &solver->nonce, solution, 1);
}
