#include "rpc/mining.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    INVALID_PARAMS = -32602
};

static bool out_of_memory(struct rpc_failure *failure)
{
    return rpc_fail(failure, RPC_NO_ANSWER, 0, "out of memory");
}

/* Consumes `json`, and gives its text for the caller to free. */
static char *to_text(json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(json);
    return text;
}

json_t *rpc_fetch_template(struct rpc_client *client, struct rpc_failure *failure,
                           const struct block_chain *chain, const char *longpollid)
{
    json_t *rules = chain->rules.count ? json_array() : NULL;
    for (size_t i = 0; i < chain->rules.count; i++)
        json_array_append_new(rules, json_string(chain->rules.words[i]));
    char *params = to_text(json_pack("[{s:[sssss], s:o*, s:s*} s*]", "capabilities", "coinbasetxn",
                                     "coinbasevalue", "longpoll", "proposal", "workid", "rules",
                                     rules, "longpollid", longpollid,
                                     chain->template_algo[0] ? chain->template_algo : NULL));
    json_t *result = NULL;
    if (params || out_of_memory(failure))
        result = rpc_call(client, failure, "getblocktemplate", "%.*s", (int)strlen(params) - 2,
                          params + 1);
    free(params);
    return result;
}

/* Consumes the result of a proposal or a submission. The one error that is about the block is that
 * it cannot be decoded: the others, "verify error" among them, are the node's own trouble. */
static bool read_objection(const struct rpc_client *client, struct rpc_reason *reason,
                           const struct rpc_failure *failure, json_t *result)
{
    const char *text = "";
    if (json_is_string(result))
        text = json_string_value(result);
    else if (json_is_false(result))
        text = "rejected";
    else if (!result && rpc_refused_with(failure, RPC_CODE_UNDECODABLE))
        text = failure->error.text;
    else if (!result)
        return false;
    snprintf(reason->text, sizeof reason->text, "%s", rpc_quote(client, text).text);
    json_decref(result);
    return true;
}

/* Consumes `hex`, a form of the job's block. */
static json_t *send_proposal(struct rpc_client *client, struct rpc_failure *failure,
                             const struct block_job *job, const char *mode, char *hex)
{
    char *rest = to_text(json_pack("{s:s, s:s*}", "mode", mode, "workid", job->workid));
    json_t *result = NULL;
    if ((hex && rest) || out_of_memory(failure))
        result =
            rpc_call(client, failure, "getblocktemplate", "{\"data\":\"%s\",%s", hex, rest + 1);
    free(hex);
    free(rest);
    return result;
}

bool rpc_propose_legacy(struct rpc_client *client, bool *is_taken, struct rpc_failure *failure,
                        const struct block_job *job)
{
    json_t *result =
        send_proposal(client, failure, job, "proposal_legacy", block_job_legacy_proposal(job));
    bool has_answered = result != NULL;
    *is_taken = json_is_null(result);
    json_decref(result);
    return has_answered;
}

bool rpc_propose(struct rpc_client *client, struct rpc_reason *reason, struct rpc_failure *failure,
                 const struct block_job *job)
{
    json_t *result = send_proposal(client, failure, job, "proposal", block_job_proposal(job));
    if (!read_objection(client, reason, failure, result))
        return false;
    if (!reason->text[0])
        return true;

    /* Not every node words a stale proposal in the same way, so ask where the tip is. */
    struct block_id tip;
    if (!rpc_tip(client, &tip, failure))
        return false;
    if (!block_id_equal(&tip, &job->parent) || strstr(reason->text, "inconclusive"))
        reason->text[0] = '\0';
    return true;
}

static bool send_block(struct rpc_client *client, struct rpc_reason *reason,
                       struct rpc_failure *failure, const struct rpc_block *block)
{
    char *extra = block->workid ? to_text(json_pack("{s:s}", "workid", block->workid)) : NULL;
    json_t *result = rpc_call(client, failure, "submitblock", "\"%s\"%s%s", block->hex,
                              extra ? "," : "", extra ? extra : "");
    free(extra);
    return read_objection(client, reason, failure, result);
}

/* These answers say nothing against the block. A bare "rejected" is also what some nodes say when
 * they fail themselves. */
