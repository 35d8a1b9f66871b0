#include "src/util/log.h"
#include "tests/unit/support.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    WRITERS = 4,
    LINES_EACH = 200,
    STAMP_WIDTH = sizeof "2027-01-02 10:00:00",
};

/* Runs `action` and returns all that it logged. */
static char *logged(enum log_level level, bool json, void (*action)(void))
{
    static char text[1 << 16];
    FILE *file = tmpfile();
    int original = dup(STDERR_FILENO);
    dup2(fileno(file), STDERR_FILENO);
    log_setup(level, json);
    action();
    dup2(original, STDERR_FILENO);
    close(original);
    rewind(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

static void log_at_each_level(void)
{
    log_debug("one");
    log_info("two");
    log_warn("three");
    log_error("four %d", 4);
}

static void levels_below_the_threshold_are_dropped(void **state)
{
    const char *text = logged(LOG_LEVEL_DEBUG, false, log_at_each_level);
    assert_memory_equal(text + STAMP_WIDTH, "debug: one\n", 11);
    assert_null(strchr(text, '\033'));

    text = logged(LOG_LEVEL_WARN, false, log_at_each_level);
    assert_memory_equal(text + STAMP_WIDTH, "warning: three\n", 15);
    assert_string_equal(strchr(text, '\n') + 1 + STAMP_WIDTH, "error: four 4\n");
}

static void log_awkward_text(void)
{
    log_warn("%s", "a \"b\"\\\nc\033[2J\xff é");
}

static void json_lines_hold_the_cleaned_message(void **state)
{
    json_t *record = json_loads(logged(LOG_LEVEL_INFO, true, log_awkward_text), 0, NULL);
    const char *time, *level, *message;
    assert_int_equal(
        json_unpack(record, "{ssssss!}", "time", &time, "level", &level, "message", &message), 0);
    assert_int_equal(strlen(time), strlen("2027-01-02T10:00:00.000Z"));
    assert_string_equal(level, "warning");
    assert_string_equal(message, "a \"b\"\\ c?[2J? é");
    json_decref(record);
}

static void log_many_quotes(void)
{
    static char quotes[20000];
    memset(quotes, '"', sizeof quotes - 1);
    log_info("%s", quotes);
}

static void a_long_message_is_cut_and_stays_json(void **state)
{
    json_t *record = json_loads(logged(LOG_LEVEL_INFO, true, log_many_quotes), 0, NULL);
    assert_int_equal(json_string_length(json_object_get(record, "message")), 4095);
    json_decref(record);
}

static void *write_lines(void *unused)
{
    for (int i = 0; i < LINES_EACH; i++)
        log_info("a whole line");
    return unused;
}

static void log_from_threads(void)
{
    pthread_t threads[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        pthread_create(&threads[i], NULL, write_lines, NULL);
    for (int i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
}

static void threads_never_mix_their_lines(void **state)
{
    char *rest = logged(LOG_LEVEL_INFO, false, log_from_threads);
    for (int i = 0; i < WRITERS * LINES_EACH; i++)
        assert_string_equal(strsep(&rest, "\n") + STAMP_WIDTH, "a whole line");
    assert_string_equal(rest, "");
}

static void cleaning_keeps_text_and_drops_controls(void **state)
{
    static const char *const cases[][2] = {
        {"größe 显卡 \xf0\x9f\x92\x8e", "größe 显卡 \xf0\x9f\x92\x8e"},
        {"a\r\n\tb", "a   b"},
        {"\033]0;title\a\x7f", "?]0;title??"},
        {"\xc2\x9b[", "?["},            /* the one-character form of ESC [ */
        {"\xd8\x9c\xe2\x80\xa8", "??"}, /* a direction mark and a line separator */
        {"\xc0\x9b", "??"},             /* overlong ESC */
        {"\xed\xa0\x80", "???"},        /* a surrogate */
        {"\xf4\x90\x80\x80", "????"},   /* past U+10FFFF */
        {"\xe6\x98", "??"},
    };
    char out[64];
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(log_clean(out, sizeof out, cases[i][0]), cases[i][1]);
    assert_string_equal(log_clean(out, 6, "显卡"), "显");
    assert_string_equal(log_clean(out, 1, "x"), "");
}

static void any_bytes_become_valid_utf8_without_controls(void **state)
{
    for (int round = 0; round < 20000; round++) {
        char text[24] = "";
        test_random_bytes(text, sizeof text - 1);
        size_t size = 1 + test_random() % sizeof text;
        assert_true(strlen(log_clean(text, size, text)) < size);
        for (const char *c = text; *c; c++)
            assert_true((unsigned char)*c >= ' ' && *c != 0x7f);
        json_t *checked = json_string(text);
        assert_non_null(checked);
        json_decref(checked);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_below_the_threshold_are_dropped),
        cmocka_unit_test(json_lines_hold_the_cleaned_message),
        cmocka_unit_test(a_long_message_is_cut_and_stays_json),
        cmocka_unit_test(threads_never_mix_their_lines),
        cmocka_unit_test(cleaning_keeps_text_and_drops_controls),
        cmocka_unit_test(any_bytes_become_valid_utf8_without_controls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
