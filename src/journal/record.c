#include "src/journal/record.h"

#include "src/util/log.h"

#include <stdlib.h>
#include <string.h>

enum {
    FORMAT = 1,
    TAIL_SIZE = 4096,
};

#define BLOCK_OPENING "{\"block\":\""
#define BLOCK_CLOSING "\"}"

/* Each line but the first begins with a newline of its own, which ends any torn line before it. */
static bool write_line(FILE *out, const char *lead, json_t *json)
{
    bool ok = json && fputs(lead, out) >= 0 && json_dumpf(json, out, JSON_COMPACT) == 0;
    json_decref(json);
    return ok;
}

bool record_write_block(FILE *out, const struct found_block *block)
{
    /* JSON takes only valid UTF-8, and no text of a user's may keep a block from the disk. */
    char text[5][RPC_URL_MAX];
    json_t *head = json_pack(
        "{s:i, s:s, s:s, s:s, s:I, s:s, s:s, s:I, s:s, s:s, s:I, s:s, s:s*, s:s*}", "format",
        FORMAT, "chain", log_clean(text[0], sizeof text[0], block->chain.coin), "network",
        block->chain.network, "genesis", block->chain.genesis, "height", (json_int_t)block->height,
        "id", block_display(block->id.bytes).text, "parent",
        block_display(block->parent.bytes).text, "reward", (json_int_t)block->reward, "reward_text",
        log_clean(text[1], sizeof text[1], block->reward_text.text), "payee",
        log_clean(text[2], sizeof text[2], block->payee), "time", (json_int_t)block->time, "node",
        log_clean(text[3], sizeof text[3], block->node), "workid", block->workid, "finder",
        block->finder[0] ? log_clean(text[4], sizeof text[4], block->finder) : NULL);
    return write_line(out, "", head) &&
           (!block->hex || fprintf(out, "\n" BLOCK_OPENING "%s" BLOCK_CLOSING, block->hex) >= 0);
}

bool record_write_outcome(FILE *out, const struct outcome *outcome)
{
    struct rpc_reason reason;
    log_clean(reason.text, sizeof reason.text, outcome->reason.text);
    return write_line(out, "\n",
                      json_pack("{s:s, s:s, s:I}", "state", block_state_name(outcome->state),
                                "reason", reason.text, "time", (json_int_t)time(NULL)));
}

static bool copy_text(char *out, size_t size, const json_t *head, const char *key)
{
    const char *text = json_string_value(json_object_get(head, key));
    return text && (size_t)snprintf(out, size, "%s", text) < size;
}

static bool read_head(struct found_block *block, struct error *error, const json_t *head)
{
    json_int_t format = json_integer_value(json_object_get(head, "format"));
    if (format > FORMAT)
        return error_set(error, "it has format %lld, which needs a newer adit", format);

    json_int_t height;
    json_int_t reward;
    json_int_t found;
    const char *id;
    const char *parent;
    const char *workid = NULL;
    struct chain_key *chain = &block->chain;
    if (format != FORMAT ||
        json_unpack((json_t *)head, "{s:I, s:I, s:I, s:s, s:s, s?s}", "height", &height, "reward",
                    &reward, "time", &found, "id", &id, "parent", &parent, "workid",
                    &workid) != 0 ||
        height < 0 || height > UINT32_MAX || reward < 0 ||
        !block_display_parse(block->id.bytes, id) ||
        !block_display_parse(block->parent.bytes, parent) ||
        !copy_text(chain->coin, sizeof chain->coin, head, "chain") ||
        !copy_text(chain->network, sizeof chain->network, head, "network") ||
        !copy_text(chain->genesis, sizeof chain->genesis, head, "genesis") ||
        !copy_text(block->reward_text.text, sizeof block->reward_text.text, head, "reward_text") ||
        !copy_text(block->payee, sizeof block->payee, head, "payee") ||
        !copy_text(block->node, sizeof block->node, head, "node"))
        return error_set(error, "its first line is torn or damaged");
    copy_text(block->finder, sizeof block->finder, head, "finder");
    block->height = (uint32_t)height;
    block->reward = (uint64_t)reward;
    block->time = (time_t)found;
    block->workid = workid ? strdup(workid) : NULL;
    return true;
}

/* Takes only hex digits, since they go into a request as they are. */
static void read_block(struct found_block *block, const char *digits)
{
    size_t length = strspn(digits, "0123456789abcdefABCDEF");
    if (!block->hex && length > 0 && strncmp(digits + length, BLOCK_CLOSING, 2) == 0)
        block->hex = strndup(digits, length);
}

static void read_outcome(struct outcome *outcome, const char *line)
{
    json_t *json = json_loads(line, 0, NULL);
    const char *state;
    const char *reason;
    if (json_unpack(json, "{s:s, s:s}", "state", &state, "reason", &reason) == 0)
        for (enum block_state i = 0; i < BLOCK_STATES; i++)
            if (strcmp(state, block_state_name(i)) == 0) {
                outcome->state = i;
                log_clean(outcome->reason.text, sizeof outcome->reason.text, reason);
            }
    json_decref(json);
}

/* Passes over a large block. The last whole state is in the last few lines. */
static void skip_to_tail(FILE *in)
{
    long next = ftell(in);
    if (fseek(in, -TAIL_SIZE, SEEK_END) != 0 || ftell(in) < next)
        fseek(in, next, SEEK_SET);
}

struct found_block *record_read(struct outcome *outcome, struct error *error, FILE *in,
                                bool with_block)
{
    *outcome = (struct outcome){.state = BLOCK_PENDING};
    char *line = NULL;
    size_t capacity = 0;
    struct found_block *block = found_block_new();
    json_t *head = getline(&line, &capacity, in) > 0 ? json_loads(line, 0, NULL) : NULL;
    bool ok = block ? read_head(block, error, head) : error_set(error, "out of memory");
    json_decref(head);

    if (ok && !with_block)
        skip_to_tail(in);
    while (ok && getline(&line, &capacity, in) > 0) {
        if (strncmp(line, BLOCK_OPENING, strlen(BLOCK_OPENING)) != 0)
            read_outcome(outcome, line);
        else if (with_block)
            read_block(block, line + strlen(BLOCK_OPENING));
    }
    free(line);
    if (ok)
        return block;
    found_block_release(block);
    return NULL;
}
