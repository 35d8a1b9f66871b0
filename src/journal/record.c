#include "src/journal/record.h"

#include "src/util/log.h"

#include <stdlib.h>
#include <string.h>

enum {
    FORMAT = 1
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

bool record_write_find(FILE *out, const struct find *find)
{
    /* JSON takes only valid UTF-8, and no text of a user's may keep a block from the disk. */
    char text[4][RPC_URL_MAX];
    json_t *head = json_pack(
        "{s:i, s:s, s:s, s:s, s:I, s:s, s:s, s:I, s:s, s:s, s:I, s:s, s:s*}", "format", FORMAT,
        "chain", log_clean(text[0], sizeof text[0], find->chain.coin), "network",
        find->chain.network, "genesis", find->chain.genesis, "height", (json_int_t)find->height,
        "id", block_display(find->id.bytes).text, "parent", block_display(find->parent.bytes).text,
        "reward", (json_int_t)find->reward, "reward_text",
        log_clean(text[1], sizeof text[1], find->reward_text.text), "payee",
        log_clean(text[2], sizeof text[2], find->payee), "time", (json_int_t)find->time, "node",
        log_clean(text[3], sizeof text[3], find->node), "workid", find->workid);
    return write_line(out, "", head) &&
           (!find->hex || fprintf(out, "\n" BLOCK_OPENING "%s" BLOCK_CLOSING, find->hex) >= 0);
}

bool record_write_fate(FILE *out, const struct fate *fate)
{
    struct rpc_reason reason;
    log_clean(reason.text, sizeof reason.text, fate->reason.text);
    return write_line(out, "\n",
                      json_pack("{s:s, s:s, s:I}", "state", status_block_state_name(fate->state),
                                "reason", reason.text, "time", (json_int_t)time(NULL)));
}

static bool copy_text(char *out, size_t size, const json_t *head, const char *key)
{
    const char *text = json_string_value(json_object_get(head, key));
    return text && (size_t)snprintf(out, size, "%s", text) < size;
}

static bool read_find(struct find *find, struct error *error, const json_t *head)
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
    struct chain_key *chain = &find->chain;
    if (format != FORMAT ||
        json_unpack((json_t *)head, "{s:I, s:I, s:I, s:s, s:s, s?s}", "height", &height, "reward",
                    &reward, "time", &found, "id", &id, "parent", &parent, "workid",
                    &workid) != 0 ||
        height < 0 || height > UINT32_MAX || reward < 0 ||
        !block_display_parse(find->id.bytes, id) ||
        !block_display_parse(find->parent.bytes, parent) ||
        !copy_text(chain->coin, sizeof chain->coin, head, "chain") ||
        !copy_text(chain->network, sizeof chain->network, head, "network") ||
        !copy_text(chain->genesis, sizeof chain->genesis, head, "genesis") ||
        !copy_text(find->reward_text.text, sizeof find->reward_text.text, head, "reward_text") ||
        !copy_text(find->payee, sizeof find->payee, head, "payee") ||
        !copy_text(find->node, sizeof find->node, head, "node"))
        return error_set(error, "its first line is torn or damaged");
    find->height = (uint32_t)height;
    find->reward = (uint64_t)reward;
    find->time = (time_t)found;
    find->workid = workid ? strdup(workid) : NULL;
    return true;
}

/* Takes only hex digits, since they go into a request as they are. */
static void read_block(struct find *find, const char *digits)
{
    size_t length = strspn(digits, "0123456789abcdefABCDEF");
    if (!find->hex && length > 0 && strncmp(digits + length, BLOCK_CLOSING, 2) == 0)
        find->hex = strndup(digits, length);
}

static void read_fate(struct fate *fate, const char *line)
{
    json_t *json = json_loads(line, 0, NULL);
    const char *state;
    const char *reason;
    if (json_unpack(json, "{s:s, s:s}", "state", &state, "reason", &reason) == 0)
        for (enum status_block_state i = 0; i < STATUS_BLOCK_STATES; i++)
            if (strcmp(state, status_block_state_name(i)) == 0) {
                fate->state = i;
                log_clean(fate->reason.text, sizeof fate->reason.text, reason);
            }
    json_decref(json);
}

struct find *record_read(struct fate *fate, struct error *error, FILE *in, bool with_block)
{
    *fate = (struct fate){.state = STATUS_BLOCK_PENDING};
    char *line = NULL;
    size_t capacity = 0;
    struct find *find = find_new();
    json_t *head = getline(&line, &capacity, in) > 0 ? json_loads(line, 0, NULL) : NULL;
    bool ok = find ? read_find(find, error, head) : error_set(error, "out of memory");
    json_decref(head);

    while (ok && getline(&line, &capacity, in) > 0) {
        if (strncmp(line, BLOCK_OPENING, strlen(BLOCK_OPENING)) != 0)
            read_fate(fate, line);
        else if (with_block)
            read_block(find, line + strlen(BLOCK_OPENING));
    }
    free(line);
    if (ok)
        return find;
    find_release(find);
    return NULL;
}
