#include "src/config/table.h"

#include <assert.h>
#include <string.h>

#define MEMBER(name) offsetof(struct options, name), sizeof(__typeof__((struct options){0}.name))

const struct options_command_row options_commands[OPTIONS_HELP] = {
    [OPTIONS_MINE] = {"mine", "", "Mine until stopped (the default)"},
    [OPTIONS_GENERATE] = {"generate", "N", "Mine exactly N accepted blocks and print their ids"},
    [OPTIONS_CHECK] = {"check", "", "Test each step from node to device, with remedies"},
    [OPTIONS_DEVICES] = {"devices", "", "List the devices"},
    [OPTIONS_BENCH] = {"bench", "", "Time the search on random headers"},
    [OPTIONS_SOLVE] = {"solve", "", "Solve the hex headers on standard input"},
    [OPTIONS_BLOCKS] = {"blocks", "", "List the blocks found, with the state of each"},
};

const struct options_row options_rows[] = {
    {"url", "URL", &options_url, MEMBER(urls), .letter = 'o', .is_secret = true, .heading = "Node",
     .help = "The node's RPC address; repeat it for failover"},
    {"user", "NAME", &options_user, MEMBER(user), .letter = 'u', .is_secret = true,
     .help = "RPC user name"},
    {"pass", "PASSWORD", &options_password, MEMBER(pass), .letter = 'p', .is_secret = true,
     .help = "RPC password"},
    {"cookie", "FILE", &options_cookie, MEMBER(cookies),
     .help = "The node's cookie file; one, or one for each URL"},
    {"datadir", "DIR", &options_path, MEMBER(datadir), .help = "The node's data directory"},
    {"chain", "NAME[:NET]", &options_chain, MEMBER(chain),
     .help = "Chain, and network: main, test or regtest"},
    {"ca-file", "FILE", &options_path, MEMBER(ca_file), .help = "Certificates to trust for https"},
    {"zmq", "ENDPOINT", &options_zmq, MEMBER(zmq),
     .help = "Block notices (default: as the node announces)"},
    {"longpoll", NULL, &options_flag, MEMBER(longpoll), .help = "Keep one long poll open as well"},
    {"refresh", "SECONDS", &options_interval, MEMBER(refresh), .fallback = "5",
     .help = "Time between template refreshes"},
    {"rpc-timeout", "SECONDS", &options_interval, MEMBER(rpc_timeout), .fallback = "30",
     .help = "Time to wait for a reply"},

    {"coinbase-addr", "ADDRESS", &options_word, MEMBER(coinbase_addr), .heading = "Block",
     .help = "Where the reward goes"},
    {"coinbase-sig", "TEXT", &options_literal, MEMBER(coinbase_sig),
     .help = "Text to put in the coinbase"},
    {"algo", "NAME", &options_algorithm, MEMBER(algo), .letter = 'a',
     .help = "Algorithm, like myr-gr or equihash144_5"},
    {"pers", "TEXT", &options_pers, MEMBER(pers), .help = "Equihash personalization, 8 bytes"},

    {"devices", "LIST", &options_device_list, MEMBER(devices), .letter = 'd', .heading = "Devices",
     .help = "Like cuda:0,opencl:1,cpu (default: every GPU)"},
    {"threads", "N", &options_threads, MEMBER(threads), .letter = 't',
     .help = "CPU threads (default: one a core)"},
    {"max-temp", "CELSIUS", &options_celsius, MEMBER(max_temp), .fallback = "85",
     .help = "Pause a GPU this hot; 0 never does"},
    {"max-memory", "SIZE", &options_size, MEMBER(max_memory),
     .help = "Cap for each device, like 4G; a bare number is MiB"},
    {"shared-memory", "KIB", &options_geometry, MEMBER(shared_memory),
     .help = "Force a kernel geometry: 48, 64, 99 or 227"},

    {"config", "FILE", &options_path, MEMBER(config), .letter = 'c', .is_not_in_file = true,
     .heading = "Program", .help = "In place of ~/.config/adit/adit.conf"},
    {"state-dir", "DIR", &options_path, MEMBER(state_dir),
     .help = "In place of ~/.local/state/adit, for found blocks"},
    {"api-bind", "[HOST:]PORT", &options_bind, MEMBER(api_bind),
     .help = "Serve status and metrics; a bare port is loopback"},
    {"time-limit", "SECONDS", &options_time_limit, MEMBER(time_limit),
     .help = "Stop after this long"},
    {"json", NULL, &options_flag, MEMBER(json), .help = "Write logs and results as JSON"},
    {"quiet", NULL, &options_flag, MEMBER(quiet), .letter = 'q', .help = "Log less"},
    {"debug", NULL, &options_flag, MEMBER(debug), .letter = 'D', .help = "Log more"},
    {"version", .letter = 'V', .is_not_in_file = true, .command = OPTIONS_VERSION,
     .help = "Print the version"},
    {"help", .letter = 'h', .is_not_in_file = true, .command = OPTIONS_HELP,
     .help = "Print this text"},

    {"seconds", "SECONDS", &options_interval, MEMBER(seconds), .fallback = "10",
     .is_not_in_file = true, .command = OPTIONS_BENCH, .heading = "For bench",
     .help = "Length of each measurement"},

    {"nonces", "COUNT", &options_nonces, MEMBER(nonces), .is_not_in_file = true,
     .command = OPTIONS_SOLVE, .heading = "For solve, with 80-byte headers",
     .help = "Nonces to try from the header's own, up to 2^32"},
    {"target", "HEX", &options_target, MEMBER(target), .is_not_in_file = true,
     .command = OPTIONS_SOLVE, .help = "Highest winning hash, as the node prints it"},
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

static void print_option(FILE *out, const struct options_row *row)
{
    if (row->heading)
        fprintf(out, "\n%s:\n", row->heading);
    char letter[] = {'-', row->letter, ',', '\0'};
    char usage[32];
    snprintf(usage, sizeof usage, "--%s %s", row->name, row->argument ? row->argument : "");
    fprintf(out, " %3s %-23s  %s", row->letter ? letter : "", usage, row->help);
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
        fprintf(out, " %-8s %-2s  %s\n", options_commands[i].name, options_commands[i].argument,
                options_commands[i].help);
    for (size_t i = 0; i < options_row_count; i++)
        print_option(out, &options_rows[i]);
    fputs("\nSee adit(1) for exit codes, and adit.conf(5) for the configuration file.\n", out);
}