static bool is_neutral(const char *answer)
{
    static const char *const neutral[] = {"", "duplicate", "inconclusive", "duplicate-inconclusive",
                                          "rejected"};
    for (size_t i = 0; i < COUNT_OF(neutral); i++)
        if (strcmp(answer, neutral[i]) == 0)
            return true;
    return false;
}

static enum rpc_verdict explain(struct rpc_reason *reason, enum rpc_verdict verdict,
                                const char *meaning)
{
    struct rpc_reason answer = *reason;
    snprintf(reason->text, sizeof reason->text, "%s (the node answered %.100s)", meaning,
             answer.text[0] ? answer.text : "null");
    return verdict;
}

bool rpc_is_too_soon(const struct rpc_reason *reason)
{
    return strcmp(reason->text, "block-too-fast") == 0;
}

/* For a block that is not on the best chain. A node can judge only what builds on a block it has.
 */
static enum rpc_verdict judge(struct rpc_reason *reason, enum rpc_standing standing,
                              bool has_parent)
{
    bool objects = !is_neutral(reason->text);
    if (standing == RPC_DISPLACED)
        return objects && has_parent
                   ? RPC_REJECTED
                   : explain(reason, RPC_ORPHANED, "another block holds its height");
    if (standing == RPC_BEYOND || !has_parent)
        return explain(reason, RPC_PREMATURE, "its parent is not on the node's chain");
    if (strcmp(reason->text, "time-too-new") == 0 || rpc_is_too_soon(reason))
        return explain(reason, RPC_PREMATURE, "the node's clock has yet to reach its time");
    if (objects)
        return RPC_REJECTED;
    bool has_it = strncmp(reason->text, "duplicate", strlen("duplicate")) == 0;
    return explain(reason, has_it ? RPC_IN_HAND : RPC_UNEXPLAINED,
                   "the node did not add it to its chain");
}

static bool submit_once(struct rpc_client *client, enum rpc_verdict *verdict,
                        struct rpc_reason *reason, struct rpc_failure *failure,
                        const struct rpc_block *block)
{
    struct rpc_place place;
    if (!send_block(client, reason, failure, block) ||
        !rpc_place(client, &place, failure, &block->id, block->height))
        return false;
    *verdict = RPC_ACCEPTED;
    if (place.standing == RPC_ON_CHAIN)
        return true;

    struct rpc_place parent;
    if (!rpc_place(client, &parent, failure, &block->parent, block->height - 1))
        return false;
    *verdict = judge(reason, place.standing, parent.standing == RPC_ON_CHAIN);
    return true;
}

bool rpc_submit(struct rpc_client *client, enum rpc_verdict *verdict, struct rpc_reason *reason,
                struct rpc_failure *failure, const struct rpc_block *block)
{
    if (!submit_once(client, verdict, reason, failure, block))
        return false;
    if (*verdict != RPC_REJECTED)
        return true;
    /* The node may have objected for want of the parent, and got it just before it was asked. Now
     * that it surely has the parent, its answer is about the block. */
    struct rpc_reason first = *reason;
    if (!submit_once(client, verdict, reason, failure, block))
        return false;
    if (*verdict != RPC_ACCEPTED && *verdict != RPC_ORPHANED && *verdict != RPC_PREMATURE) {
        *verdict = RPC_REJECTED;
        *reason = first;
    }
    return true;
}

bool rpc_may_submit(struct rpc_client *client, struct rpc_failure *failure)
{
    json_t *result = rpc_call(client, failure, "submitblock", "%s", "");
    json_decref(result);
    if (result || rpc_refused_with(failure, RPC_CODE_WARMING_UP))
        return result;
    /* Only a node's own complaint about the missing block shows that the call got through. */
    bool is_error = failure->fault == RPC_REFUSED;
    if (is_error &&
        (failure->code == INVALID_PARAMS || (failure->code < 0 && failure->code > -100)))
        return true;
    if (is_error || failure->fault == RPC_DENIED || rpc_is_unoffered(failure))
        return rpc_fail(
            failure, RPC_DENIED, 403,
            "the node would refuse a found block, since it does not allow submitblock: %s",
            failure->error.text);
    return false;
}
