/* The command line. */
#include "src/config/internal.h"

#include <ctype.h>
#include <getopt.h>
#include <string.h>

#define SEE_HELP "; see `adit --help`"

/* What getopt returns, beside a row's letter. */
enum {
    CODE_WORD = 1, /* an argument that is not an option */
    CODE_USERPASS = 'O',
    CODE_COIN = 0x100,
    CODE_LIST_DEVICES,
    CODE_BENCHMARK,
    CODE_ROW, /* plus the row's index */
};

/* Other miners' spellings, which work as they do there. */
static const struct option aliases[] = {
    {"userpass", required_argument, NULL, CODE_USERPASS},
    {"coin", required_argument, NULL, CODE_COIN},
    {"list-devices", no_argument, NULL, CODE_LIST_DEVICES},
    {"benchmark", optional_argument, NULL, CODE_BENCHMARK},
};

struct reader {
    struct options_layer *layer;
    struct error *error;
    char letters[2 * OPTIONS_ROWS_MAX + 5];
    struct option names[OPTIONS_ROWS_MAX + COUNT_OF(aliases) + 1];
    const char *texts[OPTIONS_ROWS_MAX]; /* what each row was last given */
    int position;                        /* of the argument in hand */
    unsigned word_count;                 /* of those that were not options, the command included */
    bool follows_secret;
};

static void make_getopt_tables(struct reader *reader)
{
    /* "-" leaves the arguments in order, and ":" silences getopt, which would quote passwords. */
    char *letter = stpcpy(reader->letters, "-:O:");
    for (size_t i = 0; i < options_row_count; i++) {
        const struct options_row *row = &options_rows[i];
        int has_arg = row->argument ? required_argument : optional_argument;
        reader->names[i] = (struct option){row->name, has_arg, NULL, CODE_ROW + (int)i};
        if (row->letter)
            *letter++ = row->letter;
        if (row->letter && row->argument)
            *letter++ = ':';
    }
    memcpy(reader->names + options_row_count, aliases, sizeof aliases);
}

static const struct options_row *row_of_code(int code)
{
    for (size_t i = 0; i < options_row_count; i++)
        if (code == CODE_ROW + (int)i || code == options_rows[i].letter)
            return &options_rows[i];
    return NULL;
}

/* Mistakes */

/* A mistyped word is quoted only if it cannot be part of a password, as --pSECRET may be. */
static bool is_quotable(const char *word)
{
    return !word[strspn(word, "-_abcdefghijklmnopqrstuvwxyz")] && word[0] != 'p' &&
           !strstr(word, "pass");
}

/* getopt would take an abbreviation for some option, and a node's -pass=x for -p "ass=x". */
static bool check_spelling(const struct reader *reader, const char *word)
{
    bool is_long = word[1] == '-';
    char name[64];
    word += 1 + is_long;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    const char *whole = NULL;
    for (const struct option *option = reader->names; option->name; option++) {
        if (strcmp(option->name, name) == 0)
            return is_long || error_set(reader->error, "write -%s with two dashes", name);
        if (!whole && strncmp(option->name, name, strlen(name)) == 0)
            whole = option->name;
    }
    const char *advice = options_advice(name);
    if (advice)
        return error_set(reader->error, "adit has no %s%s; %s", is_long ? "--" : "-", name, advice);
    if (!is_long)
        return true;
    if (whole)
        return error_set(reader->error, "write --%s in full, as in --%s" SEE_HELP, name, whole);
    if (is_quotable(name))
        return error_set(reader->error, "unknown option --%s" SEE_HELP, name);
    return error_set(reader->error, "argument %d is an unknown option" SEE_HELP, reader->position);
}

static bool refuse_option(const struct reader *reader, int code)
{
    const struct options_row *row = row_of_code(optopt);
    if (code == ':' && row)
        return error_set(reader->error, "--%s needs a value" SEE_HELP, row->name);
    if (code == ':' || optopt > UCHAR_MAX)
        return error_set(reader->error, "argument %d %s value", reader->position,
                         code == ':' ? "needs a" : "takes no");
    const char letter[] = {isgraph(optopt & UCHAR_MAX) ? (char)optopt : '?', '\0'};
    const char *advice = options_advice(letter);
    return error_set(reader->error, "unknown option -%s; %s", letter,
                     advice ? advice : "see `adit --help`");
}

/* Values */

static void hide(char *text, size_t length)
{
    memset(text, 'x', length);
}

/* Leaves the scheme, host and port. */
static void hide_in_url(char *url)
{
    char *at = strrchr(url, '@');
    char *slashes = strstr(url, "://");
    char *start = slashes && (!at || slashes < at) ? slashes + 3 : url;
    if (at)
        hide(start, (size_t)(at - start));
    char *path = strpbrk(start, "/?#");
    if (path)
        hide(path + 1, strlen(path + 1));
}

static bool set(struct reader *reader, const struct options_row *row, char *value)
{
    struct error *error = reader->error;
    const char **text = &reader->texts[row - options_rows];
    /* With `-o A -p X -o B -p Y`, letting the last one win would send Y to A. */
    if (*text && row->is_single && row->is_secret)
        return error_set(error,
                         "--%s is given twice; put each one's own credentials in its URL, as "
                         "SCHEME://USER:PASSWORD@HOST:PORT",
                         row->name);
    if (*text && row->is_single && value && strcmp(*text, value) != 0)
        return error_set(error, "--%s is given twice, and the values differ; give one", row->name);
    *text = value ? value : "yes";
    if (!options_layer_set(reader->layer, error, row, *text, ""))
        return error_set(error, "--%s", error->text);
    if (value && row->type == &options_url)
        hide_in_url(value);
    else if (value && row->is_secret)
        hide(value, strlen(value));
    reader->follows_secret |= row->is_secret;
    return true;
}

