/* From each recorded template, the very block that the real node accepted. */
#include "block/header.h"
#include "block/pow.h"
#include "block/pow_probe.h"
#include "block/transaction.h"
#include "tests/unit/known_chains.h"

static unsigned replayed;

/* The recording's folder names its chain, and its `pow` any Equihash size. */
static struct block_chain chain_of(const char *name, const json_t *fixture, bool is_listed)
{
    char folder[BLOCK_NAME_SIZE], size[16];
    snprintf(folder, sizeof folder, "%.*s", (int)strcspn(name, "/"), name);
    const json_t *pow = json_object_get(fixture, "pow");
    snprintf(size, sizeof size, "%d,%d", (int)json_integer_value(json_object_get(pow, "n")),
             (int)json_integer_value(json_object_get(pow, "k")));
    const char *network = text_of(fixture, "network");
    if (!network)
        network = strcmp(folder, "komodo") == 0 ? "main" : "regtest";

    struct block_choice choice = {.chain = strcmp(folder, "myriad") == 0 ? "myriadcoin" : folder};
    /* Some were recorded on a regtest node that was rebuilt for full-size solutions. */
    if (!is_listed || text_of(fixture, "node") || strstr(name, "z/fullsize"))
        choice.algorithm = pow ? size : strcmp(folder, "litecoin") == 0 ? "scrypt" : "myr-gr";
    if (!is_listed)
        choice = (struct block_choice){NULL, choice.algorithm, text_of(pow, "personalization")};
    struct block_chain chain;
    struct error error;
    const struct block_identity node = {.network = network};
    assert_true(block_chains_recognise(&known_chains, &chain, &error, &node, &choice));
    return chain;
}

/* Some cases show that a node also accepts what adit would not choose to send. */
static void imitate_variant(const char *name, json_t *fixture, json_t *template)
{
    if (strstr(name, "no-commitment"))
        json_object_del(template, "default_witness_commitment");
    if (strstr(name, "without-witness"))
        json_object_del(template, "rules");
    if (strstr(name, "own-payout")) {
        json_object_del(template, "merkleroot");
        json_object_set_new(template, "coinbasetxn",
                            json_pack("{sO}", "data", json_object_get(fixture, "coinbase_hex")));
    }
}

static const struct block_job *job_of(const json_t *fixture, const struct block_chain *chain,
                                      const struct block_payout *payout)
{
    const struct block_job_settings settings = {.chain = chain, .payout = payout};
    return job_with(json_object_get(fixture, "template"), &settings);
}

/* Frees the job. */
static void rebuild(const json_t *fixture, const struct block_chain *chain,
                    const struct block_job *job)
{
    const struct block_algorithm *algorithm = job->pow.algorithm;
    const char *recorded = text_of(fixture, "block_hex");
    uint8_t header[BLOCK_HEADER_MAX], input[BLOCK_INPUT_MAX] = {0};
    size_t size = block_header_seal(algorithm, header, input, NULL);
    assert_true(block_hex_decode(header, size, recorded));
    const uint8_t *solution = header + size - algorithm->solution_size;
    struct block_header fields;
    struct block_share share = block_job_share(job);
    block_header_read(algorithm, &fields, header);
    memcpy(share.nonce, fields.nonce, sizeof share.nonce);
    memcpy(share.solution, solution, algorithm->solution_size);
    if (job->coinbase.extranonce_size) {
        const char *script = text_of(fixture, "coinbase_script_sig");
        assert_true(block_hex_parse(share.extranonce, BLOCK_EXTRANONCE_SIZE,
                                    script + strlen(script) - 2 * (size_t)BLOCK_EXTRANONCE_SIZE));
    }

    struct error error;
    block_job_input(job, input, &share);
    assert_memory_equal(input, header, algorithm->input_size);
    assert_true(block_pow_check(&job->pow, &error, input, solution, &job->target));
    struct block_display shown = block_display(block_pow_hash(&job->pow, input, solution).bytes);
    const char *hash = text_of(fixture, algorithm->solution_size ? "block_hash" : "pow_hash");
    if (hash)
        assert_string_equal(shown.text, hash);

    struct block_id id;
    char *hex = block_job_assemble(job, &id, &share);
    assert_string_equal(hex, recorded);
    shown = block_display(id.bytes);
    assert_string_equal(shown.text, text_of(fixture, "block_hash"));
    assert_int_not_equal(block_tip_check(chain, &error, &job->pow, job->height, hex),
                         BLOCK_TIP_FAIL);
    free(hex);

    if (algorithm->solution_size) {
        share.solution[test_random() % algorithm->solution_size] ^= 1 << test_random() % 8;
        assert_false(block_pow_check(&job->pow, &error, input, share.solution, &job->target));
        assert_says(&error, "invalid Equihash solution");
    }
    block_job_release(job);
}

