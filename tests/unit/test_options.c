/* The command line. */
#include "src/config/internal.h"
#include "tests/unit/home_support.h"

#define SECRET "hunter2"

static void defaults_are_safe(void **state)
{
    (void)state;
    const struct options *options = home_parse(NO_ARGS);
    assert_int_equal(options->command, OPTIONS_MINE);
    assert_true(options->refresh == 5 && options->rpc_timeout == 30 && options->time_limit == 0);
    assert_int_equal(options->max_temp, 85);
    assert_string_equal(options->api_bind.host, "");
    assert_int_equal(options->urls.count + options->devices.count, 0);
    assert_false(options->longpoll || options->algo || options->coinbase_addr);
    assert_string_equal(options->state_dir, home_path(".local/state/adit"));
}

static void state_directory_follows_the_environment(void **state)
{
    (void)state;
    setenv("XDG_STATE_HOME", "relative", 1);
    assert_string_equal(home_parse(NO_ARGS)->state_dir, home_path(".local/state/adit"));
    setenv("XDG_STATE_HOME", "/xdg", 1);
    assert_string_equal(home_parse(NO_ARGS)->state_dir, "/xdg/adit");
    setenv("STATE_DIRECTORY", "/var/lib/adit:/var/lib/other", 1);
    assert_string_equal(home_parse(NO_ARGS)->state_dir, "/var/lib/adit");
    assert_string_equal(home_parse(ARGS("--state-dir=~/mine"))->state_dir, home_path("mine"));
}

static void commands_stand_anywhere(void **state)
{
    (void)state;
    const struct options *options = home_parse(ARGS("-t2", "generate", "-q", "130", "--json"));
    assert_int_equal(options->command, OPTIONS_GENERATE);
    assert_int_equal(options->block_count, 130);
    assert_true(options->threads == 2 && options->quiet && options->json);
    assert_int_equal(home_parse(ARGS("-qd", "cpu", "--", "blocks"))->command, OPTIONS_BLOCKS);
    assert_int_equal(home_parse(ARGS("generate", "-h"))->command, OPTIONS_HELP);
    assert_int_equal(home_parse(ARGS("-c", "absent", "-V"))->command, OPTIONS_VERSION);
}

static void wrong_usage_names_its_cause(void **state)
{
    (void)state;
    home_refuse(ARGS("dig"), "unknown command \"dig\"");
    home_refuse(ARGS("generate"), "needs the number of blocks");
    home_refuse(ARGS("generate", "0"), "from 1 to");
    home_refuse(ARGS("generate", "1e3"), "whole number");
    home_refuse(ARGS("generate", "1", "A", "B"), "argument 4 is one too many");
    home_refuse(ARGS("--seconds", "5"), "only for `adit bench`");
    home_refuse(ARGS("--colour"), "option --colour");
    home_refuse(ARGS("-y"), "unknown option -y");
    home_refuse(ARGS("--url"), "--url needs a value");
    home_refuse(ARGS("-datadir=/x"), "two dashes");
    home_refuse(ARGS("--coinbase-addr", ""), "empty");
    home_refuse(ARGS("-qD"), "not both");
    home_refuse(ARGS("-p", "x", "--cookie", "y"), "not both");
    home_refuse(ARGS("-o", "a:1", "-p", "x", "-o", "b:1", "-p", "y"), "given twice");
    home_refuse(ARGS("--chain", "nocoin"), "myriadcoin");
}