static bool set_userpass(struct reader *reader, char *value)
{
    char *user = strsep(&value, ":");
    if (!value)
        return error_set(reader->error, "-O takes USER:PASSWORD");
    return set(reader, options_row_find("user"), user) &&
           set(reader, options_row_find("pass"), value);
}

/* The arguments that are not options. A stray one may be the rest of a password with a space in
 * it, so errors give its position. */

static bool read_command(const struct reader *reader, const char *word)
{
    for (size_t i = 0; i < COUNT_OF(options_commands); i++) {
        if (strcmp(word, options_commands[i].name) == 0) {
            reader->layer->values.command = (enum options_command)i;
            return true;
        }
    }
    if (!reader->follows_secret && is_quotable(word))
        return error_set(reader->error, "unknown command \"%s\"" SEE_HELP, word);
    return error_set(reader->error, "argument %d is not a command%s", reader->position,
                     strstr(word, "://") ? "; put --url before a URL" : SEE_HELP);
}

static bool read_status_url(struct rpc_endpoint *server, struct error *error, char *word)
{
    char local[32];
    snprintf(local, sizeof local, "127.0.0.1:%s", word);
    bool is_port = !word[strspn(word, "0123456789")];
    if (!rpc_endpoint_parse(server, error, is_port ? local : word))
        return false;
    hide_in_url(word);
    return !rpc_endpoint_is_pool(server) ||
           error_set(error, "status takes the address of --api-bind, not a Stratum URL");
}

static bool read_word(struct reader *reader, char *word)
{
    struct options *values = &reader->layer->values;
    unsigned place = reader->word_count++;
    if (place == 0)
        return read_command(reader, word);
    if (place == 1 && values->command == OPTIONS_GENERATE)
        return options_read_integer(&values->block_count, reader->error, word, 1, UINT32_MAX) ||
               error_set(reader->error, "generate's number of blocks: %s", reader->error->text);
    if (place == 2 && values->command == OPTIONS_GENERATE)
        return set(reader, options_row_find("coinbase-addr"), word);
    if (place == 1 && values->command == OPTIONS_STATUS)
        return read_status_url(&values->status_server, reader->error, word);
    if (place == 1 && values->command == OPTIONS_BENCH && !reader->follows_secret)
        return set(reader, options_row_find("algo"), word);
    return error_set(reader->error, "argument %d is one too many for %s" SEE_HELP, reader->position,
                     options_commands[values->command].name);
}

/* For an option that stands for a command, and may have its argument. */
static bool read_as_command(struct reader *reader, enum options_command command, char *argument)
{
    if (reader->word_count++ > 0)
        return error_set(reader->error,
                         "argument %d means `adit %s`, and there is a command already",
                         reader->position, options_commands[command].name);
    reader->layer->values.command = command;
    return !argument || read_word(reader, argument);
}

/* `is_apart` says that the value was an argument of its own. */
static bool read_option(struct reader *reader, int code, char *value, bool is_apart)
{
    if (code == CODE_LIST_DEVICES || code == CODE_BENCHMARK)
        return read_as_command(reader, code == CODE_BENCHMARK ? OPTIONS_BENCH : OPTIONS_DEVICES,
                               value);
    if (code == CODE_USERPASS)
        return set_userpass(reader, value);
    const struct options_row *row =
        code == CODE_COIN ? options_row_find("chain") : row_of_code(code);
    if (!row)
        return refuse_option(reader, code);
    if (!row->type) {
        reader->layer->values.command = row->does;
        return true;
    }
    /* Otherwise `--coinbase-sig -pSECRET` would publish a password. */
    if (is_apart && row->letter != 'p' && value[0] == '-' &&
        (value[1] == '-' || isalpha((unsigned char)value[1])))
        return error_set(reader->error,
                         "--%s needs a value; write --%s=%s if that begins with a dash", row->name,
                         row->name, row->argument);
    return set(reader, row, value);
}

static bool check_command(const struct options_layer *layer, struct error *error)
{
    enum options_command command = layer->values.command;
    if (command == OPTIONS_GENERATE && layer->values.block_count == 0)
        return error_set(error, "generate needs the number of blocks, like `adit generate 10`");
    for (size_t i = 0; i < options_row_count; i++) {
        const struct options_row *row = &options_rows[i];
        if (!layer->is_given[i] || options_row_is_taken_by(row, command))
            continue;
        bool is_for_both = options_row_is_taken_by(row, OPTIONS_MINE) &&
                           options_row_is_taken_by(row, OPTIONS_GENERATE);
        return error_set(error, "--%s is only for `adit %s`%s" SEE_HELP, row->name,
                         options_commands[__builtin_ctz(row->commands)].name,
                         is_for_both ? " and `adit generate`" : "");
    }
    return true;
}

bool options_read_argv(struct options_layer *layer, struct error *error, int argc, char **argv)
{
    struct reader reader = {.layer = layer, .error = error, .position = 1};
    make_getopt_tables(&reader);
    optind = 0; /* starts getopt afresh */
    for (int code; (code = getopt_long(argc, argv, reader.letters, reader.names, NULL)) >= 0;
         reader.position = optind) {
        char *word = argv[reader.position];
        bool is_apart = optarg && optarg == argv[optind - 1];
        if (code == CODE_WORD
                ? !read_word(&reader, word)
                : !check_spelling(&reader, word) || !read_option(&reader, code, optarg, is_apart))
            return false;
        if (layer->values.command == OPTIONS_HELP || layer->values.command == OPTIONS_VERSION)
            return true;
    }
    for (reader.position = optind; reader.position < argc; reader.position++) /* after "--" */
        if (!read_word(&reader, argv[reader.position]))
            return false;
    return check_command(layer, error);
}
