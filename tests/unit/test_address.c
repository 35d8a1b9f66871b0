/* Addresses, against what real nodes and the specifications say of them. */
#include "block/bech32.h"
#include "tests/unit/known_chains.h"

static const struct {
    const char *chain;
    enum block_network network;
    const char *address, *script;
} sound[] = {
    {"bitcoin-gold", BLOCK_MAIN, "GK2nnAwgfBSEo3mtVKjyb5fcsaicU16uJY",
     "76a9140d0653811d8f0408a6e2d617cd35a82797e3a93c88ac"},
    {"bitcoin-gold", BLOCK_REGTEST, "btgrt1qp5r98qga3uzq3fhz6ctu6ddgy7t782fu7qdxdc",
     "00140d0653811d8f0408a6e2d617cd35a82797e3a93c"},
    {"myriadcoin", BLOCK_REGTEST, "2N5LAYfQ7u9wjarZJfWuHk18aw5USKrHH63",
     "a9148490b7585b14a2cd8638355a3736d81c2df2744987"},
    {"bitcoinz", BLOCK_REGTEST, "tmPyXXEa4P4hAwhBGeaqVx3ThKfrWZ1z5yJ",
     "76a9149c7081d82b646f29118a3de1991a895c8aefb7ac88ac"},
    {"komodo", BLOCK_MAIN, "RPYNGaYocuCeGpJ8Wbhm462EEJ3CxFqKwV",
     "76a9149c7081d82b646f29118a3de1991a895c8aefb7ac88ac"},
};

static void assert_pays(const struct block_chain *chain, const char *address, const char *script)
{
    struct block_payout payout = payout_to(chain, address);
    char text[BLOCK_ADDRESS_SIZE];
    block_hex_encode(text, payout.script, payout.script_size);
    assert_string_equal(text, script);
    block_address_format(chain, text, payout.script, payout.script_size);
    assert_int_equal(strcasecmp(text, address), 0);
}

static void assert_refused(const struct block_chain *chain, const char *address, const char *words)
{
    struct block_payout payout;
    struct error error;
    if (block_payout_from_address(chain, &payout, &error, &known_chains, address))
        fail_msg("%s was accepted", address);
    assert_says(&error, words);
}

static void addresses_give_the_nodes_scripts(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(sound); i++)
        assert_pays(known_chain(sound[i].chain, sound[i].network), sound[i].address,
                    sound[i].script);
}

static void every_slip_of_one_character_is_caught(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(sound); i++)
        for (size_t place = 0; sound[i].address[place]; place++) {
            const struct block_chain *chain = known_chain(sound[i].chain, sound[i].network);
            char typed[BLOCK_ADDRESS_SIZE];
            snprintf(typed, sizeof typed, "%s", sound[i].address);
            typed[place] = (char)(typed[place] ^ (1 + test_random() % 255));
            assert_refused(chain, typed, "cannot be paid");
        }
}

/* From BIP 350, and Bitcoin's first address for its leading zero. */
static void published_vectors_hold(void **state)
{
    (void)state;
    struct block_chain bitcoin = {.bech32 = "bc", .witness_max = 1, .p2pkh = {1, {"00"}}};
    assert_pays(&bitcoin, "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa",
                "76a91462e907b15cbf27d5425399ebf6f0fb50ebb88f1888ac");
    assert_pays(&bitcoin, "BC1QW508D6QEJXTDG4Y5R3ZARVARY0C5XW7KV8F3T4",
                "0014751e76e8199196d454941c45d1b3a323f1433bd6");
    assert_pays(&bitcoin, "bc1p0xlxvlhemja6c4dqv22uapctqupfhlxm9h8z3k2e72q4k9hcz7vqzk5jj0",
                "512079be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798");
    static const char *const unsound[][2] = {
        {"bc1p0xlxvlhemja6c4dqv22uapctqupfhlxm9h8z3k2e72q4k9hcz7vqh2y7hd", "wrong kind"},
        {"bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kemeawh", "wrong kind"},
        {"bc1p38j9r5y49hruaue7wxjce0updqjuyyx0kh56v8s25huc6995vvpql3jow4", "character 60"},
        {"BC130XLXVLHEMJA6C4DQV22UAPCTQUPFHLXM9H8Z3K2E72Q4K9HCZ7VQ7ZWS8R", "witness version"},
        {"bc1pw5dgrnzv", "wrong length"},
        {"BC1QR508D6QEJXTDG4Y5R3ZARVARYV98GJ9P", "wrong length"},
        {"bc1p0xlxvlhemja6c4dqv22uapctqupfhlxm9h8z3k2e72q4k9hcz7v07qwwzcrf", "padding"},
        {"bc1qW508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4", "upper and lower"},
        {"bc1gmk9yu", "witness version"},
        {"BC1SW50QGDZ25J", "anyone could spend"},
        {"bc1pw508d6qejxtdg4y5r3zarvary0c5xw7kw508d6qejxtdg4y5r3zarvary0c5xw7kt5nd6y", "40 bytes"},
    };
    for (size_t i = 0; i < COUNT_OF(unsound); i++)
        assert_refused(&bitcoin, unsound[i][0], unsound[i][1]);
}