static void bad_values_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--threads", "-1"},        {"--threads", "1025"},     {"--threads", "2x"},
        {"--max-temp", "8"},        {"--max-temp", "185"},     {"--max-memory", "4Q"},
        {"--max-memory", "1,5G"},   {"--max-memory", "nan"},   {"--max-memory", "4294967296"},
        {"--refresh", "0"},         {"--refresh", "inf"},      {"--refresh", "0x10"},
        {"--refresh", "1.2.3"},     {"--time-limit", "-5"},    {"--shared-memory", "50"},
        {"--pers", "Zcash"},        {"--pers", "ZcashPoW1"},   {"--algo", "sha256d"},
        {"--devices", "0-1"},       {"--devices", "cuda"},     {"--devices", ","},
        {"--api-bind", "65536"},    {"--api-bind", "::1:80"},  {"--api-bind", "localhost"},
        {"--zmq", "127.0.0.1:1"},   {"--zmq", "tcp://host"},   {"--chain", "zcash:signet"},
        {"--nonces", "4294967297"}, {"--nonces", "0"},         {"--target", "ffff"},
        {"--url", "8332"},          {"--url", "ftp://host:1"}, {"--url", "http://host:99999"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        home_refuse(ARGS("solve", cases[i][0], cases[i][1]), cases[i][0]);
}

static void quantities_take_units(void **state)
{
    (void)state;
    assert_int_equal(home_parse(ARGS("--max-memory", "512"))->max_memory, 536870912);
    assert_int_equal(home_parse(ARGS("--max-memory", "3.5 GiB"))->max_memory, 3758096384);
    assert_int_equal(home_parse(ARGS("--max-memory", "64k"))->max_memory, 65536);
    assert_true(home_parse(ARGS("--refresh", ".25"))->refresh == 0.25);
    assert_true(home_parse(ARGS("--time-limit", "1.5h"))->time_limit == 5400);
    assert_int_equal(home_parse(ARGS("--max-temp", "0"))->max_temp, 0);
    assert_int_equal(home_parse(ARGS("solve", "--nonces", "4294967296"))->nonces, 1ULL << 32);
}

static void target_is_read_as_nodes_print_it(void **state)
{
    (void)state;
    const char *hex = "0fff000000000000000000000000000000000000000000000000000000000001";
    const struct options_target *target = &home_parse(ARGS("solve", "--target", hex))->target;
    const uint8_t expected[32] = {[0] = 0x01, [30] = 0xff, [31] = 0x0f};
    assert_true(target->is_set);
    assert_memory_equal(target->value.bytes, expected, sizeof expected);
}

static void names_take_their_usual_spellings(void **state)
{
    (void)state;
    const struct options *options = home_parse(
        ARGS("-a", "zhash", "--chain", "Zcash:Testnet", "-d", "CUDA:0, cpu", "-d", "opencl:1,cpu"));
    assert_string_equal(options->algo->name, "equihash144_5");
    assert_string_equal(options->chain.name, "zcash");
    assert_string_equal(options->chain.network, "test");
    assert_int_equal(options->devices.count, 3);
    assert_string_equal(options->devices.ids[0], "cuda:0");
    assert_string_equal(options->devices.ids[2], "opencl:1");
    assert_string_equal(home_parse(ARGS("--chain", "BitcoinGold"))->chain.name, "bitcoin-gold");
    assert_string_equal(home_parse(ARGS("--chain", "regtest"))->chain.network, "regtest");
    assert_string_equal(home.options->chain.name, "");
}

static void bare_port_binds_loopback(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"4048", "127.0.0.1"},
                                           {":4048", "127.0.0.1"},
                                           {"0.0.0.0:4048", "0.0.0.0"},
                                           {"[::1]:4048", "::1"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct options_bind *bind = &home_parse(ARGS("--api-bind", cases[i][0]))->api_bind;
        assert_string_equal(bind->host, cases[i][1]);
        assert_int_equal(bind->port, 4048);
    }
}

