#include "block/template.h"

#include <inttypes.h>
#include <string.h>

bool block_template_has_rule(const struct block_template *template, const char *name)
{
    for (size_t i = 0; i < template->rule_count; i++) {
        const char *rule = template->rules[i];
        if (strcmp(rule + (*rule == '!'), name) == 0)
            return true;
    }
    return false;
}

bool block_template_target(const struct block_template *template, struct block_target *target)
{
    if (!block_target_from_bits(target, template->bits))
        return false;
    struct block_pow_hash stated;
    memcpy(stated.bytes, template->target.bytes, sizeof stated.bytes);
    /* On a staked chain `bits` is the stakers'. Elsewhere an easier target is only a pool's. */
    if (template->target.present && (template->staked_percent || block_target_met(target, &stated)))
        memcpy(target->bytes, stated.bytes, sizeof target->bytes);
    return memcmp(target, &(struct block_target){0}, sizeof *target) != 0;
}

bool block_template_check(const struct block_template *template, struct error *error,
                          const struct block_chain *chain)
{
    enum {
        LAST_HEIGHT_WITHOUT_STAKE = 100
    };
    if (template->staked_percent >= 100 && template->height > LAST_HEIGHT_WITHOUT_STAKE)
        return error_set(error,
                         "the chain is staked in full (ac_staked=100), so that no mined "
                         "block is valid above height %d",
                         LAST_HEIGHT_WITHOUT_STAKE);
    for (size_t i = 0; i < template->rule_count; i++) {
        const char *rule = template->rules[i];
        if (*rule == '!' && !block_words_contain(&chain->rules, rule + 1))
            return error_set(
                error,
                "the node's template has the mandatory rule \"%.64s\", which adit does "
                "not implement; upgrade adit or, on a private chain, turn the rule off "
                "with the node's vbparams setting",
                rule + 1);
    }
    if (!block_chain_owns_version(chain, template->version))
        return error_set(error,
                         "the node's template (version 0x%08" PRIx32 ") is for another "
                         "algorithm; %s",
                         template->version,
                         *chain->algo_setting
                             ? chain->algo_setting
                             : "change the node's algo setting and restart it, or else the chain's "
                               "version_mask and version_value in adit's configuration");
    return true;
}
