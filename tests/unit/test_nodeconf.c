/* Nodes' configuration files. The rules are those of Bitcoin Core, zcashd and Zebra. */
#include "rpc/discovery/settings.h"
#include "tests/unit/home_support.h"

static struct rpc_nodeconf conf;

static bool try_text(enum block_dialect dialect, enum block_network network, const char *text)
{
    struct block_chain chain = {.network = network, .dialect = dialect, .rpc_port = 1000 + network};
    if (network != BLOCK_MAIN && dialect != BLOCK_DIALECT_TOML)
        snprintf(chain.subdir, sizeof chain.subdir, "%s", block_network_names[network]);
    home_write("node/conf", text);
    snprintf(chain.name, sizeof chain.name, "fork");
    const struct rpc_nodefiles files = {.datadir = "node", .conf = "node/conf"};
    return rpc_nodeconf_read(&conf, &home.error, &chain, &files);
}

static const struct rpc_nodeconf *read_text(enum block_dialect dialect, enum block_network network,
                                            const char *text)
{
    if (!try_text(dialect, network, text))
        fail_msg("%s", home.error.text);
    return &conf;
}

static const struct rpc_nodeconf *core(enum block_network network, const char *text)
{
    return read_text(BLOCK_DIALECT_CORE, network, text);
}

static void empty_file_gives_the_defaults(void **state)
{
    (void)state;
    assert_true(core(BLOCK_MAIN, "")->is_selected);
    assert_string_equal(conf.cookie_path, "node/.cookie");
    assert_false(core(BLOCK_REGTEST, "")->is_selected);
    assert_string_equal(conf.cookie_path, "node/regtest/.cookie");
    assert_string_equal(conf.host, "127.0.0.1");
    assert_int_equal(conf.port, 1002);
}

static void values_have_no_quoting(void **state)
{
    (void)state;
    core(BLOCK_MAIN, " rpcuser = me # too\r\nrpcpassword=\"a=b;c\"\r\nrpcpassword=second\r\n");
    assert_string_equal(conf.user, "me");
    assert_string_equal(conf.password, "\"a=b;c\"");
}

static void sections_come_before_the_top_level(void **state)
{
    (void)state;
    const char *text = "rpcport=1\nrpcuser=top\ntest.rpcport=2\n[regtest]\nrpcuser=section\n";
    assert_int_equal(core(BLOCK_MAIN, text)->port, 1);
    assert_int_equal(core(BLOCK_TEST, text)->port, 2);
    assert_string_equal(conf.user, "top");
    assert_int_equal(core(BLOCK_REGTEST, text)->port, 1002); /* the top level's is for main only */
    assert_string_equal(conf.user, "section");

    assert_int_equal(read_text(BLOCK_DIALECT_FLAT, BLOCK_REGTEST, text)->port, 1);
    assert_string_equal(conf.user, "top");
}

static void network_is_selected_as_core_does(void **state)
{
    (void)state;
    assert_true(core(BLOCK_REGTEST, "regtest=0\nregtest=1\n")->is_selected);
    assert_true(core(BLOCK_REGTEST, "chain=regtest\n")->is_selected);
    assert_true(core(BLOCK_TEST, "testnet=\n")->is_selected);
    assert_true(core(BLOCK_MAIN, "testnet=true\n")->is_selected);
    assert_true(core(BLOCK_MAIN, "regtest=1\nnoregtest=1\n")->is_selected);
    assert_true(core(BLOCK_MAIN, "[regtest]\nregtest=1\n")->is_selected);
    assert_false(core(BLOCK_MAIN, "signet=1\n")->is_selected);
}

static void negation_forgets_earlier_values(void **state)
{
    (void)state;
    assert_string_equal(core(BLOCK_MAIN, "rpcuser=a\nnorpcuser=1\nrpcuser=b\n")->user, "b");
    assert_string_equal(core(BLOCK_TEST, "rpcuser=a\ntest.norpcuser=1\n")->user, "");
}

static void includes_are_followed_once(void **state)
{
    (void)state;
    home_write("node/one", "regtest=1\nrpcuser=one\nincludeconf=two\n[regtest]\nrpcport=7\n");
    home_write("node/two", "rpcpassword=two\n");
    assert_true(core(BLOCK_REGTEST, "includeconf=one\nrpcuser=first\n")->is_selected);
    assert_int_equal(conf.port, 7);
    assert_string_equal(conf.user, "first");
    assert_string_equal(conf.password, "");
    assert_string_equal(core(BLOCK_TEST, "[test]\nincludeconf=two\n")->password, "two");
    assert_string_equal(core(BLOCK_MAIN, "[test]\nincludeconf=two\n")->password, "");
}

static void settings_come_before_the_file(void **state)
{
    (void)state;
    home_write("node/test/settings.json", "{\"rpcport\": 9, \"rpcuser\": \"json\"}");
    assert_int_equal(core(BLOCK_TEST, "[test]\nrpcport=1\nrpcuser=conf\n")->port, 9);
    assert_string_equal(conf.user, "json");
    assert_int_equal(core(BLOCK_TEST, "nosettings=1\n[test]\nrpcport=1\n")->port, 1);
}

static void cookie_moves_with_the_data(void **state)
{
    (void)state;
    assert_string_equal(core(BLOCK_TEST, "datadir=/big\n")->cookie_path, "/big/test/.cookie");
    assert_string_equal(core(BLOCK_TEST, "rpccookiefile=c\n")->cookie_path, "node/test/c");
    assert_string_equal(core(BLOCK_TEST, "rpccookiefile=/run/c\n")->cookie_path, "/run/c");
}