/* Up to the coinbase's script, and after it, the job's block is the recorded one. */
static void assert_same_but_for_script(const struct block_job *job, const char *recorded)
{
    static const char outpoint_end[] = "00ffffffff";
    char *built = block_job_proposal(job);
    const char *ours = built + 160, *theirs = recorded + 160;
    size_t front = (size_t)(strstr(ours, outpoint_end) - ours) + strlen(outpoint_end);
    assert_memory_equal(ours, theirs, front);
    uint8_t our_size, their_size;
    assert_true(block_hex_decode(&our_size, 1, ours + front));
    assert_true(block_hex_decode(&their_size, 1, theirs + front));
    assert_string_equal(ours + front + 2 + 2 * (size_t)our_size,
                        theirs + front + 2 + 2 * (size_t)their_size);
    free(built);
}

/* Another miner put 8 bytes after the height, where adit has its extranonce or nothing. */
static void replay_foreign(const json_t *original, const struct block_chain *chain,
                           const struct block_payout *payout)
{
    json_t *fixture = json_deep_copy(original), *template = json_object_get(fixture, "template");
    const struct block_job *job = job_of(fixture, chain, payout);
    assert_int_equal(job->payee, BLOCK_PAYEE_CHECKED);
    if (job->coinbase.extranonce_size) {
        assert_same_but_for_script(job, text_of(fixture, "block_hex"));
        json_object_set_new(template, "coinbasetxn",
                            json_pack("{sO}", "data", json_object_get(fixture, "coinbase_hex")));
    } else if (!job->node_coinbase) {
        const char *script = text_of(fixture, "coinbase_script_sig");
        json_object_set_new(template, "coinbaseaux",
                            json_pack("{ss}", "flags", script + strlen(script) - 16));
    }
    block_job_release(job);
    rebuild(fixture, chain, job_of(fixture, chain, payout));
    json_decref(fixture);
}

static void replay_fixture(const char *name, json_t *fixture)
{
    json_t *template = json_object_get(fixture, "template");
    /* Bitcoin Gold's blocks before its fork are SHA-256d work, which adit does not mine. */
    if (!template || !json_object_get(fixture, "block_hex") || strstr(name, "prefork"))
        return;
    imitate_variant(name, fixture, template);
    const char *address = text_of(fixture, "payout_address");
    struct block_chain listed = chain_of(name, fixture, true);
    struct block_payout payout = payout_to(&listed, address);
    replay_foreign(fixture, &listed, &payout);

    /* As an unlisted fork would be mined: nothing known but --algo, --pers and the node's script.
     */
    struct block_chain chain = chain_of(name, fixture, false);
    assert_false(block_address_known(&chain));
    chain.coinbase_version = listed.coinbase_version;
    chain.witness_max = listed.witness_max;
    struct error error;
    assert_true(block_payout_from_script(&chain, &payout, &error, address,
                                         text_of(fixture, "payout_script")));
    replay_foreign(fixture, &chain, &payout);
    replayed++;
}

static void other_miners_blocks_are_rebuilt(void **state)
{
    (void)state;
    replayed = 0;
    test_each_fixture("*/*.json", replay_fixture);
    assert_in_range(replayed, 46, 1000);
}

static void replay_recording(const char *name, json_t *recording)
{
    if (!json_object_get(recording, "template") || !json_object_get(recording, "block_hex"))
        return;
    struct block_chain chain = chain_of(name, recording, true);
    struct block_payout payout = payout_to(&chain, text_of(recording, "payout_address"));
    const struct block_job *job = job_of(recording, &chain, &payout);
    assert_int_equal(job->payee, BLOCK_PAYEE_CHECKED);
    const json_t *reward = json_object_get(recording, "reward");
    if (reward)
        assert_int_equal(job->reward, json_integer_value(reward));
    rebuild(recording, &chain, job);
    replayed++;
}

static void our_recorded_blocks_are_rebuilt(void **state)
{
    (void)state;
    replayed = 0;
    test_each_recording("*/*.json", replay_recording);
    assert_in_range(replayed, 11, 1000);
}

/* Two valid addresses that none of the recorded coinbases pays, and one with both recorded keys. */
static const char other_sapling[] =
    "zregtestsapling1av0gjdk94ga5g7gk4xkruqdwrrtfxu7kcf632cv96637um2qxxxfmzsxtq4qkx02shjwzge7tpm";
