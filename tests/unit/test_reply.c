#include "rpc/reply.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

#define KEY "Zm9v%2BYmFy"

static struct rpc_endpoint endpoint;
static struct rpc_secrets secrets;
static struct rpc_request request = {"getblocktemplate", &endpoint, &secrets, false, false};

static json_t *read_reply(struct rpc_failure *failure, long status, const char *body)
{
    rpc_secrets_set(&secrets, "miner:correct-horse");
    rpc_secrets_set_path(&secrets, "/v2/main?key=" KEY);
    return rpc_reply_read(failure, &request, status, body, strlen(body));
}

static void assert_says(long status, const char *body, const char *words)
{
    struct rpc_failure failure;
    assert_null(read_reply(&failure, status, body));
    if (!strstr(failure.error.text, words))
        fail_msg("\"%s\" is not in: %s", words, failure.error.text);
}

static void check_recorded(const char *name, json_t *fixture)
{
    size_t index;
    json_t *recorded;
    json_array_foreach(json_object_get(fixture, "cases"), index, recorded) {
        json_int_t status;
        const char *body;
        if (json_unpack(recorded, "{s:I, s:s}", "http_status", &status, "body", &body) != 0)
            continue;
        struct rpc_failure failure;
        json_t *result = read_reply(&failure, status, body);
        if (!result != (status != 200) && body[0] != '[')
            fail_msg("%s: case %zu has HTTP %lld", name, index, status);
        const char *code = strstr(body, "\"code\":");
        if (status == 401 || status == 403)
            assert_int_equal(failure.fault, RPC_DENIED);
        else if (status != 200 && code)
            assert_true(rpc_refused_with(&failure, strtol(code + 7, NULL, 10)));
        json_decref(result);
    }
}

static void recorded_errors_are_told_apart(void **state)
{
    test_each_fixture("*/errors.json", check_recorded);
}

static void null_is_a_result_and_anything_less_is_no_answer(void **state)
{
    struct rpc_failure failure;
    assert_true(json_is_null(read_reply(&failure, 200, "{\"result\":null,\"error\":null}")));
    assert_true(json_is_null(read_reply(&failure, 200, "{\"jsonrpc\":\"2.0\",\"result\":null}")));
    static const char *const less[] = {
        "",
        "null",
        "{}",
        "[]",
        "{\"error\":null}",
        "{\"result\":null,\"error\":\"no\"}",
        "{\"result\":null,\"error\":nu",
        "Work queue depth exceeded",
    };
    for (size_t i = 0; i < COUNT_OF(less); i++) {
        assert_null(read_reply(&failure, 200, less[i]));
        assert_int_equal(failure.fault, RPC_NO_ANSWER);
    }
    assert_null(read_reply(&failure, 502, "{\"result\":null}"));
}

static void an_error_counts_with_status_200(void **state)
{
    struct rpc_failure failure;
    assert_null(read_reply(&failure, 200,
                           "{\"result\":null,\"error\":{\"code\":-10,\"message\":\"one\\ntwo\"}}"));
    assert_true(rpc_refused_with(&failure, RPC_CODE_SYNCING));
    assert_non_null(strstr(failure.error.text, "\"one\" (error -10); wait"));
}

static void echoed_credentials_are_hidden_wherever_the_quote_is_cut(void **state)
{
    static const char *const echoes[] = {"correct-horse", "bWluZXI6Y29ycmVjdC1ob3JzZQ=="};
    for (int lead = 0; lead < 250; lead++)
        for (size_t i = 0; i < COUNT_OF(echoes); i++) {
            char body[512];
            snprintf(body, sizeof body,
                     lead % 2 ? "%*s%s" : "{\"error\":{\"code\":-1,\"message\":\"%*s%s\"}}", lead,
                     "", echoes[i]);
            struct rpc_failure failure;
            assert_null(read_reply(&failure, 500, body));
            assert_null(strstr(failure.error.text, " co"));
            assert_null(strstr(failure.error.text, "bW"));
            assert_true(lead > 100 || strstr(failure.error.text, "***"));
        }
}

static void every_status_has_the_method_a_cause_and_a_remedy(void **state)
{
    for (long status = 100; status < 700; status++) {
        char number[32];
        snprintf(number, sizeof number, " (HTTP %ld); ", status);
        assert_says(status, "", number);
        assert_says(status, "", "getblocktemplate: ");
    }
    assert_says(413, "", "too large");
    assert_says(429, "{\"message\": \"slow down\"}", "rate limit");
    assert_says(502, "<html>\r\n<head><title>502 Bad Gateway</title></head>",
                "a proxy cannot reach the node behind it (HTTP 502, \"502 Bad Gateway\")");
    assert_says(500, "Work queue depth exceeded", "rpcworkqueue");
    assert_says(503, "Work queue depth exceeded", "rpcworkqueue");
}

static void a_gateways_error_is_not_the_nodes(void **state)
{
    static const long statuses[] = {402, 413, 429, 502, 503, 504};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        struct rpc_failure failure;
        assert_null(
            read_reply(&failure, statuses[i], "{\"error\":{\"code\":-22,\"message\":\"no\"}}"));
        assert_int_equal(failure.fault, RPC_NO_ANSWER);
        assert_int_equal(failure.code, statuses[i]);
    }
}

static void a_refusal_names_the_credentials_that_were_sent(void **state)
{
    struct error error;
    assert_true(rpc_endpoint_parse(&endpoint, &error, "node.example/key"));
    assert_says(401, "", "the key in the URL");
    assert_true(rpc_endpoint_parse(&endpoint, &error, "me:secret@node.example"));
    assert_says(401, "", "check --user and --pass");
    assert_true(rpc_endpoint_parse(&endpoint, &error, "node.example"));
    assert_says(401, "", "adit sent none");
    assert_says(403, "", "rpcallowip");
    request.was_admitted = true;
    assert_says(403, "", "add this method to the login's rpcwhitelist");
}

static void an_echoed_key_is_hidden(void **state)
{
    assert_says(404, "Cannot POST /v2/main?key=" KEY, "\"Cannot POST ***\"");
    assert_says(401, "main has no key " KEY ".", "\"main has no key ***.\"");
    assert_says(401, "{\"error\":{\"message\":\"Zm9v+YmFy is wrong\"}}", "\"*** is wrong\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recorded_errors_are_told_apart),
        cmocka_unit_test(null_is_a_result_and_anything_less_is_no_answer),
        cmocka_unit_test(echoed_credentials_are_hidden_wherever_the_quote_is_cut),
        cmocka_unit_test(an_error_counts_with_status_200),
        cmocka_unit_test(every_status_has_the_method_a_cause_and_a_remedy),
        cmocka_unit_test(a_gateways_error_is_not_the_nodes),
        cmocka_unit_test(a_refusal_names_the_credentials_that_were_sent),
        cmocka_unit_test(an_echoed_key_is_hidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
