/* Discovery, and which credentials go to which URL. Nothing here opens a socket. */
#include "src/node/endpoints.h"
#include "tests/unit/home_support.h"

#include <fcntl.h>

#define MYRIAD_CONF ".myriadcoin/myriadcoin.conf"
#define GOLD_CONF ".bitcoingold/bitcoingold.conf"

static struct endpoints nodes;

static const struct rpc_endpoint *locate(const char *const *args)
{
    if (endpoints_find(&nodes, &home.error, home_parse(args)) != ENDPOINTS_FOUND)
        fail_msg("%s", home.error.text);
    return nodes.endpoints;
}

static void refuse(const char *const *args, enum endpoints_result result, const char *cause)
{
    assert_int_equal(endpoints_find(&nodes, &home.error, home_parse(args)), result);
    assert_holds(home.error.text, cause);
}

/* The lock of an open file, unlike a process's, shows to the process that holds it. */
static int hold_lock(const char *name)
{
    home_write(name, "");
    int file = open(name, O_RDWR);
    assert_int_equal(fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}), 0);
    return file;
}

static void empty_home_has_no_node(void **state)
{
    (void)state;
    refuse(NO_ARGS, ENDPOINTS_NO_NODE, "found no node");
    home_write(GOLD_CONF, "");
    refuse(ARGS("--chain", "myriadcoin"), ENDPOINTS_NO_NODE, "found no myriadcoin node");
    refuse(ARGS("--datadir", "absent"), ENDPOINTS_NO_NODE, "absent: No such file");
    refuse(ARGS("--datadir", "absent", "-o", "127.0.0.1:1"), ENDPOINTS_NO_NODE, "is mounted");
    refuse(ARGS("--datadir", "absent", "-o127.0.0.1:1", "-ob.example"), ENDPOINTS_NO_NODE,
           "is mounted");
    assert_int_equal(mkdir("mount-point", 0700), 0);
    refuse(ARGS("--datadir", "mount-point"), ENDPOINTS_NO_NODE, "cannot tell the chain");
    refuse(ARGS("--datadir", "mount-point", "--chain", "zcash"), ENDPOINTS_NO_NODE, "no RPC port");
    refuse(ARGS("--datadir", "mount-point", "--chain", "ycash"), ENDPOINTS_NO_NODE, "no cookie");
    refuse(ARGS("--datadir", "mount-point", "-o", "127.0.0.1:1"), ENDPOINTS_NO_NODE, "not running");
}

static void lone_node_is_found_by_its_file(void **state)
{
    (void)state;
    home_write(GOLD_CONF, "testnet=1\n");
    refuse(NO_ARGS, ENDPOINTS_NO_NODE, "no cookie at");
    home_write(".bitcoingold/testnet3/.cookie", "");
    assert_string_equal(locate(NO_ARGS)->url, "http://127.0.0.1:18332/");
    assert_string_equal(nodes.endpoints->cookie_path, home_path(".bitcoingold/testnet3/.cookie"));

    assert_int_equal(unlink(".bitcoingold/testnet3/.cookie"), 0);
    home_write(GOLD_CONF, "rpcpassword=secret\n");
    assert_string_equal(locate(NO_ARGS)->password, "secret");
    assert_string_equal(nodes.endpoints->cookie_path, "");
    assert_string_equal(locate(ARGS("--cookie", "mine"))->password, "");
}

static void network_from_the_command_line_shows_in_its_directory(void **state)
{
    (void)state;
    home_write(MYRIAD_CONF, "");
    home_write(".myriadcoin/testnet3/.cookie", "");
    assert_int_equal(locate(NO_ARGS)->port, 18332);
    home_write(".myriadcoin/regtest/.cookie", "");
    refuse(NO_ARGS, ENDPOINTS_WRONG_USAGE, "myriadcoin:regtest");
    assert_int_equal(locate(ARGS("--chain", "myriadcoin:regtest"))->port, 18443);
    assert_int_equal(locate(ARGS("--chain", "regtest"))->port, 18443);
}

