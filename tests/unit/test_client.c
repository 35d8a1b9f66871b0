/* The RPC client against servers in this process, with a name service that the tests control. */
#include "rpc/client.h"
#include "tests/unit/support.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <netdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* Names */

static const char *_Atomic address_of_name; /* NULL makes each lookup hang until there is one */
static atomic_int hanging_lookups;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **result)
{
    if (strstr(name, ".test")) {
        hanging_lookups++;
        while (!(name = address_of_name))
            usleep(1000);
        hanging_lookups--;
    }
    __typeof__(getaddrinfo) *real = (__typeof__(getaddrinfo) *)dlsym(RTLD_NEXT, "getaddrinfo");
    return real(name, service, hints, result);
}

/* A server that closes each connection after one call, and answers with its own address. */
struct server {
    const char *address;
    int socket;
    pthread_t thread;
    const char *_Atomic refusal; /* a status and any headers, in place of the answer */
    const char *_Atomic body;    /* or the whole answer */
    atomic_int refusals_left;
    atomic_int calls;
};

static void *serve(void *argument)
{
    struct server *server = argument;
    for (int client; (client = accept(server->socket, NULL, NULL)) >= 0; close(client)) {
        char request[1024] = "";
        for (size_t size = 0, more = 1; more && !strstr(request, "]}"); size += more)
            more = (size_t)read(client, request + size, sizeof request - 1 - size);
        server->calls++;
        if (server->body)
            dprintf(client, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n%s", server->body);
        else
            dprintf(client, "HTTP/1.1 %s\r\nConnection: close\r\n\r\n{\"result\":\"%s\"}",
                    server->refusals_left-- > 0 ? server->refusal : "200 OK", server->address);
    }
    return NULL;
}

/* Returns the port, which may be given as 0. */
static unsigned start(struct server *server, const char *address, unsigned port)
{
    *server = (struct server){.address = address, .socket = socket(AF_INET, SOCK_STREAM, 0)};
    struct sockaddr_in place = {AF_INET, htons((uint16_t)port), {inet_addr(address)}, {0}};
    socklen_t size = sizeof place;
    assert_int_equal(bind(server->socket, (struct sockaddr *)&place, size), 0);
    assert_int_equal(listen(server->socket, 8), 0);
    assert_int_equal(getsockname(server->socket, (struct sockaddr *)&place, &size), 0);
    assert_int_equal(pthread_create(&server->thread, NULL, serve, server), 0);
    return ntohs(place.sin_port);
}

static void stop(struct server *server)
{
    shutdown(server->socket, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    close(server->socket);
}

static void refuse(struct server *server, int times, const char *refusal)
{
    server->refusal = refusal;
    server->refusals_left = times;
}

/* Each test has a node, and two clients of an endpoint that no other test uses. */

static struct server node;
static struct rpc_endpoint endpoint;
static struct rpc_client *poller, *submitter;
static struct rpc_failure failure;

static int set_up(void **state)
{
    static int count;
    char url[64];
    address_of_name = "127.0.0.1";
    snprintf(url, sizeof url, "node%d.test:%u", count++, start(&node, "127.0.0.1", 0));
    if (!rpc_endpoint_parse(&endpoint, &failure.error, url))
        return -1;
    poller = rpc_open(&failure.error, &endpoint, 20);
    submitter = rpc_open(&failure.error, &endpoint, 20);
    return !poller || !submitter;
}

static int tear_down(void **state)
{
    address_of_name = "127.0.0.1";
    rpc_close(poller);
    rpc_close(submitter);
    stop(&node);
    return 0;
}

/* The address that answered, or "". */
static const char *call(struct rpc_client *client, const char *method)
{
    static char address[32];
    json_t *result = rpc_call(client, &failure, method, "%s", "");
    snprintf(address, sizeof address, "%s", result ? json_string_value(result) : "");
    json_decref(result);
    return address;
}

static void a_hanging_lookup_holds_up_no_client(void **state)
{
    assert_string_equal(call(poller, "getbestblockhash"), "127.0.0.1");
    address_of_name = NULL;
    refuse(&node, 1, "502 Bad Gateway");
    assert_string_equal(call(poller, "getbestblockhash"), "");
    while (!hanging_lookups)
        usleep(1000);
    assert_string_equal(call(submitter, "submitblock"), "127.0.0.1");
    assert_int_equal(hanging_lookups, 1);
}

static void a_node_is_followed_to_its_new_address(void **state)
{
    struct server moved;
    start(&moved, "127.0.0.2", endpoint.port);
    assert_string_equal(call(poller, "getbestblockhash"), "127.0.0.1");
    address_of_name = "127.0.0.2";
    refuse(&node, INT_MAX, "401 Unauthorized"); /* another machine has the old one now */
    for (int i = 0; i < 2000 && !call(poller, "getbestblockhash")[0]; i++)
        usleep(5000);
    assert_string_equal(call(submitter, "submitblock"), "127.0.0.2");
    stop(&moved);
}

static void a_short_refusal_is_waited_out(void **state)
{
    refuse(&node, 1, "429 Too Many Requests");
    assert_string_equal(call(poller, "getbestblockhash"), "127.0.0.1");
    refuse(&node, 1, "503 Service Unavailable\r\nRetry-After: 1");
    assert_string_equal(call(poller, "getbestblockhash"), "127.0.0.1");
    refuse(&node, 2, "429 Too Many Requests");
    assert_string_equal(call(submitter, "submitblock"), "127.0.0.1");
    assert_int_equal(node.calls, 7);
    refuse(&node, 1, "503 Service Unavailable");
    assert_string_equal(call(submitter, "submitblock"), "");
}

static void a_long_refusal_holds_every_call_but_a_block(void **state)
{
    refuse(&node, 1, "429 Too Many Requests\r\nRetry-After: 100");
    assert_string_equal(call(poller, "getbestblockhash"), "");
    failure = (struct rpc_failure){0};
    assert_string_equal(call(submitter, "getblockhash"), "");
    assert_true(failure.fault == RPC_NO_ANSWER && failure.code == 429);
    assert_non_null(strstr(failure.error.text, "getblockhash: too many calls"));
    assert_int_equal(node.calls, 1);
    assert_string_equal(call(submitter, "submitblock"), "127.0.0.1");
}

static bool until_refused(void *context)
{
    return node.calls == 0 || ++*(int *)context < 3;
}

static void a_call_can_be_abandoned_while_it_waits_its_turn(void **state)
{
    int asked = 0;
    refuse(&node, 1, "429 Too Many Requests\r\nRetry-After: 4");
    rpc_on_wait(poller, until_refused, &asked);
    assert_string_equal(call(poller, "getbestblockhash"), "");
    assert_true(asked == 3 && node.calls == 1 && failure.fault == RPC_NO_ANSWER);
}

static void a_batch_comes_back_in_the_order_asked(void **state)
{
    json_t *params = json_pack("[[i], [i], [i]]", 7, 8, 9),
           *expected = json_pack("[i, n, i]", 70, 90);
    node.body = "[{\"id\":2,\"result\":90},{\"id\":1,\"error\":{}},{\"id\":0,\"result\":70}]";
    json_t *results = rpc_call_each(poller, &failure, "getblockhash", params);
    assert_true(json_equal(results, expected));
    static const char *const wrong[] = {"[{\"id\":0}]", "[{\"id\":0},{\"id\":1},{\"id\":3}]",
                                        "{\"result\":1}", "{\"error\":{\"code\":-32600}}"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        node.body = wrong[i];
        assert_null(rpc_call_each(poller, &failure, "getblockhash", params));
    }
    json_decref(params);
    json_decref(expected);
    json_decref(results);
}

#define CLIENT_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(a_hanging_lookup_holds_up_no_client),
        CLIENT_TEST(a_node_is_followed_to_its_new_address),
        CLIENT_TEST(a_short_refusal_is_waited_out),
        CLIENT_TEST(a_long_refusal_holds_every_call_but_a_block),
        CLIENT_TEST(a_call_can_be_abandoned_while_it_waits_its_turn),
        CLIENT_TEST(a_batch_comes_back_in_the_order_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
