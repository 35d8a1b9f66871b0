/* The kinds of value that options take. */
#include "rpc/text.h"
#include "src/config/internal.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
    THREADS_MAX = 1024,
    CELSIUS_LEAST = 30, /* a card at rest is this warm, so it would never mine */
    CELSIUS_MOST = 120,
};

void options_lower(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

static bool is_digits(const char *text)
{
    return text[0] && text[strspn(text, DIGITS)] == '\0';
}

/* Whether the text is one of the words, in any letter case. NULL ends the words. */
static bool is_among(const char *text, const char *const *words)
{
    while (*words && strcasecmp(text, *words) != 0)
        words++;
    return *words != NULL;
}

static bool parse_flag(void *member, struct error *error, const char *text)
{
    bool is_on = is_among(text, (const char *[]){"yes", "true", "on", "1", NULL});
    if (!is_on && !is_among(text, (const char *[]){"no", "false", "off", "0", NULL}))
        return error_set(error, "expected yes or no");
    *(bool *)member = is_on;
    return true;
}

/* Numbers */

bool options_read_integer(uint64_t *value, struct error *error, const char *text, uint64_t least,
                          uint64_t most)
{
    errno = 0;
    *value = strtoull(text, NULL, 10);
    if (!is_digits(text) || errno || *value < least || *value > most)
        return error_set(error, "expected a whole number from %" PRIu64 " to %" PRIu64, least,
                         most);
    return true;
}

static bool read_unsigned(unsigned *value, struct error *error, const char *text, unsigned most)
{
    uint64_t wide;
    if (!options_read_integer(&wide, error, text, 0, most))
        return false;
    *value = (unsigned)wide;
    return true;
}

static bool parse_threads(void *member, struct error *error, const char *text)
{
    return read_unsigned(member, error, text, THREADS_MAX);
}

static bool parse_celsius(void *member, struct error *error, const char *text)
{
    unsigned *degrees = member;
    if (!read_unsigned(degrees, error, text, CELSIUS_MOST) ||
        (*degrees != 0 && *degrees < CELSIUS_LEAST))
        return error_set(error, "expected whole degrees Celsius from %d to %d, or 0 for no limit",
                         CELSIUS_LEAST, CELSIUS_MOST);
    return true;
}

static bool parse_geometry(void *member, struct error *error, const char *text)
{
    if (!is_among(text, (const char *[]){"32", "48", "64", "99", "227", NULL}))
        return error_set(error, "expected 32, 48, 64, 99 or 227");
    return read_unsigned(member, error, text, UINT_MAX);
}

static bool parse_nonces(void *member, struct error *error, const char *text)
{
    return options_read_integer(member, error, text, 1, UINT64_C(1) << 32);
}

struct unit {
    const char *spellings[5];
    double factor;
};

/* A decimal number and one of the units, or a negative number. A factor of 0 ends the units. */
static double read_quantity(const char *text, const struct unit *units)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text || end != text + strspn(text, DIGITS "."))
        return -1;
    for (; units->factor > 0; units++)
        if (is_among(end + strspn(end, " "), units->spellings))
            return number * units->factor;
    return -1;
}

static bool parse_size(void *member, struct error *error, const char *text)
{
    static const struct unit units[] = {
        {{"B"}, 1},
        {{"K", "KB", "KiB"}, 0x1p10},
        {{"M", "MB", "MiB", ""}, 0x1p20},
        {{"G", "GB", "GiB"}, 0x1p30},
        {{"T", "TB", "TiB"}, 0x1p40},
        {{NULL}, 0},
    };
    double bytes = read_quantity(text, units);
    if (bytes != 0 && (bytes < 1 || bytes > 0x1p42))
        return error_set(error, "expected a size of up to 4T, like 512M or 3.5G; a bare number "
                                "counts MiB");
    *(uint64_t *)member = (uint64_t)bytes;
    return true;
}