static void lock_outweighs_what_a_crash_leaves(void **state)
{
    (void)state;
    home_write(".myriadcoin/.cookie", "");
    home_write(".myriadcoin/.lock", "");
    int lock = hold_lock(".myriadcoin/regtest/.lock");
    refuse(NO_ARGS, ENDPOINTS_NO_NODE, "set server=1");
    home_write(".myriadcoin/regtest/.cookie", "");
    assert_int_equal(locate(NO_ARGS)->port, 18443);
    close(lock);
    refuse(NO_ARGS, ENDPOINTS_NO_NODE, "is not running");
}

static void running_node_is_preferred(void **state)
{
    (void)state;
    home_write(MYRIAD_CONF, "rpcport=1\nrpcpassword=x\n");
    home_write(GOLD_CONF, "rpcport=2\n");
    refuse(NO_ARGS, ENDPOINTS_NO_NODE, "--chain");
    assert_holds(home.error.text, "myriadcoin:main");
    assert_holds(home.error.text, "bitcoin-gold:main");
    home_write(".bitcoingold/.cookie", "");
    assert_int_equal(locate(NO_ARGS)->port, 2);
    assert_int_equal(locate(ARGS("--chain", "myriadcoin"))->port, 1);
}

static void broken_file_stops_only_its_own_node(void **state)
{
    (void)state;
    home_write(MYRIAD_CONF, "rpcport=none\n");
    refuse(NO_ARGS, ENDPOINTS_WRONG_USAGE, "myriadcoin.conf: the RPC port");
    home_write(GOLD_CONF, "rpcport=2\n");
    refuse(NO_ARGS, ENDPOINTS_NO_NODE, "myriadcoin.conf: the RPC port");
    home_write(".bitcoingold/.cookie", "");
    assert_int_equal(locate(NO_ARGS)->port, 2);
}

static void zebra_is_found_through_xdg(void **state)
{
    (void)state;
    setenv("XDG_CACHE_HOME", home_path("cache"), 1);
    home_write("cache/zebra/.cookie", "");
    refuse(NO_ARGS, ENDPOINTS_WRONG_USAGE, "listen_addr");
    home_write(".zcash/zcash.conf", "");
    home_write(".config/zebrad.toml", "network.network='Regtest'\nrpc.listen_addr='[::]:7'\n");
    assert_string_equal(locate(ARGS("--chain", "zcash"))->url, "http://[::1]:7/");
    assert_string_equal(nodes.endpoints->cookie_path, home_path("cache/zebra/.cookie"));
    assert_int_equal(locate(ARGS("--chain", "zcash:regtest"))->port, 7);
    home_write("own/zebrad.toml", "rpc.listen_addr='127.0.0.1:8'\n");
    assert_int_equal(locate(ARGS("--datadir", "own"))->port, 8);
    assert_string_equal(nodes.endpoints->cookie_path, home_path("cache/zebra/.cookie"));
}

static void datadir_tells_its_chain_where_it_can(void **state)
{
    (void)state;
    home_write("a/bitcoinz.conf", "regtest=1\nrpcpassword=x\n");
    assert_int_equal(locate(ARGS("--datadir", "a"))->port, 11979);
    home_write("b/regtest/myriadcoind.pid", "");
    home_write("b/regtest/.cookie", "");
    assert_int_equal(locate(ARGS("--datadir", "b"))->port, 18443);
    home_write("c/testnet3/.cookie", "");
    refuse(ARGS("--datadir", "c"), ENDPOINTS_WRONG_USAGE, "add --chain or --url");
    refuse(ARGS("--datadir", "/dev/null"), ENDPOINTS_WRONG_USAGE, "Not a directory");
    assert_int_equal(locate(ARGS("--datadir", "c", "--chain", "ycash"))->port, 18832);
    home_write("d/masternode.conf", "");
    home_write("d/fork.conf", "rpcport=5\nrpcpassword=x\n");
    assert_int_equal(locate(ARGS("--datadir", "d"))->port, 5);
}

