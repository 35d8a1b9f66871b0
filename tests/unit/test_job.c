/* Jobs: the coinbase that adit builds, whom a node's coinbase pays, and what is refused. */
#include "tests/unit/known_chains.h"

/* Places in the hex of a block with an 80-byte header, few transactions and no witness. */
enum {
    COUNT_AT = 160,
    SCRIPT_SIZE_AT = COUNT_AT + 2 * (1 + 4 + 1 + 36),
};

static const char myriad_legacy[] = "MFeEfhVqChAoyuePucrZXR17sJnYR4ACmv";

static json_t *plain_template(uint32_t height)
{
    return json_pack("{si sI si ss ss sI s[]}", "version", 0x205a0400, "height", (json_int_t)height,
                     "curtime", 1798882395, "bits", "207fffff", "previousblockhash",
                     "c159861ffdb42d0db8f9891699a85a3e89346cb6d2c5b0473f63388801ce0c0d",
                     "coinbasevalue", (json_int_t)9007199254740993, "transactions");
}

static const struct block_chain *myriad(void)
{
    return known_chain("myriadcoin", BLOCK_REGTEST);
}

static char *proposal_for(const json_t *template)
{
    const struct block_job *job = job_for(template, myriad(), NULL);
    char *hex = block_job_proposal(job);
    block_job_release(job);
    return hex;
}

