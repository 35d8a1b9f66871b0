/* The commands and options, for the command line, the configuration file and the help text. */
#include "src/config/internal.h"

#include <assert.h>
#include <string.h>

#define MEMBER(name) offsetof(struct options, name), sizeof(__typeof__((struct options){0}.name))

enum {
    GENERATE = 1 << OPTIONS_GENERATE,
    BENCH = 1 << OPTIONS_BENCH,
    SOLVE = 1 << OPTIONS_SOLVE,
    MINE = 1 << OPTIONS_MINE | 1 << OPTIONS_CHECK, /* check tries what mine would do */
};

const struct options_command_row options_commands[OPTIONS_HELP] = {
    [OPTIONS_MINE] = {"mine", "", "Mine until stopped (the default)"},
    [OPTIONS_GENERATE] = {"generate", "N [ADDRESS]",
                          "Mine exactly N accepted blocks and print their ids"},
    [OPTIONS_CHECK] = {"check", "", "Test each step from node to device, with remedies"},
    [OPTIONS_DEVICES] = {"devices", "", "List the devices"},
    [OPTIONS_BENCH] = {"bench", "[ALGO]", "Time the search on random headers"},
    [OPTIONS_SOLVE] = {"solve", "", "Solve the hex headers on standard input"},
    [OPTIONS_BLOCKS] = {"blocks", "", "List the blocks found, with the state of each"},
    [OPTIONS_STATUS] = {"status", "[URL]", "Show the live view of a running adit"},
};

const struct options_row options_rows[] = {
    {"url", "URL", &options_url, MEMBER(urls), .is_login = true, .letter = 'o', .is_secret = true,
     .heading = "The node or pool, for mine, generate, check and blocks",
     .help = "Node or stratum+tcp:// pool; repeat to fail over"},
    {"user", "NAME", &options_password, MEMBER(user), .is_single = true, .is_login = true,
     .letter = 'u', .is_secret = true, .help = "RPC user name, or worker name at a pool"},
    {"pass", "PASSWORD", &options_password, MEMBER(pass), .is_single = true, .is_login = true,
     .letter = 'p', .is_secret = true, .help = "The password for either"},
    {"cookie", "FILE", &options_cookie, MEMBER(cookies), .is_login = true, .is_for_nodes = true,
     .help = "The node's cookie file; one, or one for each URL"},
    {"datadir", "DIR", &options_path, MEMBER(datadir), .is_single = true, .is_for_nodes = true,
     .help = "The node's data directory"},
    {"chain", "NAME[:NET]", &options_chain, MEMBER(chain), .is_single = true,
     .help = "Name or ticker, and main, test or regtest"},
    {"ca-file", "FILE", &options_path, MEMBER(ca_file), .help = "Certificates to trust for TLS"},
    {"zmq", "ENDPOINT", &options_zmq, MEMBER(zmq), .is_for_nodes = true,
     .help = "Block notices (default: as the node announces)"},
    {"longpoll", NULL, &options_flag, MEMBER(longpoll), .is_for_nodes = true,
     .help = "Keep one long poll open as well"},
    {"refresh", "SECONDS", &options_interval, MEMBER(refresh), .fallback = "5",
     .help = "Time between template refreshes"},
    {"rpc-timeout", "SECONDS", &options_interval, MEMBER(rpc_timeout), .fallback = "30",
     .help = "Time to wait for a reply"},
    {"difficulty-scale", "N", &options_positive, MEMBER(difficulty_scale), .fallback = "1",
     .commands = MINE, .help = "Divide a myr-gr pool's difficulty"},

    {"coinbase-addr", "ADDRESS", &options_word, MEMBER(coinbase_addr), .is_single = true,
     .is_for_nodes = true, .heading = "The block", .help = "Where the reward goes"},
    {"coinbase-sig", "TEXT", &options_literal, MEMBER(coinbase_sig), .is_for_nodes = true,
     .help = "Text to put in the coinbase"},
    {"algo", "NAME", &options_algorithm, MEMBER(algo), .letter = 'a',
     .help = "Algorithm, like myr-gr or equihash144_5"},
    {"pers", "TEXT", &options_pers, MEMBER(pers),
     .help = "Equihash personalization: 8 bytes, or auto"},

    {"devices", "LIST", &options_device_list, MEMBER(devices), .letter = 'd',
     .heading = "The devices", .help = "Like 0,1 or cuda:0,cpu or none (default: GPUs)"},
    {"threads", "N", &options_threads, MEMBER(threads), .letter = 't',
     .help = "CPU threads (default: one a core)"},
    {"intensity", "PERCENT", &options_percent, MEMBER(intensity), .fallback = "100",
     .commands = MINE | GENERATE, .help = "Part of a device's time to use"},
    {"max-temp", "CELSIUS", &options_celsius, MEMBER(max_temp), .fallback = "85",
     .help = "Pause a GPU this hot; 0 never does"},
    {"max-memory", "SIZE", &options_size, MEMBER(max_memory),
     .help = "Cap for each device, like 4G"},
    {"shared-memory", "KIB", &options_geometry, MEMBER(shared_memory),
     .help = "Force a kernel geometry: 32, 48, 64, 99 or 227"},

    {"stratum-bind", "[HOST:]PORT", &options_bind, MEMBER(stratum_bind), .is_for_nodes = true,
     .commands = MINE | GENERATE, .heading = "For mine and generate",
     .help = "Serve work to other miners"},
    {"stratum-pass", "TEXT", &options_password, MEMBER(stratum_pass), .is_secret = true,
     .is_for_nodes = true, .commands = MINE | GENERATE, .help = "A password that they must give"},
    {"stratum-difficulty", "D", &options_positive, MEMBER(stratum_difficulty), .is_for_nodes = true,
     .commands = MINE | GENERATE, .help = "Their first difficulty"},
    {"api-bind", "[HOST:]PORT", &options_bind, MEMBER(api_bind),
     .help = "Serve the status page and metrics"},
    {"on-event", "COMMAND", &options_literal, MEMBER(on_event), .is_secret = true,
     .commands = MINE | GENERATE, .help = "Run it for each event, with JSON as its input"},
    {"time-limit", "SECONDS", &options_time_limit, MEMBER(time_limit),
     .help = "Stop after this long"},

    {"power-price", "PRICE", &options_amount, MEMBER(power_price), .commands = MINE,
     .heading = "For mine", .help = "The price of a kWh, to show the cost"},
    {"interval", "SECONDS", &options_tip_age, MEMBER(interval), .is_for_nodes = true,
     .commands = MINE, .help = "Only while the tip is at least this old"},
    {"when-mempool", NULL, &options_flag, MEMBER(when_mempool), .is_for_nodes = true,
     .commands = MINE, .help = "Only while a transaction waits"},
    {"max-difficulty", "D", &options_amount, MEMBER(max_difficulty), .is_for_nodes = true,
     .commands = MINE, .help = "Only at or below this difficulty"},

    {"wait", NULL, &options_flag, MEMBER(wait), .is_not_in_file = true, .commands = GENERATE,
     .heading = "For generate", .help = "Wait for a node that is starting"},
    {"empty", NULL, &options_flag, MEMBER(empty), .is_not_in_file = true, .commands = GENERATE,
     .help = "Take no transactions"},
    {"tx", "TXID_OR_HEX", &options_transaction, MEMBER(transactions), .is_not_in_file = true,
     .commands = GENERATE, .help = "Take exactly these, in order; repeat it"},
    {"parent", "BLOCK_ID", &options_parent, MEMBER(parent), .is_not_in_file = true,
     .commands = GENERATE, .help = "Build on this block, not on the tip"},
    {"block-time", "UNIX", &options_unix_time, MEMBER(block_time), .is_not_in_file = true,
     .commands = GENERATE, .help = "The first block's time"},
    {"seed", "N", &options_seed, MEMBER(seed), .is_not_in_file = true, .commands = GENERATE,
     .help = "Make the same block ids from the same inputs"},
    {"no-submit", NULL, &options_flag, MEMBER(no_submit), .is_not_in_file = true,
     .commands = GENERATE, .help = "Print each block's hex, and send nothing"},

    {"seconds", "SECONDS", &options_interval, MEMBER(seconds), .fallback = "10",
     .is_not_in_file = true, .commands = BENCH, .heading = "For bench",
     .help = "Length of each measurement"},

    {"nonces", "COUNT", &options_nonces, MEMBER(nonces), .is_not_in_file = true, .commands = SOLVE,
     .heading = "For solve, with 80-byte headers", .help = "Nonces to try from the header's own"},
    {"target", "HEX", &options_target, MEMBER(target), .is_not_in_file = true, .commands = SOLVE,
     .help = "Highest winning hash, as the node prints it"},

    {"config", "FILE", &options_path, MEMBER(config), .is_single = true, .letter = 'c',
     .is_not_in_file = true, .heading = "For every command",
     .help = "In place of ~/.config/adit/adit.conf"},
    {"state-dir", "DIR", &options_path, MEMBER(state_dir),
     .help = "In place of ~/.local/state/adit"},
    {"json", NULL, &options_flag, MEMBER(json), .help = "Write logs and results as JSON"},
    {"quiet", NULL, &options_flag, MEMBER(quiet), .letter = 'q', .help = "Log less"},
    {"debug", NULL, &options_flag, MEMBER(debug), .letter = 'D', .help = "Log more"},
    {"version", .letter = 'V', .is_not_in_file = true, .does = OPTIONS_VERSION,
     .help = "Print the version"},
    {"help", .letter = 'h', .is_not_in_file = true, .does = OPTIONS_HELP,
     .help = "Print this text"},
};

