#include "rpc/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

char *rpc_text_read(struct error *error, FILE *file)
{
    char *text = malloc(RPC_TEXT_MAX + 1);
    size_t size = text ? fread(text, 1, RPC_TEXT_MAX + 1, file) : 0;
    int cause = errno;
    bool has_failed = !text || ferror(file);
    fclose(file);
    if (has_failed) {
        error_format(error, "%s", strerror(cause));
    } else if (size > RPC_TEXT_MAX) {
        error_format(error, "it is over %d MiB long", RPC_TEXT_MAX >> 20);
    } else if (memchr(text, '\0', size)) {
        error_format(error, "it holds a NUL byte, as UTF-16 does; save it as UTF-8");
    } else {
        text[size] = '\0';
        return text;
    }
    free(text);
    return NULL;
}

char *rpc_text_skip_bom(char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

char *rpc_text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

bool rpc_text_host_port(char host[RPC_HOST_SIZE], unsigned *port, const char *text)
{
    bool has_brackets = text[0] == '[';
    bool is_bare_ipv6 = !has_brackets && strchr(text, ':') != strrchr(text, ':');
    text += has_brackets;
    size_t length = strcspn(text, has_brackets || is_bare_ipv6 ? "/@[] " : "/@[] :");
    const char *rest = text + length;
    if (length >= RPC_HOST_SIZE || (has_brackets && *rest++ != ']'))
        return false;
    snprintf(host, RPC_HOST_SIZE, "%.*s", (int)length, text);
    if (rest[0] != ':' || !isdigit((unsigned char)rest[1]))
        return !rest[0];
    char *end;
    unsigned long number = strtoul(rest + 1, &end, 10);
    *port = (unsigned)number;
    return !*end && number <= UINT16_MAX;
}
