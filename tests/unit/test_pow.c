/* The verifiers against real blocks and published vectors; targets; algorithm names. */
#include "block/blake2b.h"
#include "block/equihash.h"
#include "block/groestl.h"
#include "block/header.h"
#include "block/pow.h"
#include "tests/unit/known_chains.h"

#include <sodium.h>

static struct block_pow pow_in(const json_t *json)
{
    char name[32];
    snprintf(name, sizeof name, "%d,%d", (int)json_integer_value(json_object_get(json, "n")),
             (int)json_integer_value(json_object_get(json, "k")));
    struct block_pow pow;
    struct error error;
    assert_true(block_pow_parse(&pow, &error, name, text_of(json, "personalization")));
    return pow;
}

static void groestl_matches_the_node(void **state)
{
    (void)state;
    json_t *fixture = test_fixture("myriad/pow-vectors.json"), *vector;
    size_t i;
    json_array_foreach(json_object_get(fixture, "vectors"), i, vector) {
        uint8_t header[80], expected[64], digest[64];
        test_hex(header, sizeof header, json_object_get(vector, "header_hex"));
        test_hex(expected, sizeof expected, json_object_get(vector, "groestl512"));
        block_groestl512(digest, header);
        assert_memory_equal(digest, expected, sizeof digest);
        struct block_display shown = block_display(block_myr_gr(header).bytes);
        assert_string_equal(shown.text, text_of(vector, "pow_hash"));
    }
    assert_true(i > 3);
    json_decref(fixture);
}

static void check_block(const char *name, json_t *fixture)
{
    if (!json_object_get(fixture, "solution"))
        fail_msg("%s has no solution", name);
    struct block_pow pow = pow_in(json_object_get(fixture, "pow"));
    uint8_t input[BLOCK_INPUT_MAX], solution[BLOCK_SOLUTION_MAX];
    test_hex(input, sizeof input, json_object_get(fixture, "equihash_input"));
    size_t size = test_hex(solution, sizeof solution, json_object_get(fixture, "solution"));
    assert_int_equal(size, pow.algorithm->solution_size);

    struct block_header header;
    struct block_target target;
    struct error error;
    block_header_read(pow.algorithm, &header, input);
    assert_true(block_target_from_bits(&target, header.bits));
    assert_true(block_pow_check(&pow, &error, input, solution, &target));
    struct block_display shown = block_display(block_pow_hash(&pow, input, solution).bytes);
    assert_string_equal(shown.text, text_of(fixture, "block_hash"));

    assert_false(block_pow_check(&pow, &error, input, solution, &(struct block_target){{1}}));
    assert_says(&error, "above the target");
    solution[test_random() % size] ^= 1 << test_random() % 8;
    assert_false(block_pow_check(&pow, &error, input, solution, &target));
    assert_says(&error, "invalid Equihash solution");
}

static void real_blocks_verify(void **state)
{
    (void)state;
    test_each_fixture("*/block-*.json", check_block);
}

static enum block_equihash_verdict verdict_on(const struct block_pow *pow, const json_t *vector,
                                              const json_t *solution_hex)
{
    uint8_t input[256], solution[BLOCK_SOLUTION_MAX];
    size_t size = test_hex(input, sizeof input, json_object_get(vector, "equihash_input"));
    test_hex(solution, sizeof solution, solution_hex);
    return block_equihash_verify(pow, input, size, solution);
}

static void check_reordering(const struct block_algorithm *algorithm, const json_t *hex)
{
    uint8_t solution[BLOCK_SOLUTION_MAX], repacked[BLOCK_SOLUTION_MAX];
    uint32_t indices[BLOCK_EQUIHASH_INDICES_MAX], swapped[BLOCK_EQUIHASH_INDICES_MAX];
    test_hex(solution, sizeof solution, hex);
    block_equihash_unpack(algorithm, indices, solution);
    size_t count = (size_t)1 << algorithm->k, levels = test_random() % count;
    for (size_t i = 0; i < count; i++)
        swapped[i] = indices[i ^ levels];
    block_equihash_order(algorithm, swapped);
    block_equihash_pack(algorithm, repacked, swapped);
    assert_memory_equal(repacked, solution, algorithm->solution_size);
}

static void check_solutions(const char *name, json_t *fixture)
{
    (void)name;
    struct block_pow pow = pow_in(fixture), other = pow;
    other.pers[0] ^= 1;
    json_t *vector, *solution;
    size_t i, j;
    json_array_foreach(json_object_get(fixture, "cases"), i, vector)
        json_array_foreach(json_object_get(vector, "solutions"), j, solution) {
            assert_int_equal(verdict_on(&pow, vector, solution), BLOCK_EQUIHASH_VALID);
            assert_int_equal(verdict_on(&other, vector, solution), BLOCK_EQUIHASH_COLLISION);
            check_reordering(pow.algorithm, solution);
        }
    assert_true(i > 0);
}

static void published_solutions_verify(void **state)
{
    (void)state;
    test_each_fixture("equihash/vectors-*.json", check_solutions);
    test_each_fixture("equihash/recall-*.json", check_solutions);
}

static void invalid_solutions_give_their_reason(void **state)
{
    (void)state;
    static const enum block_equihash_verdict expected[] = {
        BLOCK_EQUIHASH_COLLISION, /* one index changed */
        BLOCK_EQUIHASH_ORDER,     BLOCK_EQUIHASH_ORDER,     BLOCK_EQUIHASH_ORDER,
        BLOCK_EQUIHASH_ORDER,     BLOCK_EQUIHASH_ORDER, /* the five swaps */
        BLOCK_EQUIHASH_COLLISION,                       /* sorted */
        BLOCK_EQUIHASH_DUPLICATE, BLOCK_EQUIHASH_DUPLICATE,
    };
    json_t *fixture = test_fixture("equihash/invalid-96-5.json");
    const json_t *cases = json_object_get(fixture, "cases");
    struct block_pow pow = pow_in(fixture);
    assert_int_equal(json_array_size(cases), COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const json_t *vector = json_array_get(cases, i);
        assert_int_equal(verdict_on(&pow, vector, json_object_get(vector, "solution")),
                         expected[i]);
    }
    json_decref(fixture);
}