static void fork_shares_no_file_with_its_model(void **state)
{
    (void)state;
    home_write(".komodo/komodo.conf", "rpcpassword=x\n");
    assert_int_equal(locate(ARGS("--datadir", ".komodo"))->port, 7771);
    home_write(".komodo/SOLO/SOLO.conf", "rpcport=6\nrpcpassword=x\n");
    home_write(".komodo/SOLO/komodod.pid", "");
    assert_int_equal(locate(ARGS("--datadir", ".komodo/SOLO"))->port, 6);
}

static void each_url_keeps_its_own_credentials(void **state)
{
    (void)state;
    locate(ARGS("-o", "a:1@one.example", "-o", "two.example", "-o", "c@three.example", "-ub", "-p2",
                "--ca-file", "ca"));
    static const char *const expected[][2] = {{"a", "1"}, {"b", "2"}, {"c", "2"}};
    assert_int_equal(nodes.count, 3);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_string_equal(nodes.endpoints[i].user, expected[i][0]);
        assert_string_equal(nodes.endpoints[i].password, expected[i][1]);
        assert_string_equal(nodes.endpoints[i].ca_file, "ca");
    }
    refuse(ARGS("-o", "one.example", "-ub"), ENDPOINTS_WRONG_USAGE, "no password");
}

static void cookies_pair_with_urls_in_order(void **state)
{
    (void)state;
    locate(ARGS("-oa.example", "--cookie=a", "-ou:p@own.example", "-ob.example", "--cookie=b"));
    assert_string_equal(nodes.endpoints[0].cookie_path, "a");
    assert_string_equal(nodes.endpoints[1].cookie_path, "");
    assert_string_equal(nodes.endpoints[2].cookie_path, "b");
    locate(ARGS("-oa.example", "-ob.example", "--cookie=both"));
    assert_string_equal(nodes.endpoints[1].cookie_path, "both");
    home_refuse(ARGS("-oa.example", "--cookie=a", "--cookie=b"), "one for each");
    home_refuse(ARGS("--cookie=a", "--cookie=b"), "one for each");

    home_write(USER_CONFIG, "url = a.example\ncookie = /a\nurl = b.example\ncookie = /b\n");
    assert_string_equal(locate(NO_ARGS)[1].cookie_path, "/b");
    assert_false(rpc_endpoint_has_credentials(locate(ARGS("-ob.example", "-oa.example"))));
}

static void discovered_credentials_go_only_to_their_own_port(void **state)
{
    (void)state;
    home_write(GOLD_CONF, "rpcport=2\nrpcpassword=secret\n");
    locate(ARGS("-o", "localhost:2", "-o", "127.0.0.1:3", "-o", "node.example:2"));
    assert_string_equal(nodes.endpoints[0].password, "secret");
    assert_false(rpc_endpoint_has_credentials(&nodes.endpoints[1]));
    assert_false(rpc_endpoint_has_credentials(&nodes.endpoints[2]));
    int lock = hold_lock(".bitcoingold/.lock");
    refuse(ARGS("-o", "127.0.0.1:3", "--datadir", ".bitcoingold"), ENDPOINTS_WRONG_USAGE, "port 3");

    home_write(GOLD_CONF, "rpcallowip=192.0.2.0/24\nrpcbind=192.0.2.1\n");
    refuse(NO_ARGS, ENDPOINTS_WRONG_USAGE, "loopback");
    close(lock);
    home_write(GOLD_CONF, "rpcconnect=node.example\nrpcpassword=secret\n");
    refuse(NO_ARGS, ENDPOINTS_NO_NODE, "another machine");
}

