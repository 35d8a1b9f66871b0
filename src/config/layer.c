#include "src/config/layer.h"

#include "rpc/paths.h"

#include <stdlib.h>
#include <string.h>

static void *member_of(struct options_layer *layer, const struct options_row *row)
{
    return (char *)&layer->values + row->offset;
}

static bool parse(void *member, struct error *error, const struct options_type *type,
                  const char *text, const char *directory)
{
    if (!text[0] && !type->is_literal)
        return error_set(error, "the value is empty");
    if (!type->is_path)
        return type->parse(member, error, text);
    char path[PATH_MAX];
    return rpc_path_typed(path, error, directory, text) && type->parse(member, error, path);
}

/* A cookie, or a URL with a password, may have been given to the wrong option. */
static bool is_safe_to_quote(const char *text)
{
    return text[0] && strlen(text) <= 80 && !strpbrk(text, "@\r\n\033") &&
           !strstr(text, "__cookie__:");
}

bool options_layer_set(struct options_layer *layer, struct error *error,
                       const struct options_row *row, const char *text, const char *directory)
{
    layer->is_given[row - options_rows] = true;
    if (parse(member_of(layer, row), error, row->type, text, directory))
        return true;
    if (row->is_secret || !is_safe_to_quote(text))
        return error_set(error, "%s: %s", row->name, error->text);
    return error_set(error, "%s \"%s\": %s", row->name, text, error->text);
}

bool options_layer_has(const struct options_layer *layer, const struct options_row *row)
{
    return layer->is_given[row - options_rows];
}

static void forget(struct options_layer *layer, const struct options_row *row)
{
    memset(member_of(layer, row), 0, row->size);
    layer->is_given[row - options_rows] = false;
}

void options_layer_unset(struct options_layer *layer, const struct options_row *row)
{
    if (row->type && row->type->release)
        row->type->release(member_of(layer, row));
    forget(layer, row);
}

void options_layer_inherit(struct options_layer *layer, struct options_layer *lower)
{
    for (size_t i = 0; i < options_row_count; i++) {
        const struct options_row *row = &options_rows[i];
        if (layer->is_given[i] || !lower->is_given[i])
            continue;
        memcpy(member_of(layer, row), member_of(lower, row), row->size);
        layer->is_given[i] = true;
        forget(lower, row);
    }
}

void options_layer_clear(struct options_layer *layer)
{
    for (size_t i = 0; i < options_row_count; i++)
        options_layer_unset(layer, &options_rows[i]);
}