static void urls_are_split_from_their_credentials(void **state)
{
    (void)state;
    static const struct {
        const char *text, *url, *user, *password;
        unsigned port;
        bool is_loopback;
    } cases[] = {
        {"127.0.0.1:8332", "http://127.0.0.1:8332/", "", "", 8332, true},
        {"HTTPS://u:p%2F%25@node.example", "https://node.example/", "u", "p/%", 443, false},
        {"http://u:a#b?c@d:e@[::1]:1", "http://[::1]:1/", "u", "a#b?c@d:e", 1, true},
        {"http://:p@localhost:2", "http://localhost:2/", "", "p", 2, true},
        {"http://127.0.0.1.example:3", "http://127.0.0.1.example:3/", "", "", 3, false},
        {"localhost:4@node.example:4", "http://node.example:4/", "localhost", "4", 4, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct rpc_endpoint *endpoint = home_parse(ARGS("-o", cases[i].text))->urls.endpoints;
        assert_string_equal(endpoint->url, cases[i].url);
        assert_string_equal(endpoint->user, cases[i].user);
        assert_string_equal(endpoint->password, cases[i].password);
        assert_int_equal(endpoint->port, cases[i].port);
        assert_int_equal(endpoint->is_loopback, cases[i].is_loopback);
    }
    home_refuse(ARGS("-o", "http://u:p@node.example/a@other.example"), "%2F");
}

#define ID "00000000000000000000000000000000000000000000000000000000000000AB"
#define ODD "00000000000000000000000000000000000000000000000000000000000000ABf"
#define WHOLE "00000000000000000000000000000000000000000000000000000000000000ABff"

static void generate_takes_its_controls(void **state)
{
    (void)state;
    const struct options *options =
        home_parse(ARGS("generate", "2", "mAddress", "--tx", ID, "--tx", WHOLE, "--parent", ID,
                        "--seed", "0", "--block-time", "1800000000", "--wait", "--no-submit"));
    assert_string_equal(options->coinbase_addr, "mAddress");
    assert_int_equal(options->transactions.count, 2);
    assert_string_equal(options->transactions.items[1] + 62, "abff");
    assert_true(options->parent.is_set && options->parent.id.bytes[0] == 0xab);
    assert_true(options->seed.is_set && options->seed.value == 0);
    assert_true(options->block_time == 1800000000 && options->wait && options->no_submit);
    home_refuse(ARGS("generate", "1", "--empty", "--tx", ID), "not both");
    home_refuse(ARGS("generate", "1", "--tx", ODD), "in hex");
    home_refuse(ARGS("generate", "1", "--parent", "7"), "64 hex digits");
    home_refuse(ARGS("generate", "1", "mOne", "--coinbase-addr", "mOther"), "values differ");
    home_refuse(ARGS("--empty"), "only for `adit generate`");
}

static void mine_takes_its_limits(void **state)
{
    (void)state;
    const struct options *options = home_parse(ARGS("--interval", "0", "--max-difficulty", "2e-4",
                                                    "--intensity", "50%", "--power-price", ".3"));
    assert_true(options->interval.is_set && options->interval.seconds == 0);
    assert_true(options->max_difficulty == 2e-4 && options->power_price == 0.3);
    assert_int_equal(options->intensity, 50);
    assert_false(home_parse(NO_ARGS)->interval.is_set);
    home_refuse(ARGS("--intensity", "0"), "from 1 to 100");
    home_refuse(ARGS("--power-price", "0,3"), "a number like");
    home_refuse(ARGS("--stratum-difficulty", "0"), "above 0");
    home_refuse(ARGS("generate", "1", "--when-mempool"), "only for `adit mine`;");

    home_write(USER_CONFIG, "interval = 2m\n");
    assert_true(home_parse(ARGS("check"))->interval.seconds == 120);
    assert_false(home_parse(ARGS("generate", "1"))->interval.is_set);
}

static void no_device_needs_other_miners(void **state)
{
    (void)state;
    const struct options *options = home_parse(ARGS("-d", "none", "--stratum-bind", "3333"));
    assert_true(options->devices.is_none && options->stratum_bind.port == 3333);
    home_refuse(ARGS("-d", "none"), "--stratum-bind");
    home_refuse(ARGS("-d", "none,cpu", "--stratum-bind", "3333"), "alone");
}

static void pools_get_worker_and_password(void **state)
{
    (void)state;
    home_write(USER_CONFIG, "user = node\npass = " SECRET "\ncoinbase-addr = mOwn\n");
    const struct options *options =
        home_parse(ARGS("-o", "stratum+tcp://a.example:1/", "-o", "stratum+ssl://own:y@[::1]:2",
                        "-u", "me:rig", "--pers", "auto"));
    const struct rpc_endpoint *pools = options->urls.endpoints;
    assert_true(options->is_pool && options->pers_is_auto && options->difficulty_scale == 1);
    assert_false(options->pers || options->coinbase_addr);
    assert_true(pools[0].scheme == RPC_STRATUM_TCP && pools[1].scheme == RPC_STRATUM_SSL);
    assert_string_equal(pools[0].url, "stratum+tcp://a.example:1");
    assert_string_equal(pools[0].user, "me:rig");
    assert_string_equal(pools[0].password, "");
    assert_string_equal(pools[1].user, "own");
    assert_string_equal(pools[1].password, "y");
    home_refuse(ARGS("-o", "stratum+tcp://a:1"), "-u WORKER");
    home_refuse(ARGS("-o", "stratum+tcp://w@a"), "needs a port");
    home_refuse(ARGS("-o", "stratum+tcp://w@a:1", "-o", "b:1"), "cannot be mixed");
    home_refuse(ARGS("-o", "stratum+tcp://w@a:1", "--coinbase-addr", "mOwn"), "is a pool's");
    home_refuse(ARGS("-o", "stratum+tcp://w@a:1", "generate", "1"), "needs a node");
    home_refuse(ARGS("-o", "stratum+tcp://w@a:1", "--stratum-bind", "1"), "is a pool's");
    home_write(USER_CONFIG, "url = stratum+tcp://w@a:1\ncoinbase-addr = mOwn\n");
    home_refuse(NO_ARGS, "coinbase-addr is for mining on a node");
}

static void status_finds_its_server(void **state)
{
    (void)state;
    home_refuse(ARGS("status"), "--api-bind");
    assert_string_equal(home_parse(ARGS("status", "81"))->status_server.url,
                        "http://127.0.0.1:81/");
    assert_string_equal(home_parse(ARGS("status", "rig:82"))->status_server.url, "http://rig:82/");
    home_write(USER_CONFIG, "api-bind = [::1]:83\n");
    assert_string_equal(home_parse(ARGS("status"))->status_server.url, "http://[::1]:83/");
}

static void passwords_leave_argv(void **state)
{
    (void)state;
    const char *const *const lines[] = {ARGS("-p", SECRET), ARGS("-qphunter2"),
                                        ARGS("--pass=hunter2"), ARGS("-O", "me:hunter2")};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_string_equal(home_parse(lines[i])->pass, SECRET);
        for (char **word = home.argv; *word; word++)
            assert_lacks(*word, SECRET);
    }
    const struct options *options = home_parse(ARGS("--url=http://me:hunter2@127.0.0.1:1"));
    assert_string_equal(options->urls.endpoints[0].password, SECRET);
    assert_string_equal(home.argv[1], "--url=http://xxxxxxxxxx@127.0.0.1:1");
}

