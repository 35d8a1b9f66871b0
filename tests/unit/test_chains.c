/* Chain sections, and telling a node's chain from its replies. */
#include "tests/unit/known_chains.h"

static const char zcash_main[] = "00040fe8ec8471911baa1db1266ea15dd06b4a8a5c453883c000b031973dce08";
static const char zcash_regtest[] =
    "029f11d80ef9765602235e1bc9727e3eb6ba20839319f761fee920d63401e327";
static const char komodo_main[] =
    "027e3758c3a65b12aa1046462b486d0a63bfa1beae327897f56c5cfb7daaae71";
static const char gemlink_main[] =
    "00068b35729d9d2b0c294ff1fe9af0094740524311a131de40e7f705e4c29a5b";
static const char zero_main[] = "068cbb5db6bc11be5b93479ea4df41fa7e012e92ca8603c315f9b1a2202205c6";
static const char bitcoin_main[] =
    "000000000019d6689c085ae165831e934ff763ae46a2a6c172b3f1b60a8ce26f";
static const char myriad_main[] =
    "00000ffde4c020b5938441a0ea3d314bf619eff0b38f32f78f7583cffa1ea485";
static const char digibyte_main[] =
    "7497ea1b465eb39f1c8f507bc877078fe016d6fcb6dfad3a64c98dcc6e1e8496";

static struct block_chain recognised(struct block_identity node, struct block_choice choice)
{
    struct block_chain chain;
    struct error error;
    if (!block_chains_recognise(&known_chains, &chain, &error, &node, &choice))
        fail_msg("%s", error.text);
    return chain;
}

static void assert_unrecognised(struct block_identity node, struct block_choice choice,
                                const char *words)
{
    struct block_chain chain;
    struct error error;
    assert_false(block_chains_recognise(&known_chains, &chain, &error, &node, &choice));
    assert_says(&error, words);
}

static void assert_pow(const struct block_chain *chain, uint32_t height, const char *stated,
                       const char *name, const char *pers)
{
    struct block_pow pow;
    struct error error;
    assert_true(
        block_chain_pow(chain, &pow, &error, height, stated ? block_algorithm_find(stated) : NULL));
    assert_string_equal(pow.algorithm->name, name);
    assert_string_equal(pow.pers, pers);
}

static void assert_no_pow(const struct block_chain *chain, uint32_t height, const char *stated,
                          const char *words)
{
    struct block_pow pow;
    struct error error;
    assert_false(
        block_chain_pow(chain, &pow, &error, height, stated ? block_algorithm_find(stated) : NULL));
    assert_says(&error, words);
}

static void set(const char *section, const char *key, const char *value)
{
    struct error error;
    if (!chains_set(&known_chains, &error, section, key, value))
        fail_msg("%s", error.text);
}

static void nodes_are_recognised(void **state)
{
    (void)state;
    static const struct {
        struct block_identity node;
        const char *name;
        enum block_network network;
    } cases[] = {
        {{"/Satoshi:0.18.1/", myriad_main, "main", NULL}, "myriadcoin", BLOCK_MAIN},
        {{"/Bitcoin Gold:0.21.3/", bitcoin_main, "main", NULL}, "bitcoin-gold", BLOCK_MAIN},
        {{"/LitecoinCore:0.21.2.1/", "", "regtest", NULL}, "litecoin", BLOCK_REGTEST},
        {{"/Zebra:6.3.0/", zcash_main, "main", NULL}, "zcash", BLOCK_MAIN},
        {{"/Zebra:6.3.0/", zcash_regtest, "test", NULL}, "zcash", BLOCK_REGTEST},
        {{"/MagicBean:6.20.0/", zcash_regtest, "regtest", NULL}, "zcashd", BLOCK_REGTEST},
        {{"/YcashCpp-wr:4.5.0/", zcash_main, "main", NULL}, "ycash", BLOCK_MAIN},
        {{"/MagicBean:0.9.0/", zcash_regtest, "regtest", "KMD"}, "komodo", BLOCK_REGTEST},
        {{"/MagicBean:0.9.0/", komodo_main, "main", "KMD"}, "komodo", BLOCK_MAIN},
        {{"/MagicBean:0.9.0/", komodo_main, "main", "SOLO"}, "komodo-smart-chain", BLOCK_MAIN},
        {{"/MagicBean:0.9.2/", zcash_regtest, "regtest", "SOLO"},
         "komodo-smart-chain",
         BLOCK_REGTEST},
        {{"/Dabloon:5.9.3/", komodo_main, "main", "PIRATE"}, "pirate", BLOCK_MAIN},
        {{"/MagicBean:4.2.4/", gemlink_main, "main", NULL}, "gemlink", BLOCK_MAIN},
        {{"/Ambrym:3.3.1/", zero_main, "main", NULL}, "zero", BLOCK_MAIN},
        {{"/Árni Magnússon:2022.06.1.0/", "", "test", NULL}, "auroracoin", BLOCK_TEST},
        {{"/DigiByte:9.26.2/", "", "test", NULL}, "digibyte", BLOCK_TEST},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct block_chain chain = recognised(cases[i].node, (struct block_choice){0});
        assert_string_equal(chain.name, cases[i].name);
        assert_int_equal(chain.network, cases[i].network);
        const char *coin = known_chain(chain.name, BLOCK_MAIN)->coin;
        chain = recognised(cases[i].node, (struct block_choice){.chain = coin});
        assert_string_equal(chain.name, cases[i].name);
    }
}