static void heights_are_pushed_as_a_script_would(void **state)
{
    (void)state;
    static const struct {
        uint32_t height;
        const char *push;
    } cases[] = {
        {1, "51"},
        {16, "60"},
        {17, "0111"},
        {127, "017f"},
        {128, "028000"},
        {255, "02ff00"},
        {256, "020001"},
        {32767, "02ff7f"},
        {32768, "03008000"},
        {8388607, "03ffff7f"},
        {8388608, "0400008000"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *template = plain_template(cases[i].height);
        char *hex = proposal_for(template), expected[32];
        int length = snprintf(expected, sizeof expected, "%02zx%s10",
                              strlen(cases[i].push) / 2 + 1 + BLOCK_EXTRANONCE_SIZE, cases[i].push);
        assert_memory_equal(hex + SCRIPT_SIZE_AT, expected, length);
        free(hex);
        json_decref(template);
    }
}

/* The whole tree, level by level, as the specification has it. */
static struct block_txid plain_root(struct block_txid *leaves, size_t count)
{
    for (; count > 1; count = (count + 1) / 2) {
        leaves[count] = leaves[count - 1];
        for (size_t i = 0; i < count; i += 2)
            block_sha256d(leaves[i / 2].bytes, (const uint8_t *)&leaves[i], 2 * sizeof *leaves);
    }
    return leaves[0];
}

static void check_block_of(size_t count, const char *prefix)
{
    enum {
        TX_SIZE = 10
    };
    json_t *template = plain_template(500);
    struct block_txid *leaves = calloc(count + 1, sizeof *leaves);
    for (size_t i = 1; i < count; i++) {
        uint8_t bytes[TX_SIZE] = {1, 0, 0, 0, 1};
        char data[2 * TX_SIZE + 1];
        block_store32(bytes + 5, (uint32_t)i);
        block_hex_encode(data, bytes, sizeof bytes);
        block_sha256d(leaves[i].bytes, bytes, sizeof bytes);
        json_array_append_new(json_object_get(template, "transactions"),
                              json_pack("{ss}", "data", data));
    }
    const struct block_job *job = job_for(template, myriad(), NULL);
    struct block_share share = block_job_share(job);
    struct block_id id;
    test_random_bytes(share.extranonce, sizeof share.extranonce);
    share.nonce[0] = 7;
    char *hex = block_job_assemble(job, &id, &share);
    assert_memory_equal(hex + COUNT_AT, prefix, strlen(prefix));

    uint8_t header[80], coinbase[256];
    const char *coinbase_hex = hex + COUNT_AT + strlen(prefix);
    size_t size = strlen(coinbase_hex) / 2 - (count - 1) * TX_SIZE;
    assert_in_range(size, 60, sizeof coinbase);
    assert_true(block_hex_decode(header, sizeof header, hex));
    assert_true(block_hex_decode(coinbase, size, coinbase_hex));
    assert_non_null(memmem(coinbase, size, share.extranonce, BLOCK_EXTRANONCE_SIZE));
    block_sha256d(leaves[0].bytes, coinbase, size);
    struct block_txid root = plain_root(leaves, count);
    assert_memory_equal(header + 36, root.bytes, sizeof root);
    free(hex);
    free(leaves);
    block_job_release(job);
    json_decref(template);
}

static void any_number_of_transactions_fits(void **state)
{
    (void)state;
    static const struct {
        size_t count;
        const char *prefix;
    } cases[] = {
        {1, "01"},   {2, "02"},   {3, "03"},       {6, "06"},         {127, "7f"},
        {128, "80"}, {252, "fc"}, {253, "fdfd00"}, {65535, "fdffff"}, {65536, "fe00000100"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_block_of(cases[i].count, cases[i].prefix);
}

static void the_signature_goes_into_the_script(void **state)
{
    (void)state;
    json_t *template = plain_template(8388608);
    char signature[BLOCK_SIGNATURE_MAX + 2] = {0};
    memset(signature, 'w', BLOCK_SIGNATURE_MAX);
    const struct block_job_settings settings = {
        .chain = myriad(), .payout = &(struct block_payout){0}, .signature = signature};
    const struct block_job *job = job_with(template, &settings);
    char *hex = block_job_proposal(job);
    assert_memory_equal(hex + SCRIPT_SIZE_AT, "62", 2);
    assert_non_null(strstr(hex, "4b777777"));
    free(hex);
    block_job_release(job);

    struct error error;
    signature[BLOCK_SIGNATURE_MAX] = 'w';
    assert_int_equal(rpc_template_job(&job, &error, template, &settings), BLOCK_JOB_REFUSED);
    assert_says(&error, "--coinbase-sig");
    json_decref(template);
}

static void a_lone_height_is_padded(void **state)
{
    (void)state;
    json_t *template = plain_template(1);
    const struct block_job *job =
        job_for(template, known_chain("bitcoin-gold", BLOCK_REGTEST), NULL);
    char *hex = block_job_proposal(job);
    assert_non_null(strstr(hex, "ffffffff025100ffffffff"));
    free(hex);
    block_job_release(job);
    json_decref(template);
}

static void a_job_outlives_its_template_and_its_maker(void **state)
{
    (void)state;
    json_t *template = plain_template(9);
    json_object_update_new(template, json_pack("{ss si si s[s] s{ss}}", "workid", "w1", "mintime",
                                               1000, "expires", 30, "capabilities", "proposal",
                                               "coinbaseaux", "flags", "c0ffee"));
    const struct block_job *made = job_for(template, myriad(), NULL);
    const struct block_job *job = block_job_hold(made);
    block_job_release(made);
    json_decref(template);
    assert_string_equal(job->workid, "w1");
    assert_int_equal(job->min_time, 1000);
    assert_int_equal(job->expires, 30);
    assert_true(job->takes_proposals);
    assert_int_equal(job->reward, 9007199254740993); /* no double holds it */
    assert_int_equal(job->payee, BLOCK_PAYEE_THROWAWAY);
    assert_string_equal(job->payee_text, "2ND8PB9RrfCaAcjfjP1Y6nAgFd9zWHYX4DN");
    char *hex = block_job_proposal(job);
    assert_non_null(strstr(hex, "03c0ffee"));
    free(hex);
    block_job_release(job);
}

static void check_commitment(const char *name, json_t *fixture)
{
    json_t *template = json_object_get(fixture, "template");
    char offered[2 * 38 + 1];
    snprintf(offered, sizeof offered, "%s", text_of(template, "default_witness_commitment"));
    json_object_del(template, "default_witness_commitment");
    json_object_set_new(template, "version", json_integer(0x400));
    char *hex = proposal_for(template);
    if (!strstr(hex, offered))
        fail_msg("%s: the commitment differs from the node's", name);
    free(hex);
}

static void a_missing_commitment_is_computed(void **state)
{
    (void)state;
    test_each_fixture("[lm]*/*segwit*.json", check_commitment);
}

static void unsafe_work_is_refused(void **state)
{
    (void)state;
    const struct block_chain *mainnet = known_chain("myriadcoin", BLOCK_MAIN);
    json_t *template = plain_template(9);
    assert_no_job(template, mainnet, NULL, BLOCK_JOB_WRONG_PAYEE, "--coinbase-addr");
    assert_no_job(template, known_chain("myriadcoin", BLOCK_TEST), NULL, BLOCK_JOB_WRONG_PAYEE,
                  "--coinbase-addr");
    assert_no_job(template, myriad(), "bcrt1q0rzg6hcr9t3qyfj54jp0qte7hfgc5pewlh2xl4",
                  BLOCK_JOB_WRONG_PAYEE, "segwit is not active");
    json_object_set_new(template, "rules", json_pack("[ss]", "!segwit", "harmless"));
    assert_no_job(template, known_chain("litecoin", BLOCK_REGTEST),
                  "rltc1pxrl53v49cer4n4v5klq87d8tq2qcckma0lg5qyxnyl03n3tpv3vs9fpzv2",
                  BLOCK_JOB_WRONG_PAYEE, "taproot is not active");
    json_object_set_new(template, "rules", json_pack("[ss]", "!segwit", "!signet"));
    assert_no_job(template, mainnet, myriad_legacy, BLOCK_JOB_REFUSED, "\"signet\"");
    json_decref(template);

    template = recorded_template("myriad/template-wrong-algorithm.json");
    assert_no_job(template, myriad(), NULL, BLOCK_JOB_REFUSED, "algo=groestl");
    json_decref(template);

    template = recorded_template("bitcoin-gold/48-5-height-1.json");
    json_object_set_new(template, "equihashn", json_integer(150));
    assert_no_job(template, known_chain("bitcoin-gold", BLOCK_REGTEST), NULL, BLOCK_JOB_REFUSED,
                  "Equihash 150,5");
    json_decref(template);
}

static void faults_name_their_field(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"height\":null}", "height is missing"},
        {"{\"height\":-1}", "height is out of range"},
        {"{\"curtime\":\"now\"}", "curtime is not a whole number"},
        {"{\"coinbasevalue\":1.5}", "coinbasevalue is not a whole number"},
        {"{\"bits\":\"207fff\"}", "bits is not 8 hex digits"},
        {"{\"bits\":\"20ffffff\"}", "bits is not a valid target"},
        {"{\"previousblockhash\":\"00\"}", "previousblockhash is not 64"},
        {"{\"rules\":[1]}", "rules has an entry"},
        {"{\"equihashn\":144}", "equihashk is missing"},
        {"{\"coinbaseaux\":{\"flags\":\"xx\"}}", "coinbaseaux"},
        {"{\"default_witness_commitment\":\"51\"}", "default_witness_commitment"},
        {"{\"mweb\":\"zz\"}", "mweb is not hex"},
        {"{\"transactions\":[{\"data\":\"01\"},7]}", "transactions[1].data is missing"},
        {"{\"transactions\":[{\"data\":\"012\"}]}", "transactions[0].data has an odd"},
        {"{\"transactions\":[{\"data\":\"0\\\"\"}]}", "transactions[0].data is not hex"},
        {"{\"coinbasetxn\":{\"data\":\"0100000001\"}}", "coinbasetxn.data is not a coinbase"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *template = plain_template(9);
        assert_int_equal(json_object_update_new(template, json_loads(cases[i][0], 0, NULL)), 0);
        assert_no_job(template, myriad(), NULL, BLOCK_JOB_MALFORMED, cases[i][1]);
        json_decref(template);
    }
    assert_no_job(json_null(), myriad(), NULL, BLOCK_JOB_MALFORMED, "not an object");
}

static void transactions_must_match_their_ids(void **state)
{
    (void)state;
    static const char *const keys[] = {"txid", "hash"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_t *template = recorded_template("myriad/regtest-one-segwit-tx.json");
        json_object_set(json_array_get(json_object_get(template, "transactions"), 0), keys[i],
                        json_object_get(template, "previousblockhash"));
        assert_no_job(template, myriad(), NULL, BLOCK_JOB_MALFORMED, "does not match its");
        json_decref(template);
    }
    json_t *template = recorded_template("bitcoinz/48-5-funding-streams-transactions.json");
    json_array_remove(json_object_get(template, "transactions"), 0);
    assert_no_job(template, known_chain("bitcoinz", BLOCK_REGTEST), NULL, BLOCK_JOB_MALFORMED,
                  "merkleroot");
    json_decref(template);
}

/* Outputs: an amount, then a script with its size. KEY is the curve's generator. */
#define LARGE "00e1f50500000000"
#define DUST "0100000000000000"
#define USER "1976a914751e76e8199196d454941c45d1b3a323f1433bd688ac"
#define KEY "23210279be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798ac"
#define FUND "17a914d45cb1adffb5215a42720532a076f02c7c778c9087"
#define INPUT                                                                                      \
    "010000000000000000000000000000000000000000000000000000000000000000ffffffff025100ffffffff"
#define V4 "0400008085202f89" INPUT
#define V4_END "0000000009000000"
#define V6 "06000080ffffffff5b16a5370000000009000000"

static const char zcash_user[] = "t1UYsZVJkLPeMjxEtACvSxfWuNmddpWfxzs";
static const char zcash_fund[] = "t3dvVE3SQEi7kqNzwrfNePxZ1d4hUyztBA1";
static const char zcash_shielded[] =
    "zs1z7rejlpsa98s2rrrfkwmaxu53e4ue0ulcrw0h4x5g8jl04tak0d3mm47vdtahatqrlkngh9slya";

static json_t *template_with(const char *coinbase)
{
    json_t *template = plain_template(9), *tx = json_pack("{ss}", "data", coinbase);
    if (strncmp(coinbase, "06", 2) == 0)
        json_object_set(tx, "hash", json_object_get(template, "previousblockhash"));
    json_object_set_new(template, "coinbasetxn", tx);
    return template;
}

static void assert_payee(const json_t *template, const char *address, enum block_payee payee,
                         const char *text, uint64_t reward)
{
    const struct block_job *job = job_for(template, known_chain("zcash", BLOCK_MAIN), address);
    assert_int_equal(job->payee, payee);
    assert_non_null(strstr(job->payee_text, text));
    assert_int_equal(job->reward, reward);
    assert_null(job->coinbase.bytes);
    block_job_release(job);
}

static void the_miners_part_must_reach_the_address(void **state)
{
    (void)state;
    static const char *const coinbases[] = {
        "01000000" INPUT "02" LARGE USER DUST FUND "11111111",
        V4 "02" LARGE USER "00c2eb0b00000000" FUND V4_END "0000000000000000000000",
        V4 "02" LARGE KEY DUST FUND V4_END "0000000000000000000000",
        V6 INPUT "02" LARGE USER DUST FUND "00000000",
        V6 DUST INPUT "02" LARGE USER DUST FUND "00000000",
    };
    const struct block_chain *zcash = known_chain("zcash", BLOCK_MAIN);
    for (size_t i = 0; i < COUNT_OF(coinbases); i++) {
        json_t *template = template_with(coinbases[i]);
        assert_payee(template, zcash_user, BLOCK_PAYEE_CHECKED, zcash_user, 100000000);
        assert_payee(template, NULL, BLOCK_PAYEE_NODE, zcash_user, 100000000);
        assert_no_job(template, zcash, zcash_fund, BLOCK_JOB_WRONG_PAYEE, "miner_address");
        assert_no_job(template, zcash, zcash_shielded, BLOCK_JOB_WRONG_PAYEE, zcash_user);
        json_decref(template);
    }
}

static void assert_target(json_t *template, const char *stated, const char *expected)
{
    json_object_set_new(template, "target", json_string(stated));
    const struct block_job *job = job_for(template, myriad(), NULL);
    assert_string_equal(block_display(job->target.bytes).text, expected);
    assert_int_equal(job->bits, 0x207fffff);
    block_job_release(job);
}

static void a_staked_chain_states_the_target_for_work(void **state)
{
    (void)state;
    static const char bits[] = "7fffff0000000000000000000000000000000000000000000000000000000000";
    static const char hard[] = "0000ff00000000000000000000000000000000000000000000000000000000ff";
    static const char easy[] = "8000000000000000000000000000000000000000000000000000000000000000";
    json_t *template = plain_template(100);
    assert_target(template, hard, hard);
    assert_target(template, easy, bits);
    json_object_set_new(template, "ac_staked", json_integer(100));
    assert_target(template, hard, hard);
    assert_target(template, easy, easy);
    json_object_set_new(template, "height", json_integer(101));
    assert_no_job(template, myriad(), NULL, BLOCK_JOB_REFUSED, "ac_staked=100");
    json_object_set_new(template, "ac_staked", json_integer(99));
    assert_target(template, hard, hard);
    json_object_set_new(template, "target", json_sprintf("%064d", 0));
    assert_no_job(template, myriad(), NULL, BLOCK_JOB_MALFORMED, "target");
    json_decref(template);
}

static void unreadable_shielded_bundles_are_not_checkable(void **state)
{
    (void)state;
    static const char *const coinbases[] = {
        V4 "01" LARGE FUND V4_END "001f0afaffffffff0001abcd",
        V6 INPUT "01" LARGE FUND "000001abcd",
        V6 INPUT "00000001abcd",
    };
    for (size_t i = 0; i < COUNT_OF(coinbases); i++) {
        json_t *template = template_with(coinbases[i]);
        assert_payee(template, NULL, BLOCK_PAYEE_SHIELDED, "not checkable", 0);
        assert_payee(template, zcash_shielded, BLOCK_PAYEE_SHIELDED, "not checkable", 0);
        assert_no_job(template, known_chain("zcash", BLOCK_MAIN), zcash_fund, BLOCK_JOB_WRONG_PAYEE,
                      "pays a shielded address");
        json_decref(template);
    }
}

static void a_nodes_coinbase_leaves_a_short_header_only_its_nonce(void **state)
{
    (void)state;
    json_t *template = template_with("01000000" INPUT "01" LARGE USER "00000000");
    const struct block_job *job = job_for(template, myriad(), NULL);
    uint8_t one[BLOCK_INPUT_MAX], other[BLOCK_INPUT_MAX];
    block_job_input(job, one, &(struct block_share){.extranonce = {1}});
    block_job_input(job, other, &(struct block_share){.extranonce = {2}});
    assert_int_equal(job->coinbase.extranonce_size, 0);
    assert_memory_equal(one, other, 80);
    block_job_release(job);
    json_decref(template);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heights_are_pushed_as_a_script_would),
        cmocka_unit_test(any_number_of_transactions_fits),
        cmocka_unit_test(the_signature_goes_into_the_script),
        cmocka_unit_test(a_lone_height_is_padded),
        cmocka_unit_test(a_job_outlives_its_template_and_its_maker),
        cmocka_unit_test(a_missing_commitment_is_computed),
        cmocka_unit_test(unsafe_work_is_refused),
        cmocka_unit_test(faults_name_their_field),
        cmocka_unit_test(transactions_must_match_their_ids),
        cmocka_unit_test(the_miners_part_must_reach_the_address),
        cmocka_unit_test(a_staked_chain_states_the_target_for_work),
        cmocka_unit_test(unreadable_shielded_bundles_are_not_checkable),
        cmocka_unit_test(a_nodes_coinbase_leaves_a_short_header_only_its_nonce),
    };
    return cmocka_run_group_tests(tests, known_chains_load, known_chains_free);
}