static void keys_in_a_url_are_sent_but_not_shown(void **state)
{
    (void)state;
    static const char *const urls[][2] = {
        {"https://node.example/v2/hunter2", "https://node.example/v2/hunter2"},
        {"https://node.example/v2/hunter3", "https://node.example/v2/hunter3"},
        {"node.example:1?key=hunter2", "http://node.example:1/?key=hunter2"},
        {"http://me:a?b@node.example/hunter2", "http://node.example/hunter2"},
    };
    const struct rpc_endpoint *endpoints =
        home_parse(ARGS("-o", urls[0][0], "-o", urls[1][0], "-o", urls[2][0], "-o", urls[3][0]))
            ->urls.endpoints;
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        assert_string_equal(endpoints[i].request_url, urls[i][1]);
        assert_lacks(endpoints[i].url, "hunter");
        assert_lacks(home.argv[2 + 2 * i], "hunter");
        assert_holds(home.argv[2 + 2 * i], "node.example");
    }
    /* Journals and metrics hold this form, so it must not change: printf %s PATH | sha256sum */
    assert_string_equal(endpoints[0].url, "https://node.example/...1821cc");
}

static void repeats_that_decide_the_payee_are_refused(void **state)
{
    (void)state;
    home_refuse(ARGS("--coinbase-addr", "mOne", "--coinbase-addr=mOther"), "values differ");
    home_refuse(ARGS("--chain", "zcash", "--coin", "YEC"), "values differ");
    home_refuse(ARGS("--datadir", "a", "--datadir", "b"), "values differ");
    home_refuse(ARGS("-c", "a", "-c", "b"), "values differ");
    home_refuse(ARGS("-o", "stratum+tcp://a:1", "-u", "one", "-O", "other:x"), "given twice");
    home_refuse(ARGS("-o", "stratum+tcp://one@a:1", "-u", "other"), "different workers");
    home_refuse(ARGS("-o", "node.example:1", "-o", "http://NODE.example:1/"), "given twice");
    home_parse(ARGS("generate", "1", "mOne", "--coinbase-addr", "mOne", "-t1", "-t2"));
}

