/* A job: all that is needed to search one template and to assemble its blocks. It never changes
 * once made, and any thread may use, hold and release it. */
#pragma once

#include "block/address.h"
#include "block/template.h"

enum {
    BLOCK_EXTRA_NONCE_SIZE = 16,
    BLOCK_SIGNATURE_MAX = 75, /* bytes of --coinbase-sig */
};

/* Different values give disjoint work. It goes into the coinbase under an 80-byte header, and into
 * the nonce field of a 140-byte one. */
struct block_extra_nonce {
    uint8_t bytes[BLOCK_EXTRA_NONCE_SIZE];
};

enum block_payee {
    BLOCK_PAYEE_CHECKED,   /* the reward goes to the user's address */
    BLOCK_PAYEE_NODE,      /* no address was given, and the node's coinbase pays `payee_text` */
    BLOCK_PAYEE_SHIELDED,  /* the node's coinbase pays a shielded address: not checkable */
    BLOCK_PAYEE_THROWAWAY, /* regtest without an address: P2SH of OP_TRUE, which anyone can spend */
};

struct block_job {
    uint32_t height;
    struct block_id parent;
    uint32_t version;
    uint32_t time; /* the node's clock */
    uint32_t bits;
    struct block_target target; /* from `bits` */
    struct block_pow pow;
    uint64_t reward;          /* the miner's part with fees, in the smallest unit; 0 if shielded */
    size_t transaction_count; /* without the coinbase */
    enum block_payee payee;
    char payee_text[BLOCK_ADDRESS_SIZE]; /* an address, or "a shielded address (not checkable)" */
    bool node_coinbase;                  /* the node built it, so it has no signature of ours */
    bool nonce_only;        /* that under an 80-byte header: the extra nonce changes nothing */
    bool takes_proposals;   /* the node announces proposal mode */
    const char *workid;     /* or NULL; to be sent back with a block or a proposal */
    const char *longpollid; /* or NULL */
    uint32_t expires;       /* seconds from the node's reply that the job is usable; 0 for ever */
};

struct block_job_settings {
    const struct block_chain *chain;
    const struct block_payout *payout;
    const char *signature; /* --coinbase-sig, or NULL */
    /* To replay a recorded block, its whole coinbase script. Absent when mining. */
    struct block_hex script;
};

enum block_job_result {
    BLOCK_JOB_OK,
    BLOCK_JOB_WRONG_PAYEE, /* the user must give or change the address, here or in the node */
    BLOCK_JOB_REFUSED,     /* the user must change another of adit's settings, or of the node's */
    BLOCK_JOB_MALFORMED,   /* the template is unsound, or memory ran out; another may do */
};

/* Makes a job with one reference, which keeps no pointer into the arguments. After a failure,
 * `*job` is NULL. */
MUST_USE enum block_job_result block_job_create(const struct block_job **job, struct error *error,
                                                const struct block_template *template,
                                                const struct block_job_settings *settings);

/* Adds a reference, and returns the job. */
const struct block_job *block_job_hold(const struct block_job *job);

/* Drops a reference; the last frees the job. Takes NULL. */
void block_job_release(const struct block_job *job);

/* Writes the pow.algorithm->input_size bytes to search, with zero in the last four. It takes a few
 * microseconds, whatever the size of the block. */
void block_job_input(const struct block_job *job, uint8_t input[BLOCK_INPUT_MAX],
                     const struct block_extra_nonce *extra);

/* The whole block in hex, for the caller to free; NULL if memory ran out. It does not judge the
 * work: see block/pow.h. A NULL `solution` stands for zeros, or for none. */
MUST_USE char *block_job_assemble(const struct block_job *job, struct block_id *id,
                                  const struct block_extra_nonce *extra, uint32_t nonce,
                                  const uint8_t *solution);

/* The same without any work, for getblocktemplate's proposal mode. */
MUST_USE char *block_job_proposal(const struct block_job *job);

/* For Bitcoin Gold's header only: the proposal under Bitcoin's, as before that chain's fork. */
MUST_USE char *block_job_legacy_proposal(const struct block_job *job);
