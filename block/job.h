/* A job: all that is needed to search one template and to assemble its blocks. It never changes
 * once made, and any thread may use, hold and release it. */
#pragma once

#include "block/address.h"
#include "block/merkle.h"
#include "block/template.h"

enum {
    BLOCK_EXTRANONCE_SIZE = 16, /* in a coinbase that adit builds */
    BLOCK_EXTRANONCE_MAX = 32,
    BLOCK_SPLIT_COINBASE_MAX = 1 << 16,
    BLOCK_SIGNATURE_MAX = 75, /* bytes of --coinbase-sig */
};

/* All that a miner chooses of a block. With its job it makes one header. */
struct block_share {
    uint8_t extranonce[BLOCK_EXTRANONCE_MAX]; /* the job's coinbase.extranonce_size count */
    uint32_t time;
    uint32_t version;
    uint8_t nonce[32];                    /* the first 4 under an 80-byte header */
    uint8_t solution[BLOCK_SOLUTION_MAX]; /* packed, without its length; Equihash only */
};

/* A coinbase that varies with the share, as it is hashed for its id. Stratum calls what comes
 * before the extranonce coinb1, and what follows it coinb2. */
struct block_split_coinbase {
    const uint8_t *bytes;
    size_t size; /* with room for the extranonce; at most BLOCK_SPLIT_COINBASE_MAX */
    size_t extranonce_at;
    size_t extranonce_size;
    struct block_merkle_branch branch;
};

enum block_payee {
    BLOCK_PAYEE_CHECKED,   /* the reward goes to the user's address */
    BLOCK_PAYEE_NODE,      /* no address was given, and the node's coinbase pays `payee_text` */
    BLOCK_PAYEE_SHIELDED,  /* the node's coinbase pays a shielded address that was not checked */
    BLOCK_PAYEE_THROWAWAY, /* regtest without an address: P2SH of OP_TRUE, which anyone can spend */
};

struct block_job {
    uint32_t height;
    struct block_id parent;
    uint32_t version;
    uint32_t time;     /* the node's clock */
    uint32_t min_time; /* the earliest that the node allows */
    uint32_t max_time; /* the latest; 0 if it does not say */
    uint32_t bits;
    uint8_t third_hash[32];
    struct block_split_coinbase coinbase; /* zeroed, unless adit's own under an 80-byte header */
    struct block_txid merkle_root;        /* where that is zeroed */
    struct block_target target;           /* what a block must meet; not always `bits` */
    struct block_pow pow;
    uint64_t reward;          /* the miner's part with fees, in the smallest unit; 0 if unknown */
    size_t transaction_count; /* without the coinbase */
    enum block_payee payee;
    char payee_text[BLOCK_ADDRESS_SIZE]; /* an address, or words for a shielded one */
    bool node_coinbase;                  /* the node built it, so it has no signature of ours */
    bool takes_proposals;                /* the node announces proposal mode */
    const char *workid;                  /* or NULL; to be sent back with a block or a proposal */
    uint32_t expires; /* seconds from the node's reply that the job is usable; 0 for ever */
};

struct block_job_settings {
    const struct block_chain *chain;
    const struct block_payout *payout;
    const char *signature; /* --coinbase-sig, or NULL */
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

/* Makes a job that has a header but no block, as a pool gives one. It copies `fields` with the
 * coinbase's bytes; `workid` must be NULL. Returns NULL if memory is short. */
MUST_USE const struct block_job *block_job_from_header(const struct block_job *fields);

/* Adds a reference, and returns the job. */
const struct block_job *block_job_hold(const struct block_job *job);

/* Drops a reference; the last frees the job. Takes NULL. */
void block_job_release(const struct block_job *job);

/* A share with the job's own time and version, and zeros for the rest. */
struct block_share block_job_share(const struct block_job *job);

/* Writes the share's header without its solution: pow.algorithm->input_size bytes. It takes a few
 * microseconds, whatever the size of the block. */
void block_job_input(const struct block_job *job, uint8_t input[BLOCK_INPUT_MAX],
                     const struct block_share *share);

/* The whole block in hex, for the caller to free; NULL if memory ran out. Only for a job that was
 * made from a template. It does not judge the work: see block/pow.h. */
MUST_USE char *block_job_assemble(const struct block_job *job, struct block_id *id,
                                  const struct block_share *share);

/* The same without any work, for getblocktemplate's proposal mode. */
MUST_USE char *block_job_proposal(const struct block_job *job);

/* For BLOCK_LAYOUT_HEIGHT only: the proposal under an 80-byte header, as before the fork. */
MUST_USE char *block_job_legacy_proposal(const struct block_job *job);