static void other_miners_habits_work(void **state)
{
    (void)state;
    const struct options *options =
        home_parse(ARGS("-d", "0,1", "--coin", "btg:test", "-a", "EQUI144_5", "-O", "me:a:b"));
    assert_string_equal(options->devices.ids[1], "1");
    assert_string_equal(options->chain.name, "bitcoin-gold");
    assert_string_equal(options->algo->name, "equihash144_5");
    assert_string_equal(options->user, "me");
    assert_string_equal(options->pass, "a:b");
    assert_string_equal(home_parse(ARGS("--chain", "ZEC"))->chain.name, "zcash");
    assert_int_equal(home_parse(ARGS("--list-devices"))->command, OPTIONS_DEVICES);
    assert_int_equal(home_parse(ARGS("--benchmark", "--seconds=1"))->command, OPTIONS_BENCH);
    assert_int_equal(home_parse(ARGS("--benchmark", "EQUI192_7"))->algo->n, 192);
    home_refuse(ARGS("mine", "--benchmark"), "a command already");
}

static void other_options_point_to_adits_way(void **state)
{
    (void)state;
    home_refuse(ARGS("--pool", "a:1"), "--url stratum+tcp://");
    home_refuse(ARGS("-l", "a:1"), "--url stratum+tcp://");
    home_refuse(ARGS("-i20"), "--intensity");
    home_refuse(ARGS("-cd", "0"), "--devices");
    home_refuse(ARGS("-testnet"), "--chain");
    home_refuse(ARGS("-conf=node.conf"), "--datadir");
    home_refuse(ARGS("--wallet=x"), "--coinbase-addr");
    home_refuse(ARGS("--time", "5"), "--block-time");
    /* The address of Bitcoin's genesis block, with Bitcoin Gold's prefix. */
    home_refuse(ARGS("-u", "GSruo8yL4FswkBKWHL7mt6RLFwhxBe2GVb.rig", "-px"), "--coinbase-addr");
}

static void no_abbreviation_is_taken(void **state)
{
    (void)state;
    for (const struct options_row *row = options_rows; row < options_rows + options_row_count;
         row++) {
        for (int length = 1; row->name[length]; length++) {
            char word[64];
            snprintf(word, sizeof word, "--%.*s", length, row->name);
            if (!options_row_find(word + 2) && strcmp(word, "--coin") != 0)
                home_refuse(ARGS(word, "1"), word);
        }
    }
}

