#include "src/cmd/generate/template.h"

#include <math.h>
#include <string.h>

static const double COIN = 1e8;

json_int_t template_number(const json_t *template, const char *key)
{
    return json_integer_value(json_object_get(template, key));
}

const char *template_text(const json_t *template, const char *key)
{
    const char *text = json_string_value(json_object_get(template, key));
    return text ? text : "";
}

struct block_id template_parent(const json_t *template)
{
    struct block_id id;
    return block_display_parse(id.bytes, template_text(template, "previousblockhash"))
               ? id
               : (struct block_id){{0}};
}

bool template_has_coinbase(const json_t *template)
{
    return json_is_object(json_object_get(template, "coinbasetxn"));
}

json_t *template_extension(const json_t *template)
{
    const json_t *list = json_object_get(template, "transactions");
    return *template_text(template, "mweb") ? json_array_get(list, json_array_size(list) - 1)
                                            : NULL;
}

/* An unused one ends in three empty lists: inputs, outputs and kernels. */
bool template_extension_is_used(const json_t *template)
{
    static const char unused[] = "000000";
    const char *hex = template_text(template, "mweb");
    size_t length = strlen(hex);
    return length >= strlen(unused) && strcmp(hex + length - strlen(unused), unused) != 0;
}

const char *template_txid(const json_t *transaction)
{
    return template_text(transaction, json_object_get(transaction, "txid") ? "txid" : "hash");
}

json_t *template_index(const json_t *template)
{
    json_t *index = json_object();
    size_t i;
    json_t *transaction;
    json_array_foreach(json_object_get(template, "transactions"), i, transaction) {
        json_object_set_nocheck(index, template_txid(transaction), transaction);
    }
    return index;
}

/* After the version come a zero marker and flags, of which 8 is the extension's. */
bool template_needs_extension(const char *hex)
{
    return strnlen(hex, 12) == 12 && strncmp(hex + 8, "000", 3) == 0 && strchr("89", hex[11]);
}

json_int_t template_amount(const json_t *coins)
{
    return llround(json_number_value(coins) * COIN);
}

json_int_t template_fees(const json_t *template)
{
    const json_t *list = json_object_get(template, "transactions");
    json_int_t total = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *fee = json_object_get(json_array_get(list, i), "fee");
        if (!json_is_integer(fee) || json_integer_value(fee) < 0 ||
            __builtin_add_overflow(total, json_integer_value(fee), &total))
            return -1;
    }
    return total;
}

bool template_set_transactions(json_t *template, struct error *error, json_t *list)
{
    json_t *extension = template_extension(template);
    json_int_t value = template_number(template, "coinbasevalue");
    json_int_t old_fees = template_fees(template);
    if ((extension && json_array_append(list, extension) != 0) ||
        json_object_set(template, "transactions", list) != 0)
        return error_set(error, "out of memory");
    json_int_t fees = template_fees(template);
    if (old_fees < 0 || old_fees > value || fees < 0 ||
        __builtin_add_overflow(value - old_fees, fees, &value))
        return error_set(error, "the node's template does not tell each transaction's fee");
    /* A job makes its own commitment where there is none and a transaction has a witness. */
    json_object_del(template, "default_witness_commitment");
    return json_object_set_new(template, "coinbasevalue", json_integer(value)) == 0 ||
           error_set(error, "out of memory");
}
