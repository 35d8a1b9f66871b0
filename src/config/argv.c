#include "src/config/argv.h"

#include <ctype.h>
#include <getopt.h>
#include <string.h>

#define SEE_HELP "; see `adit --help`"

enum {
    CODE_WORD = 1,   /* what getopt returns for an argument that is not an option */
    CODE_ROW = 0x100 /* plus the row's index, for a long option */
};

struct getopt_tables {
    char letters[2 * OPTIONS_ROWS_MAX + 3];
    struct option names[OPTIONS_ROWS_MAX + 1];
};

static struct getopt_tables make_getopt_tables(void)
{
    /* "-" leaves the arguments in order, and ":" silences getopt, which would quote passwords. */
    struct getopt_tables tables = {.letters = "-:"};
    size_t length = strlen(tables.letters);
    for (size_t i = 0; i < options_row_count; i++) {
        const struct options_row *row = &options_rows[i];
        int has_arg = row->argument ? required_argument : optional_argument;
        tables.names[i] = (struct option){row->name, has_arg, NULL, CODE_ROW + (int)i};
        if (row->letter)
            tables.letters[length++] = row->letter;
        if (row->letter && row->argument)
            tables.letters[length++] = ':';
    }
    return tables;
}

static const struct options_row *row_of_code(int code)
{
    for (size_t i = 0; i < options_row_count; i++)
        if (code == CODE_ROW + (int)i || code == options_rows[i].letter)
            return &options_rows[i];
    return NULL;
}

/* How much of a mistyped word can be quoted without giving away a password that is part of it. */
static int quotable_length(const char *word)
{
    size_t length = strspn(word, "-_abcdefghijklmnopqrstuvwxyz");
    const char *pass = strstr(word, "pass");
    if (pass && pass < word + length)
        length = (size_t)(pass - word) + strlen(strncmp(pass, "password", 8) ? "pass" : "password");
    return (int)length;
}

static bool refuse_unknown_option(struct error *error, const char *word)
{
    if (optopt != 0)
        return error_set(error, "unknown option -%c" SEE_HELP,
                         isgraph(optopt & 0xff) ? optopt : '?');
    if (strncmp(word, "--p", 3) == 0 && !strchr(word, '=') && !strstr(word, "pass"))
        word = "--p"; /* perhaps -pPASSWORD with a dash too many */
    int length = quotable_length(word);
    return error_set(error, "unknown or ambiguous option %.*s" SEE_HELP, length, word);
}

/* Nodes spell their options with one dash, and getopt would read -pass=x as the password "ass=x".
 */
static bool check_dashes(struct error *error, const char *word)
{
    char name[32];
    if (word[0] != '-')
        return true;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 1, "="), word + 1);
    return !options_row_find(name) || error_set(error, "write -%s with two dashes", name);
}

static void hide_secret(const struct options_row *row, char *text)
{
    if (row->type != &options_url) {
        memset(text, 'x', strlen(text));
        return;
    }
    char *at = strrchr(text, '@');
    char *slashes = strstr(text, "://");
    char *start = slashes && at && slashes < at ? slashes + 3 : text;
    if (at)
        memset(start, 'x', (size_t)(at - start));
}

static bool looks_like_option(const char *text)
{
    return text[0] == '-' && (text[1] == '-' || isalpha((unsigned char)text[1]));
}

/* `is_apart` says that the value was an argument of its own. */
static bool read_option(struct options_layer *layer, struct error *error,
                        const struct options_row *row, char *value, bool is_apart)
{
    /* Otherwise `--coinbase-sig -pSECRET` would publish a password. */
    if (is_apart && row->letter != 'p' && looks_like_option(value))
        return error_set(error, "--%s needs a value; write --%s=%s if that begins with a dash",
                         row->name, row->name, row->argument);
    /* With `-o A -p X -o B -p Y`, letting the last one win would send Y to A. */
    if (row->is_secret && !row->type->is_list && options_layer_has(layer, row))
        return error_set(error,
                         "--%s is given twice; put each node's own credentials in its URL, "
                         "as http://USER:PASSWORD@HOST:PORT",
                         row->name);
    bool is_read = options_layer_set(layer, error, row, value ? value : "yes", "");
    if (value && row->is_secret)
        hide_secret(row, value);
    return is_read || error_set(error, "--%s", error->text);
}

/* The arguments that are not options. A stray one may be the rest of a password with a space in
 * it, so errors give its position. */