static bool read_seconds(double *seconds, struct error *error, const char *text, bool may_be_zero)
{
    static const struct unit units[] = {
        {{"ms"}, 0.001}, {{"s", ""}, 1}, {{"m", "min"}, 60},
        {{"h"}, 3600},   {{"d"}, 86400}, {{NULL}, 0},
    };
    *seconds = read_quantity(text, units);
    if (!(may_be_zero && *seconds == 0) && (*seconds < 0.001 || *seconds > 3650 * 86400.0))
        return error_set(error, "expected a time from 1ms to 3650d, like 30, 0.5, 10m or 2h");
    return true;
}

static bool parse_interval(void *member, struct error *error, const char *text)
{
    return read_seconds(member, error, text, false);
}

static bool parse_time_limit(void *member, struct error *error, const char *text)
{
    return read_seconds(member, error, text, true);
}

static bool parse_tip_age(void *member, struct error *error, const char *text)
{
    struct options_interval *interval = member;
    interval->is_set = read_seconds(&interval->seconds, error, text, true);
    return interval->is_set;
}

/* With an exponent too, since nodes print a test network's difficulty that way. */
static bool parse_amount(void *member, struct error *error, const char *text)
{
    double *amount = member;
    char *end;
    *amount = strtod(text, &end);
    if (!strchr(DIGITS ".", text[0]) || text[strspn(text, DIGITS ".eE+-")] || *end ||
        *amount > 1e30)
        return error_set(error, "expected a number like 4000, 0.25 or 2e-4");
    return true;
}

static bool parse_positive(void *member, struct error *error, const char *text)
{
    return parse_amount(member, error, text) &&
           (*(double *)member > 0 || error_set(error, "expected a number above 0"));
}

static bool parse_percent(void *member, struct error *error, const char *text)
{
    static const struct unit units[] = {{{"%", ""}, 1}, {{NULL}, 0}};
    double percent = read_quantity(text, units);
    if (percent < 1 || percent > 100 || percent != (unsigned)percent)
        return error_set(error, "expected a whole percentage from 1 to 100");
    *(unsigned *)member = (unsigned)percent;
    return true;
}

static bool parse_unix_time(void *member, struct error *error, const char *text)
{
    uint64_t seconds;
    if (!options_read_integer(&seconds, error, text, 1, UINT32_MAX))
        return error_set(error, "expected seconds since 1970, as `date +%%s` prints them");
    *(uint32_t *)member = (uint32_t)seconds;
    return true;
}

static bool parse_seed(void *member, struct error *error, const char *text)
{
    struct options_seed *seed = member;
    seed->is_set = options_read_integer(&seed->value, error, text, 0, UINT64_MAX);
    return seed->is_set;
}

static bool parse_parent(void *member, struct error *error, const char *text)
{
    struct options_parent *parent = member;
    parent->is_set = block_display_parse(parent->id.bytes, text);
    return parent->is_set || error_set(error, "expected a block's id, in 64 hex digits");
}

static bool parse_target(void *member, struct error *error, const char *text)
{
    struct options_target *target = member;
    target->is_set = block_display_parse(target->value.bytes, text);
    return target->is_set ||
           error_set(error, "expected 64 hex digits, as the node prints a target");
}

/* Strings */

static bool parse_string(void *member, struct error *error, const char *text)
{
    char **string = member;
    free(*string);
    *string = text[0] ? strdup(text) : NULL;
    return *string || !text[0] || error_set(error, "out of memory");
}

static void release_string(void *member)
{
    free(*(char **)member);
}

static bool parse_transaction(void *member, struct error *error, const char *text)
{
    struct options_transactions *list = member;
    size_t length = strspn(text, DIGITS "abcdefABCDEF");
    if (text[length] || length % 2 || length < 64)
        return error_set(error, "expected a transaction's id, or a whole transaction, in hex");
    char **items = reallocarray(list->items, list->count + 1, sizeof *items);
    if (items)
        list->items = items;
    if (!items || !(items[list->count] = strdup(text)))
        return error_set(error, "out of memory");
    options_lower(items[list->count++]);
    return true;
}

