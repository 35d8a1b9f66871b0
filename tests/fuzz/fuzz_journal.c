/* Whatever reads as a record must read the same once it is written again. */
#include "src/journal/record.h"

#include <stdlib.h>
#include <string.h>

static struct found_block *read_text(struct outcome *outcome, const void *text, size_t size)
{
    FILE *in = fmemopen((void *)text, size, "r");
    if (!in)
        return NULL;
    struct error error;
    struct found_block *block = record_read(outcome, &error, in, true);
    fclose(in);
    return block;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct outcome outcome;
    struct found_block *block = read_text(&outcome, data, size);
    if (!block)
        return 0;
    char *text;
    FILE *out = open_memstream(&text, &size);
    if (!record_write_block(out, block) || !record_write_outcome(out, &outcome) || fclose(out) != 0)
        abort();
    struct outcome again;
    struct found_block *copy = read_text(&again, text, size);
    if (!copy || !block_id_equal(&copy->id, &block->id) || copy->height != block->height ||
        copy->reward != block->reward || again.state != outcome.state ||
        !copy->hex != !block->hex || (block->hex && strcmp(copy->hex, block->hex) != 0))
        abort();
    found_block_release(block);
    found_block_release(copy);
    free(text);
    return 0;
}