static void other_nodes_are_refused_with_the_reason(void **state)
{
    (void)state;
    const struct block_choice none = {0};
    const struct block_identity bitcoin = {"/Satoshi:29.0/", bitcoin_main, "main", NULL};
    const struct block_identity ycash = {"/YcashCpp:4.5.0/", zcash_main, "main", NULL};
    assert_unrecognised(bitcoin, none, "--algo");
    assert_unrecognised((struct block_identity){0}, none, "not known");
    assert_unrecognised(bitcoin, (struct block_choice){.chain = "dogecoin"}, "bitcoin-gold");
    assert_unrecognised(ycash, (struct block_choice){.chain = "zcash"}, "serves Ycash");
    assert_unrecognised(bitcoin, (struct block_choice){.chain = "myriadcoin"}, "genesis block");
    assert_unrecognised(ycash, (struct block_choice){.pers = "short"}, "8 characters");
    assert_unrecognised((struct block_identity){"/verge:26.7.0/", "", "main", NULL},
                        (struct block_choice){.algorithm = "myr-gr"}, "signed");
    assert_unrecognised((struct block_identity){"/DigiByte:9/", digibyte_main, "main", NULL}, none,
                        "Odocrypt");
}

static void every_chain_has_its_spacing_and_few_have_asics(void **state)
{
    (void)state;
    static const struct block_words with_asics = {4, {"zcash", "komodo", "pirate", "litecoin"}};
    for (size_t i = 0; i < known_chains.count; i++) {
        const struct block_chain *chain = &known_chains.items[i];
        if (chain->pow.count && !chain->spacing)
            fail_msg("%s has no spacing", chain->name);
        assert_int_equal(chain->asics, chain->network == BLOCK_MAIN &&
                                           block_words_contain(&with_asics, chain->coin));
    }
}

static void the_user_settles_an_unknown_node(void **state)
{
    (void)state;
    const struct block_identity fork = {"/Fork:1/", zcash_regtest, "test", NULL};
    struct block_chain chain = recognised(fork, (struct block_choice){.chain = "Zcash"});
    assert_int_equal(chain.network, BLOCK_REGTEST);
    chain = recognised(fork, (struct block_choice){.algorithm = "192,7", .pers = "ZERO_PoW"});
    assert_int_equal(chain.network, BLOCK_TEST);
    assert_pow(&chain, 5, NULL, "equihash192_7", "ZERO_PoW");
    assert_no_pow(&chain, 5, "144,5", "--algo");
    chain = recognised(fork, (struct block_choice){.pers = "ZERO_PoW"});
    assert_pow(&chain, 5, "144,5", "equihash144_5", "ZERO_PoW");
    assert_no_pow(&chain, 5, NULL, "give --algo");
    chain = recognised(fork, (struct block_choice){.chain = "myriadcoin", .algorithm = "scrypt"});
    assert_no_pow(&chain, 5, NULL, "mined with myr-gr");
}