/* At 8,1 a solution is two indices whose one-byte hashes are equal, so all can be tried. */
static void tiny_equihash_agrees_with_brute_force(void **state)
{
    (void)state;
    static const struct block_algorithm tiny = {"tiny", BLOCK_EQUIHASH, 8, 1, 4, 2, "ZcashPoW"};
    struct block_pow pow = block_pow_default(&tiny);
    uint8_t input[8] = {0}, hashes[64], solution[2];
    test_random_bytes(input, 4);
    crypto_generichash_blake2b_salt_personal(hashes, sizeof hashes, input, sizeof input, NULL, 0,
                                             NULL, (const uint8_t *)"ZcashPoW\x08\0\0\0\x01\0\0");
    for (uint32_t a = 0; a < 32; a++)
        for (uint32_t b = a + 1; b < 32; b++) {
            unsigned sum = hashes[a] ^ hashes[b];
            enum block_equihash_verdict last = sum ? BLOCK_EQUIHASH_NONZERO : BLOCK_EQUIHASH_VALID;
            block_equihash_pack(&tiny, solution, (uint32_t[]){a, b});
            assert_int_equal(block_equihash_verify(&pow, input, 4, solution),
                             sum >> 4 ? BLOCK_EQUIHASH_COLLISION : last);
        }
}

static void bits_expand(void **state)
{
    (void)state;
    struct block_target target;
    assert_true(block_target_from_bits(&target, 0x1d00ffff));
    struct block_display shown = block_display(target.bytes);
    assert_string_equal(shown.text,
                        "00000000ffff0000000000000000000000000000000000000000000000000000");
    assert_int_equal((uint64_t)block_target_work(&target), 0x100010001); /* Bitcoin's first block */
    assert_true(block_target_from_bits(&target, 0x02123456));
    assert_int_equal(block_load64(target.bytes), 0x1234);
    static const uint32_t unsound[] = {0, 0x01003456, 0x04923456, 0x21010000, 0xff123456};
    for (size_t i = 0; i < COUNT_OF(unsound); i++)
        assert_false(block_target_from_bits(&target, unsound[i]));
}

static void targets_include_their_own_value(void **state)
{
    (void)state;
    struct block_target half = block_target_from_probability(0.5);
    struct block_pow_hash hash;
    memset(hash.bytes, 0xff, sizeof hash.bytes);
    struct block_target all = block_target_from_probability(7);
    assert_true(block_target_met(&all, &hash));
    hash.bytes[31] = 0x7f;
    assert_memory_equal(half.bytes, hash.bytes, sizeof hash.bytes);
    assert_true(block_target_met(&half, &hash));
    assert_false(block_target_met(&half, &(struct block_pow_hash){{[31] = 0x80}}));
    struct block_target rare = block_target_from_probability(0x1p-28);
    assert_int_equal((uint64_t)block_target_work(&rare), 1 << 28);
}

static void usual_spellings_are_known(void **state)
{
    (void)state;
    static const char *const spellings[][2] = {
        {"Myriad-Groestl", "myr-gr"}, {"myrgr", "myr-gr"},
        {"144,5", "equihash144_5"},   {"144_5", "equihash144_5"},
        {"ZHash", "equihash144_5"},   {"equihash-192/7", "equihash192_7"},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_string_equal(block_algorithm_find(spellings[i][0])->name, spellings[i][1]);
    struct block_pow pow;
    struct error error;
    assert_false(block_pow_parse(&pow, &error, "125,4", NULL));
    assert_says(&error, "equihash200_9");
    assert_false(block_pow_parse(&pow, &error, "", NULL));
    assert_false(block_pow_parse(&pow, &error, "zhash", "Bgold"));
    assert_says(&error, "8 characters");
    assert_false(block_pow_parse(&pow, &error, "myr-gr", "BgoldPoW"));
}

static void blake2b_agrees_with_libsodium(void **state)
{
    (void)state;
    assert_true(sodium_init() >= 0);
    for (size_t size = 0; size <= 400; size++) {
        uint8_t input[400], personal[BLOCK_BLAKE2B_PERSONAL_SIZE], expected[64], digest[64];
        test_random_bytes(input, size);
        test_random_bytes(personal, sizeof personal);
        size_t digest_size = 16 + test_random() % 49, cut = test_random() % (size + 1);
        crypto_generichash_blake2b_salt_personal(expected, digest_size, input, size, NULL, 0, NULL,
                                                 personal);
        struct block_blake2b blake2b;
        block_blake2b_start(&blake2b, digest_size, personal);
        block_blake2b_add(&blake2b, input, cut);
        block_blake2b_add(&blake2b, input + cut, size - cut);
        block_blake2b_finish(&blake2b, digest);
        assert_memory_equal(digest, expected, digest_size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blake2b_agrees_with_libsodium),
        cmocka_unit_test(groestl_matches_the_node),
        cmocka_unit_test(real_blocks_verify),
        cmocka_unit_test(published_solutions_verify),
        cmocka_unit_test(invalid_solutions_give_their_reason),
        cmocka_unit_test(tiny_equihash_agrees_with_brute_force),
        cmocka_unit_test(bits_expand),
        cmocka_unit_test(targets_include_their_own_value),
        cmocka_unit_test(usual_spellings_are_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
