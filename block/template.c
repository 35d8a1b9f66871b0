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

bool block_template_check(const struct block_template *template, struct error *error,
                          const struct block_chain *chain)
{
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
