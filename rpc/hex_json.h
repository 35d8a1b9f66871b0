/* Loading JSON that is mostly hex, as a full block's template is. */
#pragma once

#include <jansson.h>

/* As json_loadb() without flags, and several times sooner for such text. */
json_t *rpc_json_load(json_error_t *error, const char *text, size_t size);