static void options_of_the_first_release_still_parse(void **state)
{
    (void)state;
    home_parse(ARGS("bench", "--algo=myr-gr", "--api-bind=1", "--ca-file=a", "--chain=zcash",
                    "--coinbase-addr=a", "--coinbase-sig=a", "--config=/dev/null", "--cookie=a",
                    "--datadir=a", "--debug", "--devices=cpu", "--json", "--longpoll",
                    "--max-memory=1G", "--max-temp=80", "--pers=ZcashPoW", "--refresh=1",
                    "--rpc-timeout=1", "--seconds=1", "--shared-memory=48", "--state-dir=a",
                    "--threads=1", "--time-limit=1", "--url=a:1", "--zmq=tcp://a:1"));
    home_parse(ARGS("solve", "--nonces=1", "--target", ID, "--user=a", "--pass=a", "--quiet"));
    home_parse(ARGS("-oa:1", "-ua", "-pa", "-a144,5", "-dcpu", "-t1", "-c/dev/null", "-D"));
    assert_int_equal(home_parse(ARGS("--help"))->command, OPTIONS_HELP);
    assert_int_equal(home_parse(ARGS("--version"))->command, OPTIONS_VERSION);
}

static void errors_quote_no_password(void **state)
{
    (void)state;
    const char *const *const lines[] = {
        ARGS("--password=hunter2"),
        ARGS("--pasword", SECRET),
        ARGS("--passhunter2"),
        ARGS("--phunter2"),
        ARGS("--pass:hunter2"),
        ARGS("-rpcpassword=hunter2"),
        ARGS("-pass=hunter2"),
        ARGS("-P", SECRET),
        ARGS("-p", "half", "hunter"),
        ARGS("mine", "-p", "half", SECRET),
        ARGS("generate", "-p", "half", SECRET),
        ARGS("-u", "-p", SECRET),
        ARGS("-u", "me:hunter2"),
        ARGS("-t", "-phunter2"),
        ARGS("--cookie", "__cookie__:hunter2"),
        ARGS("--coinbase-sig", "--pass=hunter2"),
        ARGS("http://me:hunter2@host:1"),
        ARGS("--zmq", "http://me:hunter2@host:1"),
        ARGS("-o", "http://me:hunter2"),
        ARGS("-o", "http://host:99999/hunter2"),
        ARGS("-o", "host/hunter2", "-o", "host/hunter2"),
        ARGS("--api-bind", "https://host/hunter2"),
        ARGS("-O", SECRET),
        ARGS("bench", "-p", "half", SECRET),
        ARGS("-o", "http://me:hunter2@ho st:1"),
        ARGS("-o", "stratum2+tcp://me:hunter2@host:1"),
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_null(home_try(lines[i]));
        assert_lacks(home.error.text, "hunter");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HOME_TEST(defaults_are_safe),
        HOME_TEST(state_directory_follows_the_environment),
        HOME_TEST(commands_stand_anywhere),
        HOME_TEST(wrong_usage_names_its_cause),
        HOME_TEST(bad_values_are_refused),
        HOME_TEST(quantities_take_units),
        HOME_TEST(target_is_read_as_nodes_print_it),
        HOME_TEST(names_take_their_usual_spellings),
        HOME_TEST(bare_port_binds_loopback),
        HOME_TEST(urls_are_split_from_their_credentials),
        HOME_TEST(generate_takes_its_controls),
        HOME_TEST(mine_takes_its_limits),
        HOME_TEST(no_device_needs_other_miners),
        HOME_TEST(pools_get_worker_and_password),
        HOME_TEST(status_finds_its_server),
        HOME_TEST(passwords_leave_argv),
        HOME_TEST(keys_in_a_url_are_sent_but_not_shown),
        HOME_TEST(repeats_that_decide_the_payee_are_refused),
        HOME_TEST(other_miners_habits_work),
        HOME_TEST(other_options_point_to_adits_way),
        HOME_TEST(no_abbreviation_is_taken),
        HOME_TEST(options_of_the_first_release_still_parse),
        HOME_TEST(errors_quote_no_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