/* Regtest is where a reward may be thrown away. */
static void a_node_that_says_main_is_never_regtest(void **state)
{
    (void)state;
    const struct block_identity node = {"/Zebra:6.3.0/", zcash_regtest, "main", NULL};
    assert_int_equal(recognised(node, (struct block_choice){0}).network, BLOCK_MAIN);
    assert_int_equal(recognised(node, (struct block_choice){.chain = "zcash"}).network, BLOCK_MAIN);
}

static void smart_chains_are_different_coins(void **state)
{
    (void)state;
    struct block_identity node = {"/MagicBean:0.9.0/", komodo_main, "main", "SOLO"};
    assert_string_equal(recognised(node, (struct block_choice){0}).coin, "SOLO");
    const struct block_identity regtest = {"/MagicBean:0.9.2/", zcash_regtest, "regtest", "SOLO"};
    assert_string_equal(recognised(regtest, (struct block_choice){0}).coin, "SOLO");
    node.info_name = "KMD";
    assert_string_equal(recognised(node, (struct block_choice){0}).coin, "komodo");
}

/* A proposal does not show the fault, since it skips the work. */
static void an_unlisted_chain_must_offer_groestl(void **state)
{
    (void)state;
    set("chain fork", "pow", "0:myr-gr");
    const struct block_choice choices[] = {{.algorithm = "myr-gr"}, {.chain = "fork"}};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        struct block_chain chain = recognised((struct block_identity){0}, choices[i]);
        assert_true(block_chain_owns_version(&chain, 0x20000402));
        assert_false(block_chain_owns_version(&chain, 0x20000002)); /* scrypt */
        assert_false(block_chain_owns_version(&chain, 0x20000602)); /* Skein */
    }
    set("chain fork", "version_mask", "0x0e00");
    set("chain fork", "version_value", "0x0600");
    assert_true(block_chain_owns_version(known_chain("fork", BLOCK_MAIN), 0x20000602));
}

static void work_follows_the_height(void **state)
{
    (void)state;
    assert_pow(known_chain("ycash", BLOCK_MAIN), 569999, NULL, "equihash200_9", "ZcashPoW");
    assert_pow(known_chain("ycash", BLOCK_MAIN), 570000, NULL, "equihash192_7", "ZcashPoW");
    assert_pow(known_chain("gemlink", BLOCK_MAIN), 4000000, NULL, "equihash144_5", "sngemPoW");
    assert_pow(known_chain("gemlink", BLOCK_TEST), 1, NULL, "equihash144_5", "sngemPoW");
    assert_pow(known_chain("gemlink", BLOCK_REGTEST), 1, NULL, "equihash48_5", "ZcashPoW");
    assert_pow(known_chain("zero", BLOCK_REGTEST), 1, NULL, "equihash48_5", "ZERO_PoW");
    assert_pow(known_chain("zclassic", BLOCK_REGTEST), 1, NULL, "equihash48_5", "ZcashPoW");
    assert_pow(known_chain("bitcoin-gold", BLOCK_REGTEST), 2001, "144,5", "equihash144_5",
               "BgoldPoW");
    assert_no_pow(known_chain("bitcoin-gold", BLOCK_MAIN), 491406, "200,9", "SHA-256");
    assert_pow(known_chain("digibyte", BLOCK_REGTEST), 600, NULL, "myr-gr", "");
    assert_no_pow(known_chain("digibyte", BLOCK_REGTEST), 601, NULL, "101 to 600");
    assert_no_pow(known_chain("auroracoin", BLOCK_REGTEST), 145, NULL, "scrypt");

    static const unsigned limits[][2] = {{200, 0}, {201, 6}, {250, 6},
                                         {251, 3}, {601, 3}, {602, 6}};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        assert_int_equal(block_chain_run_limit(known_chain("myriadcoin", BLOCK_TEST), limits[i][0]),
                         limits[i][1]);
    assert_int_equal(block_chain_min_gap(known_chain("gemlink", BLOCK_MAIN), 3270499), 20);
    assert_int_equal(block_chain_min_gap(known_chain("gemlink", BLOCK_MAIN), 3270500), 8);
    assert_int_equal(block_chain_min_gap(known_chain("zero", BLOCK_MAIN), 3270500), 0);
}

