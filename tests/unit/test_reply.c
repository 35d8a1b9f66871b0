#include "rpc/reply.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

static json_t *read_reply(struct rpc_failure *failure, long status, const char *body)
{
    static struct rpc_secrets secrets;
    rpc_secrets_set(&secrets, "miner:correct-horse");
    return rpc_reply_read(failure, &secrets, "getblocktemplate", status, body, strlen(body));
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

static void an_error_counts_whatever_the_status(void **state)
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recorded_errors_are_told_apart),
        cmocka_unit_test(null_is_a_result_and_anything_less_is_no_answer),
        cmocka_unit_test(echoed_credentials_are_hidden_wherever_the_quote_is_cut),
        cmocka_unit_test(an_error_counts_whatever_the_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
