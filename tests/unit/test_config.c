/* The configuration file, and how the command line overrides it. */
#include "block/chain.h"
#include "tests/unit/home_support.h"

static const struct options *read_text(const char *text)
{
    home_write(USER_CONFIG, text);
    return home_parse(NO_ARGS);
}

static void refuse_text(const char *text, const char *cause)
{
    home_write(USER_CONFIG, text);
    home_refuse(NO_ARGS, cause);
}

static void files_read_alike_however_they_were_saved(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "max-temp=70\nuser=me\n",
        "max-temp = 70\nuser = me",
        "max-temp = 70\r\nuser = me\r\n",
        "max-temp = 70\ruser = me\r",
        "\xef\xbb\xbfmax-temp = 70\nuser = me\n",
        "\xef\xbb\xbf[Adit] # mine\n\tmax-temp\t=\t70  \n    user = me \n",
        "MAX_TEMP: 70\nUser: me\n",
        "max-temp = \"70\"\nuser = 'me' ; quoted\n",
        "# a = b\n  ; c\n\nmax-temp = 70 # it's summer\nuser = me\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const struct options *options = read_text(texts[i]);
        assert_int_equal(options->max_temp, 70);
        assert_string_equal(options->user, "me");
    }
}

static void passwords_keep_every_character(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"pass = a;b#c=d:e", "a;b#c=d:e"}, {"pass=#1", "#1"},
        {"pass = ;x==", ";x=="},           {"pass = a b\\n", "a b\\n"},
        {"pass = it's\"", "it's\""},       {"pass = \" a ;b #c \"", " a ;b #c "},
        {"pass = '\"x\"'", "\"x\""},       {"pass = \"a\"#b\" # the \"old\" one", "a\"#b"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(read_text(cases[i][0])->pass, cases[i][1]);
}

/* A bare password is read exactly or refused; without blanks or quotes, it is always read. */
static void random_passwords_are_never_misread(void **state)
{
    (void)state;
    static const char alphabet[] = "ab#;=:[]\\%$ \t\"'";
    for (int round = 0; round < 300; round++) {
        char password[12] = "", line[32];
        size_t length = 2 + test_random() % (sizeof password - 2);
        for (size_t i = 0; i < length; i++) {
            size_t choices = strlen(alphabet) - (i == 0 || i == length - 1 ? 4 : 0);
            password[i] = alphabet[test_random() % choices];
        }
        snprintf(line, sizeof line, "pass = %s\n", password);
        home_write(USER_CONFIG, line);
        if (home_try(NO_ARGS))
            assert_string_equal(home.options->pass, password);
        else
            assert_non_null(strpbrk(password, " \t"));
    }
}

static void faults_give_file_line_and_cause(void **state)
{
    (void)state;
    refuse_text("# one\r\n\r\ncolour = red\r\n", "adit.conf:3: unknown key \"colour\"");
    refuse_text("\nlongpoll\nthreads = x\n", "adit.conf:2: expected KEY = VALUE");
    refuse_text("threads = many\n", ":1: threads \"many\": expected a whole number");
    refuse_text("threads = 1\nThreads = 2\n", ":2: threads is set twice");
    refuse_text("coinbase-addr =\n", "empty");
    refuse_text("coinbase-addr = # fill this in\n", "empty");
    refuse_text("config = other.conf\n", "only for the command line");
    refuse_text("[pool]\nurl = host:1\n", ":2: unknown section [pool]");
    refuse_text("\n{\n  \"url\": \"host:1\"\n}\n", "is JSON; adit's file has");
    refuse_text("rpcuser=me\n", "--user");
    refuse_text("[adit] threads = 1\n", "a line of its own");
    refuse_text("datadir = /mnt/disk #2/node\n", "in quotes");
    refuse_text("[chain zcash]\nthreads = 1\n", "above the first [chain] section");
    home_write_bytes(USER_CONFIG, "\xff\xfeu\0s\0", 6);
    home_refuse(NO_ARGS, "UTF-16");
    home_refuse(ARGS("-c", "absent.conf"), "absent.conf: No such file");
    home_refuse(ARGS("-c", ".config"), "Is a directory");
}

static void doubtful_passwords_are_refused_unquoted(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "pass = hunter #2",
        "pass = hunter ; old",
        "pass = \"hunter",
        "pass hunter=2",
        "pass hunter2",
        "password = hunter2",
        "pass = \u201chunter\u201d",
        "pass =\u00a0hunter",
        "url = http://me:hunter #2@host:1",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        refuse_text(texts[i], "adit.conf:1: ");
        assert_lacks(home.error.text, "hunter");
    }
}