const size_t options_row_count = COUNT_OF(options_rows);
static_assert(COUNT_OF(options_rows) <= OPTIONS_ROWS_MAX, "raise OPTIONS_ROWS_MAX");

const struct options_row *options_row_find(const char *name)
{
    for (size_t i = 0; i < options_row_count; i++)
        if (strcmp(options_rows[i].name, name) == 0)
            return &options_rows[i];
    return NULL;
}

bool options_row_is_taken_by(const struct options_row *row, enum options_command command)
{
    return !row->commands || row->commands & 1U << command;
}

static void print_option(FILE *out, const struct options_row *row)
{
    if (row->heading)
        fprintf(out, "\n%s:\n", row->heading);
    char letter[] = {'-', row->letter, ',', '\0'};
    char usage[32];
    snprintf(usage, sizeof usage, "--%s %s", row->name, row->argument ? row->argument : "");
    fprintf(out, " %3s %-26s %s", row->letter ? letter : "", usage, row->help);
    if (row->fallback)
        fprintf(out, " (default: %s)", row->fallback);
    fputc('\n', out);
}

void options_print_help(FILE *out)
{
    fputs("Usage: adit [COMMAND] [OPTION]...\n"
          "Mine solo against your own full node. Without --url, adit finds a local one.\n"
          "\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(options_commands); i++)
        fprintf(out, " %-8s %-11s  %s\n", options_commands[i].name, options_commands[i].argument,
                options_commands[i].help);
    for (size_t i = 0; i < options_row_count; i++)
        print_option(out, &options_rows[i]);
    fputs("\nSee adit(1) for exit codes, and adit.conf(5) for the configuration file.\n", out);
}
