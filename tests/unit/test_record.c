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

static struct find *read_text(struct fate *fate, struct error *error, const char *text, size_t size)
{
    FILE *in = fmemopen((void *)text, size, "r");
    assert_non_null(in);
    struct find *find = record_read(fate, error, in, true);
    fclose(in);
    return find;
}

static void format_1_reads_whole_and_is_written_the_same(void **state)
{
    struct fate fate;
    struct error error;
    struct find *find = read_text(&fate, &error, stored, strlen(stored));
    assert_non_null(find);
    assert_int_equal(find->height, 4600000);
    assert_int_equal(find->reward, 9007199254740993);
    assert_int_equal(find->id.bytes[0], 0x8b);
    assert_int_equal(fate.state, STATUS_BLOCK_REJECTED);
    assert_string_equal(fate.reason.text, "bad-cb-amount");

    char text[2048] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    assert_true(record_write_find(out, find));
    fclose(out);
    assert_string_equal(text, HEAD BLOCK);
    find_release(find);
}

static void a_record_torn_anywhere_gives_only_whole_lines(void **state)
{
    for (size_t size = 1; size < strlen(stored); size++) {
        struct fate fate;
        struct error error;
        struct find *find = read_text(&fate, &error, stored, size);
        assert_int_equal(find != NULL, size >= strlen(HEAD));
        if (!find)
            continue;
        assert_string_equal(find->hex ? find->hex : "",
                            size >= strlen(HEAD BLOCK) ? "00045a20" : "");
        assert_int_equal(fate.state, STATUS_BLOCK_PENDING);
        find_release(find);
    }
}

static void a_torn_line_does_not_harm_the_next(void **state)
{
    char text[2048] = HEAD BLOCK "\n{\"state\":\"rej";
    FILE *out = fmemopen(text, sizeof text, "a");
    assert_true(record_write_fate(out, &(struct fate){STATUS_BLOCK_ORPHANED, {"a\n\xff"}}));
    fclose(out);
    struct fate fate;
    struct error error;
    find_release(read_text(&fate, &error, text, strlen(text)));
    assert_int_equal(fate.state, STATUS_BLOCK_ORPHANED);
    assert_string_equal(fate.reason.text, "a ?");
}

static void a_later_format_is_refused_by_name(void **state)
{
    static const char later[] = "{\"format\":2" HEAD_AFTER_FORMAT BLOCK;
    struct fate fate;
    struct error error;
    assert_null(read_text(&fate, &error, later, strlen(later)));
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