static const char other_unified[] = "uregtest1pmg0msflnsxejv4hjuk8ndc5h0uccke4dx6asn38a7k38qucgghzk"
                                    "5cdtev72czla606mul8jh0mm22y60jhl35yn7qg6wq57ug73n78";
static const char all_receivers[] =
    "uregtest124f7gxsy8rhzy0up9ndun94x504eqygkl3sedwv3dq2jp4w67es8mshlfuyxkc3r46kylwae8enj720c50p6d"
    "c8ce0c7n5gluu0mgepvsw4zgjd6ecy238tmrutqkp6mtsrenj29wrqsh9d6zra27nt0yvnz3lwcljv0cj2a66zfs2t8fl0"
    "aulkeag7wql8musyynnnvw8j3yy6f404";

/* Cut short, or with a wrong byte, a coinbase never seems to pay someone else. */
static void damage(const json_t *hex)
{
    uint8_t whole[8192];
    size_t size = test_hex(whole, sizeof whole, hex);
    struct block_coinbase_view sound, view;
    assert_true(block_coinbase_read(&sound, BLOCK_TX_SHIELDED, whole, size));
    for (unsigned i = 0; i < 2000; i++) {
        size_t kept = i % 2 ? size : 1 + test_random() % size;
        uint8_t *bytes = memcpy(test_malloc(kept), whole, kept);
        bytes[test_random() % kept] = (uint8_t)test_random();
        if (block_coinbase_read(&view, BLOCK_TX_SHIELDED, bytes, kept) && view.recipients.count)
            assert_true(block_shielded_share_key(&view.recipients, &sound.recipients));
        test_free(bytes);
    }
}

static void check_shielded_payee(const char *name, json_t *recording)
{
    (void)name;
    const json_t *template = json_object_get(recording, "template");
    damage(json_object_get(json_object_get(template, "coinbasetxn"), "data"));
    const struct block_chain *chain = known_chain("zcash", BLOCK_REGTEST);
    assert_no_job(template, chain, other_sapling, BLOCK_JOB_WRONG_PAYEE, "another shielded");
    assert_no_job(template, chain, other_unified, BLOCK_JOB_WRONG_PAYEE, "another shielded");
    const struct block_job *job = job_for(template, chain, all_receivers);
    assert_int_equal(job->payee, BLOCK_PAYEE_CHECKED);
    block_job_release(job);
    job = job_for(template, chain, NULL);
    assert_int_equal(job->payee, BLOCK_PAYEE_SHIELDED);
    block_job_release(job);
}

static void a_shielded_coinbase_must_pay_the_address(void **state)
{
    (void)state;
    test_each_recording("zcash/sapling-*.json", check_shielded_payee);
    test_each_recording("zcash/ironwood.json", check_shielded_payee);
}

static void assert_root_at(const struct block_job *job, size_t offset, const char *expected)
{
    uint8_t input[BLOCK_INPUT_MAX];
    block_job_input(job, input, &(struct block_share){0});
    struct block_display shown = block_display(input + offset);
    assert_string_equal(shown.text, expected);
}

static void check_zebra(const char *name, json_t *fixture)
{
    const json_t *template = json_object_get(fixture, "template");
    const json_t *roots = json_object_get(template, "defaultroots");
    enum block_network network = strstr(name, "testnet") ? BLOCK_TEST : BLOCK_MAIN;
    const struct block_job *job = job_for(template, known_chain("zcash", network), NULL);
    assert_root_at(job, 36, text_of(roots, "merkleroot"));
    assert_root_at(job, 68, text_of(roots, "blockcommitmentshash"));
    struct block_display target = block_display(job->target.bytes);
    assert_string_equal(target.text, text_of(template, "target"));
    assert_int_equal(job->payee, BLOCK_PAYEE_NODE);
    block_job_release(job);

    /* On regtest, a version 4 coinbase is the only sign that the chain is still on Canopy. */
    bool canopy = strncmp(text_of(json_object_get(template, "coinbasetxn"), "data"), "04", 2) == 0;
    job = job_for(template, known_chain("zcash", BLOCK_REGTEST), NULL);
    assert_root_at(job, 68, text_of(roots, canopy ? "chainhistoryroot" : "blockcommitmentshash"));
    block_job_release(job);
}

static void zebra_templates_give_the_right_roots(void **state)
{
    (void)state;
    test_each_fixture("zcash/zebra-template-*.json", check_zebra);
}