static void long_lines_are_whole_or_refused(void **state)
{
    (void)state;
    static char text[10000];
    snprintf(text, sizeof text, "#%08000d threads = 9\npass = %01000d\n", 0, 7);
    const struct options *options = read_text(text);
    assert_int_equal(options->threads, 0);
    assert_int_equal(strlen(options->pass), 1000);
    assert_int_equal(options->pass[999], '7');
    home_refuse(ARGS("-c", "/dev/zero"), "over 4 MiB");
}

static void paths_are_relative_to_the_file(void **state)
{
    (void)state;
    const struct options *options = read_text("cookie = c # the node's\ndatadir = ~/node\n");
    assert_string_equal(options->cookies.paths[0], home_path(".config/adit/c"));
    assert_string_equal(options->datadir, home_path("node"));
}

static void a_comment_cuts_no_password_or_path(void **state)
{
    (void)state;
    refuse_text("url = http://me:123 #456@node.example:1\n", "put the value in quotes");
    refuse_text("[chain x]\ndatadir = /mnt/disk #2\n", "put the value in quotes");
    assert_int_equal(read_text("url = node.example:1 # mine\n")->urls.endpoints[0].port, 1);
}

static void one_file_is_read(void **state)
{
    (void)state;
    home_write(USER_CONFIG, "threads = 1\nlongpoll = yes\n");
    home_write("xdg/adit/adit.conf", "threads = 2\n");
    home_write("named.conf", "threads = 3\n");
    assert_false(home_parse(ARGS("-c", "named.conf"))->longpoll);
    assert_int_equal(home.options->threads, 3);
    assert_int_equal(home_parse(ARGS("-c", "/dev/null"))->threads, 0);
    setenv("XDG_CONFIG_HOME", home_path("xdg"), 1);
    assert_int_equal(home_parse(NO_ARGS)->threads, 2);
}

static void command_line_overrides_file_overrides_defaults(void **state)
{
    (void)state;
    home_write(USER_CONFIG, "threads = 1\nrefresh = 2\nlongpoll = on\nquiet = yes\npass = x\n"
                            "devices = cuda:0\nurl = 127.0.0.1:1\nurl = 127.0.0.1:2\n");
    assert_int_equal(home_parse(NO_ARGS)->urls.count, 2);
    const struct options *options = home_parse(
        ARGS("-t4", "--longpoll=no", "-D", "--cookie", "c", "-dcpu", "-o", "127.0.0.1:3"));
    assert_true(options->threads == 4 && options->refresh == 2 && options->rpc_timeout == 30);
    assert_false(options->longpoll || options->quiet || options->pass);
    assert_int_equal(options->devices.count, 1);
    assert_int_equal(options->urls.count, 1);
    assert_int_equal(options->urls.endpoints[0].port, 3);
}

static void file_credentials_stay_with_the_file_host(void **state)
{
    (void)state;
    home_write(USER_CONFIG, "url = node.example:1\nuser = me\npass = x\n");
    assert_string_equal(home_parse(ARGS("-o", "node.example:2"))->pass, "x");
    assert_null(home_parse(ARGS("-o", "other.example:1"))->pass);
    assert_null(home_parse(ARGS("--datadir", "d"))->pass);
    assert_int_equal(home.options->urls.count, 0);
}

static void chain_sections_change_and_add_chains(void **state)
{
    (void)state;
    const struct options *options =
        read_text("chain = fork\n[Chain Myriadcoin]\n  MAIN.RPC_PORT = \"1234\" # moved\n"
                  "[chain fork]\nticker = FRK\n");
    assert_int_equal(block_chains_find(options->chains, "myriadcoin", BLOCK_MAIN)->rpc_port, 1234);
    assert_string_equal(block_chains_find(options->chains, "fork", BLOCK_TEST)->ticker, "FRK");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HOME_TEST(files_read_alike_however_they_were_saved),
        HOME_TEST(passwords_keep_every_character),
        HOME_TEST(random_passwords_are_never_misread),
        HOME_TEST(faults_give_file_line_and_cause),
        HOME_TEST(doubtful_passwords_are_refused_unquoted),
        HOME_TEST(long_lines_are_whole_or_refused),
        HOME_TEST(paths_are_relative_to_the_file),
        HOME_TEST(a_comment_cuts_no_password_or_path),
        HOME_TEST(one_file_is_read),
        HOME_TEST(command_line_overrides_file_overrides_defaults),
        HOME_TEST(file_credentials_stay_with_the_file_host),
        HOME_TEST(chain_sections_change_and_add_chains),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