static void release_transactions(void *member)
{
    struct options_transactions *list = member;
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}

static bool parse_password(void *member, struct error *error, const char *text)
{
    if (strlen(text) >= RPC_SECRET_MAX)
        return error_set(error, "it is over %d bytes long", RPC_SECRET_MAX - 1);
    return parse_string(member, error, text);
}

static bool parse_pers(void *member, struct error *error, const char *text)
{
    if (strlen(text) != BLOCK_PERS_SIZE && strcasecmp(text, "auto") != 0)
        return error_set(error, "expected exactly %d bytes, like ZcashPoW, or auto",
                         BLOCK_PERS_SIZE);
    return parse_string(member, error, text);
}

static bool parse_zmq(void *member, struct error *error, const char *text)
{
    bool is_tcp = strncmp(text, "tcp://", 6) == 0 && is_digits(strrchr(text, ':') + 1);
    if (!is_tcp && strncmp(text, "ipc://", 6) != 0)
        return error_set(error, "expected tcp://HOST:PORT or ipc://PATH");
    return parse_string(member, error, text);
}

/* Names and addresses */

static bool parse_algorithm(void *member, struct error *error, const char *text)
{
    const struct block_algorithm **algorithm = member;
    bool is_short = strncasecmp(text, "equi", 4) == 0 && isdigit((unsigned char)text[4]);
    *algorithm = block_algorithm_find(is_short ? text + 4 : text); /* as in EQUI144_5 */
    if (*algorithm)
        return true;
    error_format(error, "expected one of %s", block_algorithms[0].name);
    for (size_t i = 1; i < block_algorithm_count; i++)
        error_format(error, "%s, %s", error->text, block_algorithms[i].name);
    return false;
}

static bool parse_url(void *member, struct error *error, const char *text)
{
    struct options_urls *urls = member;
    if (urls->count == OPTIONS_URLS_MAX)
        return error_set(error, "at most %d URLs may be given", OPTIONS_URLS_MAX);
    struct rpc_endpoint *added = &urls->endpoints[urls->count++];
    if (!rpc_endpoint_parse(added, error, text))
        return false;
    for (const struct rpc_endpoint *other = urls->endpoints; other < added; other++)
        if (strcasecmp(other->url, added->url) == 0)
            return error_set(error, "%s is given twice; give it once", added->url);
    return rpc_endpoint_is_pool(added) == rpc_endpoint_is_pool(urls->endpoints) ||
           error_set(error, "pools and nodes cannot be mixed; give only one kind");
}

static bool parse_cookie(void *member, struct error *error, const char *path)
{
    struct options_cookies *cookies = member;
    if (strstr(path, "__cookie__:"))
        return error_set(error, "give the path of the cookie file, not what it holds");
    if (cookies->count == OPTIONS_URLS_MAX)
        return error_set(error, "at most %d cookies may be given", OPTIONS_URLS_MAX);
    snprintf(cookies->paths[cookies->count++], PATH_MAX, "%s", path);
    return true;
}