static void loopback_listener_is_preferred(void **state)
{
    (void)state;
    assert_string_equal(core(BLOCK_MAIN, "rpcbind=192.0.2.1:5\n")->host, "127.0.0.1");
    assert_string_equal(core(BLOCK_MAIN, "rpcallowip=x\nrpcbind=192.0.2.1\n")->host, "192.0.2.1");
    assert_string_equal(core(BLOCK_MAIN, "rpcallowip=x\nrpcbind=0.0.0.0:5\n")->host, "127.0.0.1");
    assert_int_equal(conf.port, 5);
    core(BLOCK_MAIN, "rpcallowip=x\nrpcport=6\nrpcbind=192.0.2.1:5\nrpcbind=::1\n");
    assert_string_equal(conf.host, "[::1]");
    assert_int_equal(conf.port, 6);
}

static void unusable_files_name_the_cause(void **state)
{
    (void)state;
    assert_false(try_text(BLOCK_DIALECT_CORE, BLOCK_MAIN, "rpcport=65536\n"));
    assert_holds(home.error.text, "node/conf: the RPC port");
    assert_int_equal(mkfifo("node/pipe", 0600), 0);
    assert_false(try_text(BLOCK_DIALECT_CORE, BLOCK_MAIN, "includeconf=pipe\n"));
    assert_holds(home.error.text, "not a plain file");
    home_write("node/settings.json", "{\"rpcpassword\": hunter2}");
    assert_false(try_text(BLOCK_DIALECT_CORE, BLOCK_MAIN, ""));
    assert_holds(home.error.text, "settings.json");
    assert_lacks(home.error.text, "hunter");
}

static void zebra_reads_toml(void **state)
{
    (void)state;
    const enum block_dialect zebra = BLOCK_DIALECT_TOML;
    read_text(zebra, BLOCK_TEST,
              "[network]\r\nlisten_addr = \"[::]:18233\"\r\nnetwork = \"Testnet\" # \"Mainnet\"\r\n"
              "initial_testnet_peers = [\r\n  \"peer.example:18233\",\r\n]\r\n"
              "[ rpc ]\r\nlisten_addr = '0.0.0.0:18232'\r\ncookie_dir = \"/a#\\u0062\"\r\n");
    assert_true(conf.is_selected);
    assert_int_equal(conf.port, 18232);
    assert_string_equal(conf.host, "127.0.0.1");
    assert_string_equal(conf.cookie_path, "/a#b/.cookie");

    assert_int_equal(read_text(zebra, BLOCK_MAIN, "[rpc]\n# listen_addr = '[::]:1'\n")->port, 0);
    assert_true(conf.is_selected);
    read_text(zebra, BLOCK_REGTEST,
              "rpc.enable_cookie_auth = false\n[network.network.params.activation_heights]\n");
    assert_true(conf.is_selected);
    assert_string_equal(conf.cookie_path, "");
}

static void the_nodes_own_client_shows_a_forwarded_port(void **state)
{
    (void)state;
    assert_int_equal(core(BLOCK_MAIN, "rpcconnect=localhost:5\n")->port, 5);
    assert_int_equal(core(BLOCK_MAIN, "rpcconnect=localhost:5\nrpcport=6 ; six\n")->port, 6);
    assert_true(core(BLOCK_MAIN, "rpcconnect=node.example:5\n")->has_remote_client);
    assert_string_equal(conf.host, "127.0.0.1");
    assert_int_equal(conf.port, 1000);
}

static void zebra_reads_inline_tables_and_its_environment(void **state)
{
    (void)state;
    const char *text = "\xef\xbb\xbfrpc = { listen_addr = \"[::1]:5\", cookie_dir = '/a' }\n";
    assert_int_equal(read_text(BLOCK_DIALECT_TOML, BLOCK_MAIN, text)->port, 5);
    assert_string_equal(conf.cookie_path, "/a/.cookie");
    setenv("ZEBRA_RPC__LISTEN_ADDR", "0.0.0.0:6", 1);
    setenv("ZEBRA_NETWORK__NETWORK", "Testnet", 1);
    setenv("ZEBRA_RPC__ENABLE_COOKIE_AUTH", "False", 1);
    assert_int_equal(read_text(BLOCK_DIALECT_TOML, BLOCK_TEST, text)->port, 6);
    assert_true(conf.is_selected && !conf.cookie_path[0]);
    setenv("FORK_RPC__LISTEN_ADDR", "0.0.0.0:7", 1);
    assert_int_equal(read_text(BLOCK_DIALECT_TOML, BLOCK_TEST, text)->port, 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HOME_TEST(empty_file_gives_the_defaults),
        HOME_TEST(values_have_no_quoting),
        HOME_TEST(sections_come_before_the_top_level),
        HOME_TEST(network_is_selected_as_core_does),
        HOME_TEST(negation_forgets_earlier_values),
        HOME_TEST(includes_are_followed_once),
        HOME_TEST(settings_come_before_the_file),
        HOME_TEST(cookie_moves_with_the_data),
        HOME_TEST(loopback_listener_is_preferred),
        HOME_TEST(unusable_files_name_the_cause),
        HOME_TEST(zebra_reads_toml),
        HOME_TEST(the_nodes_own_client_shows_a_forwarded_port),
        HOME_TEST(zebra_reads_inline_tables_and_its_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