struct words {
    char **argv;
    unsigned count;
    bool follows_secret;
    const char *address; /* generate's */
};

static bool read_command(struct options *values, struct error *error, const struct words *words,
                         int position)
{
    const char *word = words->argv[position];
    for (size_t i = 0; i < COUNT_OF(options_commands); i++) {
        if (strcmp(word, options_commands[i].name) == 0) {
            values->command = (enum options_command)i;
            return true;
        }
    }
    if (strstr(word, "://"))
        return error_set(error, "argument %d is not a command; put --url before a URL", position);
    if (words->follows_secret || word[quotable_length(word)])
        return error_set(error, "argument %d is not a command" SEE_HELP, position);
    return error_set(error, "unknown command \"%s\"" SEE_HELP, word);
}

static bool read_status_url(struct rpc_endpoint *server, struct error *error, char *word)
{
    char local[32];
    snprintf(local, sizeof local, "127.0.0.1:%s", word);
    bool is_port = !word[strspn(word, "0123456789")];
    bool is_read = rpc_endpoint_parse(server, error, is_port ? local : word);
    hide_secret(options_row_find("url"), word);
    if (is_read && rpc_endpoint_is_pool(server))
        return error_set(error, "status takes the address of --api-bind, not a Stratum URL");
    return is_read;
}

static bool read_word(struct options *values, struct words *words, struct error *error,
                      int position)
{
    words->count++;
    if (words->count == 1)
        return read_command(values, error, words, position);
    char *word = words->argv[position];
    if (words->count == 2 && values->command == OPTIONS_STATUS)
        return read_status_url(&values->status_server, error, word);
    if (words->count == 3 && values->command == OPTIONS_GENERATE) {
        words->address = word;
        return true;
    }
    if (words->count > 2 || values->command != OPTIONS_GENERATE)
        return error_set(error, "argument %d is one too many for %s" SEE_HELP, position,
                         options_commands[values->command].name);
    return options_read_integer(&values->block_count, error, words->argv[position], 1,
                                UINT32_MAX) ||
           error_set(error, "generate's number of blocks: %s", error->text);
}

static bool check_command(const struct options_layer *layer, struct error *error)
{
    enum options_command command = layer->values.command;
    if (command == OPTIONS_GENERATE && layer->values.block_count == 0)
        return error_set(error, "generate needs the number of blocks, like `adit generate 10`");
    for (size_t i = 0; i < options_row_count; i++) {
        const struct options_row *row = &options_rows[i];
        if (layer->is_given[i] && !options_row_is_taken_by(row, command))
            return error_set(error, "--%s is only for `adit %s`%s" SEE_HELP, row->name,
                             options_commands[__builtin_ctz(row->commands)].name,
                             __builtin_popcount(row->commands) > 2 ? " and `adit generate`" : "");
    }
    return true;
}

static bool set_payee(struct options_layer *layer, struct error *error, const char *address)
{
    const char *other = layer->values.coinbase_addr;
    if (other && strcmp(other, address) != 0)
        return error_set(error, "generate's ADDRESS and --coinbase-addr differ; give one");
    return options_layer_set(layer, error, options_row_find("coinbase-addr"), address, "");
}

bool options_read_argv(struct options_layer *layer, struct error *error, int argc, char **argv)
{
    const struct getopt_tables tables = make_getopt_tables();
    struct words words = {.argv = argv};
    optind = 0; /* starts getopt afresh */
    int code;
    for (int position = 1;
         (code = getopt_long(argc, argv, tables.letters, tables.names, NULL)) >= 0;
         position = optind) {
        const struct options_row *row = row_of_code(code == ':' ? optopt : code);
        if (!check_dashes(error, argv[position]))
            return false;
        if (code == CODE_WORD) {
            if (!read_word(&layer->values, &words, error, position))
                return false;
            continue;
        }
        if (!row)
            return refuse_unknown_option(error, argv[position]);
        if (code == ':')
            return error_set(error, "--%s needs a value" SEE_HELP, row->name);
        if (!row->type) {
            layer->values.command = row->does;
            return true;
        }
        if (!read_option(layer, error, row, optarg, optarg && optarg == argv[optind - 1]))
            return false;
        words.follows_secret |= row->is_secret;
    }
    for (int position = optind; position < argc; position++) /* after "--" */
        if (!read_word(&layer->values, &words, error, position))
            return false;
    return check_command(layer, error) &&
           (!words.address || set_payee(layer, error, words.address));
}
