/* The help text, manual pages, completion and example must say what the option table says. */
#include "block/chain.h"
#include "src/config/internal.h"
#include "src/util/exit_code.h"
#include "tests/unit/home_support.h"

#include <regex.h>

static char text[1 << 16];

static void load(const char *name)
{
    char path[PATH_MAX];
    assert_true(rpc_path_join(path, &home.error, ADIT_SOURCE_DIR, name));
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    assert_true(feof(file));
    fclose(file);
}

static size_t count_matches(const char *pattern)
{
    regex_t regex;
    assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE), 0);
    size_t count = 0;
    regmatch_t match;
    for (const char *rest = text; regexec(&regex, rest, 1, &match, count ? REG_NOTBOL : 0) == 0;
         rest += match.rm_eo)
        count++;
    regfree(&regex);
    return count;
}

PRINTF_LIKE(1) static void expect(const char *format, ...)
{
    char pattern[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(pattern, sizeof pattern, format, arguments);
    va_end(arguments);
    if (count_matches(pattern) == 0)
        fail_msg("nothing matches %s", pattern);
}

static void help_lists_every_option(void **state)
{
    (void)state;
    FILE *out = fmemopen(text, sizeof text, "w");
    options_print_help(out);
    fclose(out);
    for (size_t i = 0; i < options_row_count; i++)
        expect("^ (-.,|   ) --%s ", options_rows[i].name);
    assert_int_equal(count_matches("^.{81}"), 0);
}

static void manual_has_the_options_with_letters_and_defaults(void **state)
{
    (void)state;
    load("man/adit.1");
    for (size_t i = 0; i < options_row_count; i++) {
        const struct options_row *row = &options_rows[i];
        char letter[16] = "";
        if (row->letter)
            snprintf(letter, sizeof letter, "Fl %c , ", row->letter);
        expect("^\\.It %sFl -%s%s$", letter, row->name, row->argument ? " .*Ar .*" : "");
        if (row->fallback)
            expect("Fl -%s .*\n([^.].*\n)*The default is %s\\.$", row->name, row->fallback);
    }
    assert_int_equal(count_matches("^\\.It Fl "), options_row_count);
}

static void manual_has_the_commands_algorithms_and_exit_codes(void **state)
{
    (void)state;
    load("man/adit.1");
    for (size_t i = 0; i < COUNT_OF(options_commands); i++)
        expect("^\\.It Cm %s( |$)", options_commands[i].name);
    assert_int_equal(count_matches("^\\.It Cm "), COUNT_OF(options_commands));
    for (size_t i = 0; i < block_algorithm_count; i++)
        expect("^\\.Li %s( |$)", block_algorithms[i].name);
    for (int code = EXIT_DONE; code <= EXIT_UNFINISHED; code++)
        expect("^\\.It %d$", code);
}

static void file_manual_has_the_keys(void **state)
{
    (void)state;
    load("man/adit.conf.5");
    size_t count = 0;
    for (const struct options_row *row = options_rows; row < options_rows + options_row_count;
         row++) {
        if (!row->is_not_in_file) {
            expect("^\\.It Ic %s No = ", row->name);
            count++;
        }
    }
    assert_int_equal(count_matches("^\\.It Ic "), count);
}

static void example_has_the_keys_with_their_defaults(void **state)
{
    (void)state;
    load("conf/adit.conf.example");
    for (const struct options_row *row = options_rows; row < options_rows + options_row_count;
         row++)
        if (!row->is_not_in_file)
            expect("^#%s = %s$", row->name, row->fallback ? row->fallback : ".+");
    assert_int_equal(count_matches("^[^#]"), 0);
}

static void example_is_valid_with_every_key_in_use(void **state)
{
    (void)state;
    load("conf/adit.conf.example");
    for (char *mark = text; (mark = strstr(mark + 1, "\n#"));)
        if (!strchr(" #", mark[2]))
            mark[1] = ' ';
    home_write(USER_CONFIG, text);
    /* --cookie displaces the example's password, which cannot hold beside its cookie. */
    assert_string_equal(home_parse(ARGS("--cookie", "c"))->coinbase_sig, "mined by adit");
}

static void completion_has_the_options_commands_algorithms_and_chains(void **state)
{
    (void)state;
    load("conf/adit.bash");
    const struct block_chains *chains = home_parse(NO_ARGS)->chains;
    for (size_t i = 0; i < chains->count; i++)
        if (chains->items[i].datadir[0] && !chains->items[i].refusal[0])
            expect("[' ]%s([' ]|$)", chains->items[i].name);
    for (size_t i = 0; i < block_algorithm_count; i++)
        expect("[' ]%s([' ]|$)", block_algorithms[i].name);
    for (size_t i = 0; i < COUNT_OF(options_commands); i++)
        expect("commands='([a-z]+ )*%s[' ]", options_commands[i].name);

    char *end_of_lists = strstr(text, "# Bash splits");
    assert_non_null(end_of_lists);
    *end_of_lists = '\0';
    for (size_t i = 0; i < options_row_count; i++)
        expect("%s='([^']|\n)*--%s([' ]|$)", options_rows[i].argument ? "with_value" : "switches",
               options_rows[i].name);
    assert_int_equal(count_matches("[' ]--[a-z]"), options_row_count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_lists_every_option),
        cmocka_unit_test(manual_has_the_options_with_letters_and_defaults),
        cmocka_unit_test(manual_has_the_commands_algorithms_and_exit_codes),
        cmocka_unit_test(file_manual_has_the_keys),
        cmocka_unit_test(example_has_the_keys_with_their_defaults),
        HOME_TEST(example_is_valid_with_every_key_in_use),
        HOME_TEST(completion_has_the_options_commands_algorithms_and_chains),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
