#include "block/payee.h"

#include <stdio.h>
#include <string.h>

static size_t write_throwaway(uint8_t script[BLOCK_SCRIPT_MAX])
{
    static const uint8_t op_true[] = {0x51};
    struct block_destination to = {.kind = BLOCK_SCRIPT_SCRIPT_HASH, .size = 20};
    block_hash160(to.hash, op_true, sizeof op_true);
    return block_script_write(script, &to);
}

/* Until its soft fork is active, a witness output is anyone's to spend. */
static bool check_protected(struct error *error, const struct block_template *template,
                            const struct block_payout *payout)
{
    struct block_destination to = block_script_destination(payout->script, payout->script_size);
    const char *rule = to.witness_version ? "taproot" : "segwit";
    if (to.kind != BLOCK_SCRIPT_WITNESS || block_template_has_rule(template, rule))
        return true;
    return error_set(error,
                     "%s is not active on the node's chain, so anyone could spend a reward paid to "
                     "%s; give a legacy address as --coinbase-addr",
                     rule, payout->address);
}

bool block_payee_choose(struct block_job *job, struct block_coinbase *coinbase, struct error *error,
                        const struct block_template *template,
                        const struct block_job_settings *settings)
{
    const struct block_payout *payout = settings->payout;
    switch (payout->kind) {
    case BLOCK_PAYOUT_NONE:
        if (settings->chain->network != BLOCK_REGTEST)
            return error_set(error, "no payout address for %s: give one as --coinbase-addr",
                             settings->chain->title);
        job->payee = BLOCK_PAYEE_THROWAWAY;
        coinbase->payout_size = write_throwaway(coinbase->payout);
        block_address_format(settings->chain, job->payee_text, coinbase->payout,
                             coinbase->payout_size);
        break;
    case BLOCK_PAYOUT_SHIELDED:
        return error_set(error,
                         "this node leaves the coinbase to adit, which cannot pay a shielded "
                         "address; give a transparent one as --coinbase-addr");
    case BLOCK_PAYOUT_SCRIPT:
        if (!check_protected(error, template, payout))
            return false;
        job->payee = BLOCK_PAYEE_CHECKED;
        coinbase->payout_size = payout->script_size;
        memcpy(coinbase->payout, payout->script, payout->script_size);
        memcpy(job->payee_text, payout->address, sizeof job->payee_text);
        break;
    }
    job->reward = coinbase->value = template->coinbase_value;
    return true;
}

/* The transparent outputs of such a coinbase all belong to funds. */
static bool check_shielded(struct block_job *job, const struct block_coinbase_view *coinbase,
                           const struct block_payout *payout)
{
    job->reward = coinbase->shielded_value;
    if (block_shielded_share_key(&coinbase->recipients, &payout->shielded)) {
        job->payee = BLOCK_PAYEE_CHECKED;
        memcpy(job->payee_text, payout->address, sizeof job->payee_text);
        return true;
    }
    bool is_given = payout->kind == BLOCK_PAYOUT_SHIELDED;
    const char *text = is_given ? "another shielded address" : "a shielded address";
    if (coinbase->recipients.is_partial)
        text = "a shielded address (not checkable)";
    job->payee = BLOCK_PAYEE_SHIELDED;
    snprintf(job->payee_text, sizeof job->payee_text, "%s", text);
    return is_given && coinbase->recipients.is_partial;
}

bool block_payee_check(struct block_job *job, struct error *error,
                       const struct block_coinbase_view *coinbase,
                       const struct block_job_settings *settings)
{
    const struct block_chain *chain = settings->chain;
    const struct block_payout *payout = settings->payout;
    bool as_asked;
    if (coinbase->shielded) {
        as_asked = check_shielded(job, coinbase, payout);
    } else {
        const struct block_output *output =
            chain->miner_output == BLOCK_MINER_FIRST ? &coinbase->first : &coinbase->largest;
        as_asked = block_payout_matches(payout, output->script, output->script_size);
        job->payee = as_asked ? BLOCK_PAYEE_CHECKED : BLOCK_PAYEE_NODE;
        job->reward = output->value;
        block_address_format(chain, job->payee_text, output->script, output->script_size);
        if (as_asked)
            memcpy(job->payee_text, payout->address, sizeof job->payee_text);
    }
    if (as_asked || payout->kind == BLOCK_PAYOUT_NONE)
        return true;
    return error_set(error, "the node's coinbase pays %s, not %s; %s", job->payee_text,
                     payout->address,
                     *chain->payee_setting ? chain->payee_setting
                                           : "set the payout address in the node's configuration");
}
