#include "src/stratum/login.h"

#include "block/address.h"
#include "block/base58.h"
#include "block/bech32.h"
#include "src/util/log.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    LOGIN_MAX = 1024,
    ADDRESS_MIN = 14, /* characters in the shortest that there can be */
};

static const char alphabet[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/* Of any chain and kind: its owner expects to be paid, even where no coinbase could do that. */
static bool is_address(const char *text)
{
    struct error error;
    struct block_bech32 bech32;
    uint8_t payload[BLOCK_BASE58_PAYLOAD_MAX];
    size_t size;
    return block_bech32_decode(&bech32, &error, text) ||
           block_base58_decode(payload, &size, &error, text);
}

static bool check_payee(struct error *error, const char *address, const char *payee,
                        const struct block_chains *chains, const struct block_chain *chain)
{
    if (strcmp(address, payee) == 0)
        return true;
    struct block_payout given, paid;
    bool is_payable = block_payout_from_address(chain, &given, error, chains, address);
    if (is_payable && given.kind == BLOCK_PAYOUT_SCRIPT &&
        block_payout_from_address(chain, &paid, error, chains, payee) &&
        block_payout_matches(&paid, given.script, given.script_size))
        return true;
    /* Anything else with a checksum may be a private key, so it is not repeated. */
    return error_set(error,
                     "this is no pool: every block pays its operator, and would not pay %s; log in "
                     "with a plain name",
                     is_payable ? address : "the address in the login");
}

bool login_read(char name[STRATUM_NAME_SIZE], struct error *error, const char *login,
                const struct block_chains *chains, const struct block_chain *chain,
                const char *payee)
{
    if (strlen(login) > LOGIN_MAX)
        return error_set(error, "the login is over %d bytes", LOGIN_MAX);
    const char *shown = login;
    for (const char *part = login; *(part += strcspn(part, alphabet));) {
        size_t size = strspn(part, alphabet);
        char address[BLOCK_ADDRESS_SIZE];
        snprintf(address, sizeof address, "%.*s", (int)size, part);
        part += size;
        if (size < ADDRESS_MIN || !is_address(address))
            continue;
        if (!check_payee(error, address, payee, chains, chain))
            return false;
        if (part == login + size && part[0] && isascii(part[0]) && part[1])
            shown = part + 1;
    }
    log_clean(name, STRATUM_NAME_SIZE, shown);
    return true;
}
