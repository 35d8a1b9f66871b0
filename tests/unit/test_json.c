/* The quick loader must not differ from jansson's own. */
#include "block/error.h"
#include "rpc/hex_json.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

static void assert_loads_alike(const char *text, size_t size)
{
    json_error_t expected_error, error;
    json_t *expected = json_loadb(text, size, 0, &expected_error);
    json_t *json = rpc_json_load(&error, text, size);
    if (expected) {
        assert_true(json_equal(json, expected));
    } else {
        assert_null(json);
        assert_string_equal(error.text, expected_error.text);
        assert_int_equal(error.position, expected_error.position);
    }
    json_decref(json);
    json_decref(expected);
}

static void awkward_text_loads_alike(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "",
        "[\"\",\"0000000\",\"00000000\",\"ffffffff\",\"000000000\",\"FFFFFFFF\",\"fffffffF\"]",
        "[\"ffffffff and more\",[[\"0123456789abcdef\"]],12345678]",
        "{\"0123456789\" \n:\"abcdefabcdef\",\"0123456789\":\"abcdefabcdefab\"}",
        "[\"\\u0066fffffff\",\"a\\\"0123456789\",\"0123456789\"]",
        "[\"0123456789\" \"0123456789\"]",
        "[\"0123456789",
        "{\"0123456789\"}",
        "{\"data\":\"01234567\",\"depends\":[1],\"fee\":2,\"sigops\":3,\"weight\":4}",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_loads_alike(texts[i], strlen(texts[i]));
    assert_loads_alike("[1]\0[2]", 7);
    assert_loads_alike("[1]junk", 3);
}

static void check_template(const char *name, json_t *fixture)
{
    (void)name;
    json_t *template = json_object_get(fixture, "template");
    char *text = json_dumps(template, JSON_INDENT(1));
    size_t size = strlen(text);
    assert_loads_alike(text, size);
    for (unsigned i = 0; i < 50; i++) {
        size_t place = test_random() % size;
        char was = text[place];
        text[place] = "\"\\:,0g"[test_random() % 7];
        assert_loads_alike(text, size);
        text[place] = was;
    }
    free(text);
}

static void templates_load_alike_whole_and_damaged(void **state)
{
    (void)state;
    test_each_fixture("*/*segwit*.json", check_template);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(awkward_text_loads_alike),
        cmocka_unit_test(templates_load_alike_whole_and_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