static void refusals_name_the_cause(void **state)
{
    (void)state;
    const struct block_chain *myriad = known_chain("myriadcoin", BLOCK_MAIN);
    assert_refused(myriad, "MFeEfhVqChAoyuePucrZXR17sJnYR4ACmw", "checksum");
    assert_refused(myriad, "MFeEfhVqChAoyuePucrZXR17sJnYR4ACm0", "character 34");
    assert_refused(myriad, "cYVA5ppnBYn74NwgqZWfxBM1nUaPU1Dhbr", "another network, test");
    assert_refused(myriad, "GK2nnAwgfBSEo3mtVKjyb5fcsaicU16uJY", "Bitcoin Gold (main)");
    assert_refused(myriad, "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa", "another chain");
    assert_refused(myriad, "", "length");

    char text[BLOCK_BECH32_SIZE + 100] = {0};
    block_bech32_encode(text, "my", 1, (uint8_t[32]){1}, 32);
    assert_refused(myriad, text, "witness version 1");
    memset(text, 'z', sizeof text - 1);
    assert_refused(myriad, text, "too long");
}

static void a_nodes_script_must_be_standard_and_safe(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {NULL, "no script"},
        {"", "no script"},
        {"51", "not a standard"},
        {"76a9149c7081d82b646f29118a3de1991a895c8aefb7ac8851", "not a standard"},
        {"512079be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798", "anyone"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct block_payout payout;
        struct error error;
        assert_false(block_payout_from_script(known_chain("generic", BLOCK_MAIN), &payout, &error,
                                              "address", cases[i][0]));
        assert_says(&error, cases[i][1]);
    }
}

static void random_scripts_survive_the_round_trip(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 1000; round++) {
        const struct block_chain *chain = &known_chains.items[test_random() % known_chains.count];
        struct block_destination to = {.kind = 1 + test_random() % 3, .size = 20};
        if (!chain->p2pkh.count || (to.kind == BLOCK_SCRIPT_WITNESS && !*chain->bech32))
            continue;
        test_random_bytes(to.hash, to.size);
        uint8_t script[BLOCK_SCRIPT_MAX];
        char address[BLOCK_ADDRESS_SIZE], hex[2 * BLOCK_SCRIPT_MAX + 1];
        size_t size = block_script_write(script, &to);
        block_address_format(chain, address, script, size);
        block_hex_encode(hex, script, size);
        assert_pays(chain, address, hex);
    }
}

static void a_private_key_is_not_quoted(void **state)
{
    (void)state;
    static const char *const keys[] = {"5HpHagT65TZzG1PH3CSu63k8DbpvD8s5ip4nEB3kEsreAnchuDf",
                                       "KwDiBf89QgGbjEhKnhXJuH7LrciVrZi3qYjgd9M7rFU73sVHnoWn"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct block_payout payout;
        struct error error;
        assert_false(block_payout_from_address(known_chain("bitcoin-gold", BLOCK_MAIN), &payout,
                                               &error, &known_chains, keys[i]));
        assert_says(&error, "private key");
        assert_null(strstr(error.text, keys[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_give_the_nodes_scripts),
        cmocka_unit_test(every_slip_of_one_character_is_caught),
        cmocka_unit_test(published_vectors_hold),
        cmocka_unit_test(refusals_name_the_cause),
        cmocka_unit_test(a_nodes_script_must_be_standard_and_safe),
        cmocka_unit_test(random_scripts_survive_the_round_trip),
        cmocka_unit_test(a_private_key_is_not_quoted),
    };
    return cmocka_run_group_tests(tests, known_chains_load, known_chains_free);
}
