#include "src/stratum/login.h"

#include "block/address.h"
#include "block/base58.h"
#include "src/util/log.h"

#include <stdio.h>
#include <string.h>

enum {
    LOGIN_MAX = 1024,
    ADDRESS_MIN = 14, /* characters in the shortest that there can be */
};

static const char separators[] = " \t\r\n.,;:/+_-@#=";

/* Where the chain's prefixes are not known, anything with a sound checksum counts. */
static bool is_address(struct block_payout *payout, const char *text,
                       const struct block_chains *chains, const struct block_chain *chain)
{
    struct error error;
    if (block_address_known(chain))
        return block_payout_from_address(chain, payout, &error, chains, text);
    uint8_t payload[BLOCK_BASE58_PAYLOAD_MAX];
    size_t size;
    *payout = (struct block_payout){0};
    return block_base58_decode(payload, &size, &error, text);
}

static bool is_payee(const struct block_payout *payout, const char *address, const char *payee,
                     const struct block_chains *chains, const struct block_chain *chain)
{
    struct block_payout paid;
    return strcmp(address, payee) == 0 ||
           (is_address(&paid, payee, chains, chain) && paid.kind == BLOCK_PAYOUT_SCRIPT &&
            payout->kind == BLOCK_PAYOUT_SCRIPT &&
            block_payout_matches(&paid, payout->script, payout->script_size));
}

bool login_read(char name[STRATUM_NAME_SIZE], struct error *error, const char *login,
                const struct block_chains *chains, const struct block_chain *chain,
                const char *payee)
{
    if (strlen(login) > LOGIN_MAX)
        return error_set(error, "the login is over %d bytes", LOGIN_MAX);
    const char *shown = login;
    for (const char *part = login; *(part += strspn(part, separators));) {
        size_t size = strcspn(part, separators);
        char address[BLOCK_ADDRESS_SIZE];
        snprintf(address, sizeof address, "%.*s", (int)size, part);
        part += size;
        struct block_payout payout;
        if (size < ADDRESS_MIN || !is_address(&payout, address, chains, chain))
            continue;
        if (!is_payee(&payout, address, payee, chains, chain))
            return error_set(error,
                             "this is no pool: every block pays its operator, and would not pay "
                             "%s; log in with a plain name",
                             address);
        shown = part == login + size && part[0] && part[1] ? part + 1 : shown;
    }
    log_clean(name, STRATUM_NAME_SIZE, shown);
    return true;
}