static const char *network_named(const char *text)
{
    static const char *const spellings[][3] = {
        {"main", "mainnet"}, {"test", "testnet"}, {"regtest"}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (is_among(text, spellings[i]))
            return spellings[i][0];
    return NULL;
}

static bool parse_chain(void *member, struct error *error, const char *text)
{
    struct options_chain *chain = member;
    const char *network = network_named(text); /* alone, as in a node's -chain=regtest */
    size_t length = network ? 0 : strcspn(text, ":");
    if (!network && length > 0)
        network = text[length] ? network_named(text + length + 1) : "";
    if (!network || length >= sizeof chain->name)
        return error_set(error,
                         "expected NAME, NAME:NET or NET, with main, test or regtest as NET");
    snprintf(chain->name, sizeof chain->name, "%.*s", (int)length, text);
    snprintf(chain->network, sizeof chain->network, "%s", network);
    return true;
}

static bool is_device_id(const char *id)
{
    return strcmp(id, "cpu") == 0 || is_digits(id) ||
           (strncmp(id, "cuda:", 5) == 0 && is_digits(id + 5)) ||
           (strncmp(id, "opencl:", 7) == 0 && is_digits(id + 7));
}

static bool add_device(struct options_devices *devices, struct error *error, const char *text,
                       size_t length)
{
    char id[sizeof devices->ids[0]];
    snprintf(id, sizeof id, "%.*s", (int)length, text);
    options_lower(id);
    if (length >= sizeof id || !is_device_id(id))
        return error_set(error,
                         "expected a list like 0,1 or cuda:0,opencl:1,cpu; `adit devices` shows "
                         "the ids");
    for (size_t i = 0; i < devices->count; i++)
        if (strcmp(devices->ids[i], id) == 0)
            return true;
    if (devices->count == OPTIONS_DEVICES_MAX)
        return error_set(error, "at most %d devices may be given", OPTIONS_DEVICES_MAX);
    memcpy(devices->ids[devices->count++], id, sizeof id);
    return true;
}

static bool parse_devices(void *member, struct error *error, const char *text)
{
    struct options_devices *devices = member;
    do {
        size_t length = strcspn(text, ", \t");
        if (length == 4 && strncasecmp(text, "none", length) == 0)
            devices->is_none = true;
        else if (!add_device(devices, error, text, length))
            return false;
        text += length + strspn(text + length, ", \t");
    } while (*text);
    return !(devices->is_none && devices->count) || error_set(error, "none must stand alone");
}

static bool parse_bind(void *member, struct error *error, const char *text)
{
    struct options_bind *bind = member;
    char local[32];
    snprintf(local, sizeof local, ":%s", text);
    bind->port = UINT_MAX;
    if (!rpc_text_host_port(bind->host, &bind->port, is_digits(text) ? local : text) ||
        bind->port == UINT_MAX)
        return error_set(error, "expected PORT, HOST:PORT or [IPv6]:PORT, with a port up to 65535");
    if (!bind->host[0])
        snprintf(bind->host, sizeof bind->host, "127.0.0.1");
    return true;
}

const struct options_type options_flag = {.parse = parse_flag};
const struct options_type options_threads = {.parse = parse_threads};
const struct options_type options_celsius = {.parse = parse_celsius};
const struct options_type options_geometry = {.parse = parse_geometry};
const struct options_type options_nonces = {.parse = parse_nonces};
const struct options_type options_size = {.parse = parse_size};
const struct options_type options_interval = {.parse = parse_interval};
const struct options_type options_time_limit = {.parse = parse_time_limit};
const struct options_type options_target = {.parse = parse_target};
const struct options_type options_word = {parse_string, .release = release_string};
const struct options_type options_literal = {parse_string, .release = release_string,
                                             .is_literal = true};
const struct options_type options_path = {parse_string, .release = release_string, .is_path = true};
const struct options_type options_password = {parse_password, .release = release_string,
                                              .is_literal = true};
const struct options_type options_pers = {parse_pers, .release = release_string};
const struct options_type options_zmq = {parse_zmq, .release = release_string};
const struct options_type options_algorithm = {.parse = parse_algorithm};
const struct options_type options_url = {parse_url, .is_list = true};
const struct options_type options_cookie = {parse_cookie, .is_path = true, .is_list = true};
const struct options_type options_chain = {.parse = parse_chain};
const struct options_type options_device_list = {parse_devices, .is_list = true};
const struct options_type options_bind = {.parse = parse_bind};
const struct options_type options_positive = {.parse = parse_positive};
const struct options_type options_amount = {.parse = parse_amount};
const struct options_type options_percent = {.parse = parse_percent};
const struct options_type options_tip_age = {.parse = parse_tip_age};
const struct options_type options_unix_time = {.parse = parse_unix_time};
const struct options_type options_seed = {.parse = parse_seed};
const struct options_type options_parent = {.parse = parse_parent};
const struct options_type options_transaction = {parse_transaction, .release = release_transactions,
                                                 .is_list = true};
