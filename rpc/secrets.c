#include "rpc/secrets.h"

#include <curl/curl.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

/* Anything shorter occurs in ordinary words, and hiding it there would only give it away. */
enum {
    SECRET_MIN = 4,
    KEY_MIN = 8, /* for a part of a path, where "main" and "wallet" are usual */
};

void rpc_secrets_set(struct rpc_secrets *secrets, const char *login)
{
    snprintf(secrets->password, sizeof secrets->password, "%s", strchr(login, ':') + 1);
    sodium_bin2base64(secrets->encoded, sizeof secrets->encoded, (const unsigned char *)login,
                      strnlen(login, 2 * RPC_SECRET_MAX),
                      sodium_base64_VARIANT_ORIGINAL_NO_PADDING);
}

void rpc_secrets_set_path(struct rpc_secrets *secrets, const char *path)
{
    /* A server may echo either form. */
    char *decoded = curl_easy_unescape(NULL, path, 0, NULL);
    snprintf(secrets->path, sizeof secrets->path, "%s", path);
    snprintf(secrets->decoded_path, sizeof secrets->decoded_path, "%s", decoded ? decoded : "");
    curl_free(decoded);
}

static size_t match(const char *text, const char *secret)
{
    size_t length = strlen(secret);
    return length >= SECRET_MIN && strncmp(text, secret, length) == 0 ? length : 0;
}

/* The whole path, or any part of it that could be a key. */
static size_t match_path(const char *text, const char *path)
{
    size_t length = match(text, path);
    for (const char *part = path; !length && *part; part += *part != '\0') {
        size_t size = strcspn(part, "/?&=;#");
        if (size >= KEY_MIN && strncmp(text, part, size) == 0)
            length = size;
        part += size;
    }
    return length;
}

struct rpc_quote rpc_secrets_quote(const struct rpc_secrets *secrets, const char *words)
{
    static const char mask[] = "***";
    struct rpc_quote quote = {{0}};
    for (size_t used = 0; used + sizeof mask <= sizeof quote.text && !strchr("\r\n", *words);) {
        size_t hidden = match(words, secrets->encoded);
        hidden = hidden ? hidden : match(words, secrets->password);
        hidden = hidden ? hidden : match_path(words, secrets->path);
        hidden = hidden ? hidden : match_path(words, secrets->decoded_path);
        size_t shown = hidden ? strlen(mask) : 1;
        memcpy(quote.text + used, hidden ? mask : words, shown);
        used += shown;
        words += hidden ? hidden : 1;
    }
    return quote;
}