static void datadir_lends_its_cookie_to_one_loopback_url(void **state)
{
    (void)state;
    home_write("d/regtest/.cookie", "");
    assert_string_equal(locate(ARGS("-o", "127.0.0.1:3", "--datadir", "d"))->cookie_path,
                        "d/regtest/.cookie");
    /* Though that is the main network's port, the node that runs is regtest's. */
    locate(ARGS("-o", "127.0.0.1:8332", "--datadir", "d", "--chain", "myriadcoin"));
    assert_string_equal(nodes.endpoints->cookie_path, "d/regtest/.cookie");
    assert_false(rpc_endpoint_has_credentials(locate(ARGS("-onode.example:3", "--datadir", "d"))));
    assert_false(
        rpc_endpoint_has_credentials(locate(ARGS("-o[::1]:3", "-o[::1]:4", "--datadir=d"))));
}

static void typed_datadir_overrides_the_files_unless_the_node_runs_there(void **state)
{
    (void)state;
    char text[PATH_MAX + 16];
    snprintf(text, sizeof text, "datadir=%s\n", home_path("big"));
    home_write("d/myriadcoin.conf", text);
    refuse(ARGS("--datadir", "d"), ENDPOINTS_NO_NODE, "no cookie at d/.cookie");
    home_write("big/.cookie", "");
    assert_string_equal(locate(ARGS("--datadir", "d"))->cookie_path, home_path("big/.cookie"));
    home_write("d/.cookie", "");
    assert_string_equal(locate(ARGS("--datadir", "d"))->cookie_path, "d/.cookie");
}

static void zakura_falls_back_on_zebras_file_with_a_cookie_of_its_own(void **state)
{
    (void)state;
    home_write(".config/zebrad.toml", "[rpc]\nlisten_addr = '127.0.0.1:7'\n");
    home_write(".cache/zakura/.cookie", "");
    assert_int_equal(locate(NO_ARGS)->port, 7);
    assert_string_equal(nodes.endpoints->cookie_path, home_path(".cache/zakura/.cookie"));
    setenv("ZEBRA_RPC__COOKIE_DIR", "both", 1);
    home_write("both/.cookie", "");
    assert_string_equal(locate(NO_ARGS)->cookie_path, "both/.cookie");
    home_write(".config/zakura.toml", "[rpc]\nlisten_addr = '127.0.0.1:8'\n");
    assert_int_equal(locate(ARGS("--chain", "zakura"))->port, 8);
}

static void zebra_is_found_with_no_file_at_all(void **state)
{
    (void)state;
    setenv("ZEBRA_RPC__LISTEN_ADDR", "0.0.0.0:7", 1);
    setenv("ZEBRA_RPC__ENABLE_COOKIE_AUTH", "false", 1);
    assert_string_equal(locate(NO_ARGS)->url, "http://127.0.0.1:7/");
    assert_false(rpc_endpoint_has_credentials(nodes.endpoints));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HOME_TEST(empty_home_has_no_node),
        HOME_TEST(lone_node_is_found_by_its_file),
        HOME_TEST(network_from_the_command_line_shows_in_its_directory),
        HOME_TEST(lock_outweighs_what_a_crash_leaves),
        HOME_TEST(running_node_is_preferred),
        HOME_TEST(broken_file_stops_only_its_own_node),
        HOME_TEST(zebra_is_found_through_xdg),
        HOME_TEST(datadir_tells_its_chain_where_it_can),
        HOME_TEST(fork_shares_no_file_with_its_model),
        HOME_TEST(cookies_pair_with_urls_in_order),
        HOME_TEST(each_url_keeps_its_own_credentials),
        HOME_TEST(discovered_credentials_go_only_to_their_own_port),
        HOME_TEST(datadir_lends_its_cookie_to_one_loopback_url),
        HOME_TEST(typed_datadir_overrides_the_files_unless_the_node_runs_there),
        HOME_TEST(zakura_falls_back_on_zebras_file_with_a_cookie_of_its_own),
        HOME_TEST(zebra_is_found_with_no_file_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
