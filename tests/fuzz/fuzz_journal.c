/* Whatever reads as a record must read the same once it is written again. */
#include "src/journal/record.h"

#include <stdlib.h>
#include <string.h>

static struct find *read_text(struct fate *fate, const void *text, size_t size)
{
    FILE *in = fmemopen((void *)text, size, "r");
    if (!in)
        return NULL;
    struct error error;
    struct find *find = record_read(fate, &error, in, true);
    fclose(in);
    return find;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fate fate;
    struct find *find = read_text(&fate, data, size);
    if (!find)
        return 0;
    char *text;
    FILE *out = open_memstream(&text, &size);
    if (!record_write_find(out, find) || !record_write_fate(out, &fate) || fclose(out) != 0)
        abort();
    struct fate again;
    struct find *copy = read_text(&again, text, size);
    if (!copy || !block_id_equal(&copy->id, &find->id) || copy->height != find->height ||
        copy->reward != find->reward || again.state != fate.state || !copy->hex != !find->hex ||
        (find->hex && strcmp(copy->hex, find->hex) != 0))
        abort();
    find_release(find);
    find_release(copy);
    free(text);
    return 0;
}