static void a_section_adds_or_changes_a_chain(void **state)
{
    (void)state;
    assert_true(chains_owns_section(" Chain zero"));
    assert_false(chains_owns_section("chains"));
    set("chain zero", "like", "bitcoinz");
    set("Chain Zero ", "Subversion", "Ambrym");
    set("chain zero", "pow", "0:192,7:ZERO_PoW");
    set("chain litecoin", "regtest.rpc_port", "0x10");
    const struct block_identity node = {"/Ambrym:3/", "", "main", NULL};
    struct block_chain chain = recognised(node, (struct block_choice){0});
    assert_pow(&chain, 800000, NULL, "equihash192_7", "ZERO_PoW");
    assert_int_equal(chain.layout, BLOCK_LAYOUT_THIRD_HASH);
    assert_string_equal(chain.datadir, "");
    assert_int_equal(known_chain("litecoin", BLOCK_REGTEST)->rpc_port, 16);
    assert_int_equal(known_chain("litecoin", BLOCK_MAIN)->rpc_port, 9332);

    set("chain Bitcoin_Gold", "maturity", "7");
    assert_int_equal(known_chain("bitcoin-gold", BLOCK_MAIN)->maturity, 7);

    set("chain twin", "subversion", "ambrym");
    assert_unrecognised(node, (struct block_choice){0}, "zero or twin");
    chain = recognised(node, (struct block_choice){.chain = "twin"});
    assert_string_equal(chain.name, "twin");
}

static void bad_lines_are_errors(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {"chain", "title", "x", "[chain NAME]"},
        {"chain two words", "title", "x", "[chain NAME]"},
        {"chain x", "like", "nothing", "unknown chain"},
        {"chain litecoin", "like", "ycash", "first key"},
        {"chain x", "colour", "red", "unknown key"},
        {"chain x", "signet.title", "x", "unknown key"},
        {"chain x", "rpc_port", "65536", "0 to 65535"},
        {"chain x", "maturity", "-1", "not a number"},
        {"chain x", "maturity", "", "not a number"},
        {"chain x", "layout", "round", "bitcoin-gold"},
        {"chain x", "genesis", "abc", "64 hex digits"},
        {"chain x", "p2pkh", "38", "0x1cb8"},
        {"chain x", "rules", "mweb, segwit", "commas"},
        {"chain x", "pow", "myr-gr", "first height"},
        {"chain x", "pow", "0:sha256", "unknown algorithm"},
        {"chain x", "pow", "0:zhash:x", "8 characters"},
        {"chain x", "run_limits", "9:1 9:2", "must rise"},
        {"chain x", "ticker", "a ticker of more than 31 characters", "longer than 31"},
    };
    set("chain litecoin", "maturity", "100");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_false(chains_set(&known_chains, &error, cases[i][0], cases[i][1], cases[i][2]));
        assert_says(&error, cases[i][3]);
    }
}

static void amounts_are_exact(void **state)
{
    (void)state;
    static const struct {
        uint64_t amount;
        const char *text;
    } cases[] = {
        {0, "0 ZEC"},
        {1, "0.00000001 ZEC"},
        {1250000000, "12.5 ZEC"},
        {1000000000, "10 ZEC"},
        {UINT64_MAX, "184467440737.09551615 ZEC"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct block_amount_text shown =
            block_chain_amount(known_chain("zcashd", BLOCK_MAIN), cases[i].amount);
        assert_string_equal(shown.text, cases[i].text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_are_recognised),
        cmocka_unit_test(other_nodes_are_refused_with_the_reason),
        cmocka_unit_test(every_chain_has_its_spacing_and_few_have_asics),
        cmocka_unit_test(the_user_settles_an_unknown_node),
        cmocka_unit_test(a_node_that_says_main_is_never_regtest),
        cmocka_unit_test(smart_chains_are_different_coins),
        cmocka_unit_test(an_unlisted_chain_must_offer_groestl),
        cmocka_unit_test(work_follows_the_height),
        cmocka_unit_test(a_section_adds_or_changes_a_chain),
        cmocka_unit_test(bad_lines_are_errors),
        cmocka_unit_test(amounts_are_exact),
    };
    return cmocka_run_group_tests(tests, known_chains_load, known_chains_free);
}