static void the_tip_tells_wrong_parameters(void **state)
{
    (void)state;
    json_t *fixture = test_fixture("bitcoinz/block-mainnet-818128.json");
    char hex[2 * BLOCK_HEADER_MAX + 1];
    snprintf(hex, sizeof hex, "%s64%s", text_of(fixture, "equihash_input"),
             text_of(fixture, "solution"));
    const struct block_chain *chain = known_chain("bitcoinz", BLOCK_MAIN);
    struct block_pow pow;
    struct error why;
    assert_true(block_chain_pow(chain, &pow, &why, 818129, NULL));
    assert_int_equal(block_tip_check(chain, &why, &pow, 818128, hex), BLOCK_TIP_PASS);

    pow = block_pow_default(pow.algorithm);
    assert_int_equal(block_tip_check(chain, &why, &pow, 818128, hex), BLOCK_TIP_FAIL);
    assert_says(&why, "BgoldPoW");
    pow = block_pow_default(block_algorithm_find("200,9"));
    assert_int_equal(block_tip_check(chain, &why, &pow, 818128, hex), BLOCK_TIP_FAIL);
    assert_int_equal(block_tip_check(chain, &why, &pow, 818128, "0400"), BLOCK_TIP_FAIL);
    assert_int_equal(block_tip_check(chain, &why, &pow, 0, hex), BLOCK_TIP_NOT_APPLICABLE);
    assert_int_equal(block_tip_check(chain, &why, &pow, 159999, hex), BLOCK_TIP_NOT_APPLICABLE);
    assert_int_equal(block_tip_check(known_chain("zcash", BLOCK_REGTEST), &why, &pow, 5, hex),
                     BLOCK_TIP_NOT_APPLICABLE);
    json_decref(fixture);
}

/* Komodo's notaries mine most of its blocks, at an easier target than the header's. */
static void an_equihash_tip_may_miss_its_own_target(void **state)
{
    (void)state;
    json_t *fixture = test_fixture("equihash/recall-48-5-ZcashPoW.json");
    const json_t *solved = json_array_get(json_object_get(fixture, "cases"), 0);
    char hex[2 * (140 + 1 + 36) + 1];
    snprintf(hex, sizeof hex, "%s24%s", text_of(solved, "equihash_input"),
             json_string_value(json_array_get(json_object_get(solved, "solutions"), 0)));
    json_decref(fixture);
    uint8_t header[sizeof hex / 2];
    assert_true(block_hex_parse(header, sizeof header, hex));

    struct block_pow pow = block_pow_default(block_algorithm_find("48,5"));
    struct block_target target;
    struct error why;
    assert_true(block_target_from_bits(&target, block_load32(header + 104)));
    assert_false(block_pow_check(&pow, &why, header, header + 141, &target));
    assert_int_equal(block_tip_check(known_chain("komodo", BLOCK_MAIN), &why, &pow, 5, hex),
                     BLOCK_TIP_PASS);

    const struct block_chain *smart = known_chain("komodo-smart-chain", BLOCK_MAIN);
    pow = block_pow_default(block_algorithm_find("200,9"));
    assert_int_equal(block_tip_check(smart, &why, &pow, 5, hex), BLOCK_TIP_FAIL);
    assert_non_null(strstr(why.text, "-ac_nk"));
}

static void another_algorithms_tip_says_nothing(void **state)
{
    (void)state;
    json_t *fixture = test_fixture("myriad/testnet-height-17.json");
    char hex[161];
    snprintf(hex, sizeof hex, "%s", text_of(fixture, "header_hex"));
    const struct block_chain *chain = known_chain("myriadcoin", BLOCK_TEST);
    struct block_pow pow = block_pow_default(block_algorithm_find("myr-gr"));
    struct error why;
    assert_int_equal(block_tip_check(chain, &why, &pow, 17, hex), BLOCK_TIP_PASS);
    hex[10] = hex[10] == '0' ? '1' : '0'; /* in the parent */
    assert_int_equal(block_tip_check(chain, &why, &pow, 17, hex), BLOCK_TIP_FAIL);
    hex[3] = '2'; /* the version's algorithm bits: scrypt */
    assert_int_equal(block_tip_check(chain, &why, &pow, 17, hex), BLOCK_TIP_NOT_APPLICABLE);
    json_decref(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_recorded_blocks_are_rebuilt),
        cmocka_unit_test(a_shielded_coinbase_must_pay_the_address),
        cmocka_unit_test(other_miners_blocks_are_rebuilt),
        cmocka_unit_test(zebra_templates_give_the_right_roots),
        cmocka_unit_test(the_tip_tells_wrong_parameters),
        cmocka_unit_test(an_equihash_tip_may_miss_its_own_target),
        cmocka_unit_test(another_algorithms_tip_says_nothing),
    };
    return cmocka_run_group_tests(tests, known_chains_load, known_chains_free);
}
