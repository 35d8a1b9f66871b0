/* When to send a block to a node again, and whose verdict counts. Plain data and pure functions. */
#pragma once

#include "src/journal/found_block.h"

/* What came of one try at a node. */
struct answer {
    enum answer_kind {
        ANSWER_VERDICT,
        ANSWER_WAS_THERE, /* it was on the chain without being sent */
        ANSWER_NONE,      /* it may have arrived, but no verdict came */
        ANSWER_NOT_SENT,
        ANSWER_FOREIGN,   /* the node is of another chain */
        ANSWER_OFF_CHAIN, /* a verdict from a node that is not known to be on the best chain */
    } kind;
    enum rpc_verdict verdict;
    struct rpc_reason reason;
};

/* A block's progress at one node. Zeroed, it is due at once. */
struct submission {
    double due; /* infinite once the node has given its verdict */
    unsigned tries;
    double ignored_since; /* or 0: when the node first took the block without adding it */
    double judged;        /* when `outcome` stopped being pending */
    bool is_premature;
    bool is_foreign; /* of another chain */
    struct outcome outcome;
};

/* Takes in an answer that came at `now`. `is_settled`: another node has decided the block. */
void verdict_record(struct submission *submission, const struct answer *answer, bool is_settled,
                    double now);

/* The block's outcome, given its submission at each node. `origin` is the node whose template it
 * was built on, or `count` if that is none of them. */
struct outcome verdict_decide(const struct submission *submissions, size_t count, size_t origin,
                              double now);

/* Whether some node has turned the block down, and the others have had their time to accept it. */
bool verdict_has_bad_news(const struct submission *submissions, size_t count, double now);
