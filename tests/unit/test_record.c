#include "src/journal/record.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

/* Format 1 as users have it on disk. It must stay readable: never edit this text. */
#define HEAD_AFTER_FORMAT                                                                          \
    ",\"chain\":\"myriadcoin\",\"network\":\"main\",\"genesis\":"                                  \
    "\"00000ffde4c020b5938441a0ea3d314bf619eff0b38f32f78f7583cffa1ea485\",\"height\":4600000,"     \
    "\"id\":\"02bbae4d4b29679434668f1f98d7901b8b3a0c0c5adc091b599780959d1f188b\",\"parent\":"      \
    "\"effd280f454f1c073bba73e4a046a3438910a2f22830a8af3efff24ec9d42dcc\",\"reward\":"             \
    "9007199254740993,\"reward_text\":\"1 XMY\",\"payee\":\"Mpayee\",\"time\":1798885763,"         \
    "\"node\":\"http://127.0.0.1:8332/\",\"workid\":\"w\"}"
#define HEAD "{\"format\":1" HEAD_AFTER_FORMAT
#define BLOCK "\n{\"block\":\"00045a20\"}"
#define PENDING "\n{\"state\":\"pending\",\"reason\":\"\",\"time\":1798885763}"
#define REJECTED "\n{\"state\":\"rejected\",\"reason\":\"bad-cb-amount\",\"time\":1798885764}"

static const char stored[] = HEAD BLOCK PENDING REJECTED;

static struct found_block *read_text(struct outcome *outcome, struct error *error, const char *text,
                                     size_t size)
{
    FILE *in = fmemopen((void *)text, size, "r");
    assert_non_null(in);
    struct found_block *block = record_read(outcome, error, in, true);
    fclose(in);
    return block;
}

static void format_1_reads_whole_and_is_written_the_same(void **state)
{
    struct outcome outcome;
    struct error error;
    struct found_block *block = read_text(&outcome, &error, stored, strlen(stored));
    assert_non_null(block);
    assert_int_equal(block->height, 4600000);
    assert_int_equal(block->reward, 9007199254740993);
    assert_int_equal(block->id.bytes[0], 0x8b);
    assert_int_equal(outcome.state, BLOCK_REJECTED);
    assert_string_equal(outcome.reason.text, "bad-cb-amount");

    char text[2048] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    assert_true(record_write_block(out, block));
    fclose(out);
    assert_string_equal(text, HEAD BLOCK);
    found_block_release(block);
}

static void a_record_torn_anywhere_gives_only_whole_lines(void **state)
{
    for (size_t size = 1; size < strlen(stored); size++) {
        struct outcome outcome;
        struct error error;
        struct found_block *block = read_text(&outcome, &error, stored, size);
        assert_int_equal(block != NULL, size >= strlen(HEAD));
        if (!block)
            continue;
        assert_string_equal(block->hex ? block->hex : "",
                            size >= strlen(HEAD BLOCK) ? "00045a20" : "");
        assert_int_equal(outcome.state, BLOCK_PENDING);
        found_block_release(block);
    }
}

static void a_torn_line_does_not_harm_the_next(void **state)
{
    char text[2048] = HEAD BLOCK "\n{\"state\":\"rej";
    FILE *out = fmemopen(text, sizeof text, "a");
    assert_true(record_write_outcome(out, &(struct outcome){BLOCK_ORPHANED, {"a\n\xff"}}));
    fclose(out);
    struct outcome outcome;
    struct error error;
    found_block_release(read_text(&outcome, &error, text, strlen(text)));
    assert_int_equal(outcome.state, BLOCK_ORPHANED);
    assert_string_equal(outcome.reason.text, "a ?");
}

static void a_later_format_is_refused_by_name(void **state)
{
    static const char later[] = "{\"format\":2" HEAD_AFTER_FORMAT BLOCK;
    struct outcome outcome;
    struct error error;
    assert_null(read_text(&outcome, &error, later, strlen(later)));
    assert_non_null(strstr(error.text, "newer adit"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(format_1_reads_whole_and_is_written_the_same),
        cmocka_unit_test(a_record_torn_anywhere_gives_only_whole_lines),
        cmocka_unit_test(a_torn_line_does_not_harm_the_next),
        cmocka_unit_test(a_later_format_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
