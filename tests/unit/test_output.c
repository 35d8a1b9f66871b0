/* The log behind a reader who has stopped. */
#include "src/util/clock.h"
#include "src/util/event.h"
#include "src/util/output.h"
#include "tests/unit/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINES = 3000, /* of 2 kB, at each of two levels */
    HEX_SIZE = 3 << 20,
};

struct tally {
    size_t routine, errors, blocks, dropped, hex_size;
};

static struct tally read_log(FILE *reader)
{
    struct tally tally = {0};
    char *line = NULL;
    size_t size;
    while (getline(&line, &size, reader) > 0 && !strstr(line, "the end")) {
        tally.routine += strstr(line, "filler") != NULL;
        tally.errors += strstr(line, "error: ") != NULL;
        tally.blocks += strstr(line, "orphaned") != NULL;
        if (strstr(line, "were dropped"))
            tally.dropped += strtoul(strstr(line, "warning: ") + strlen("warning: "), NULL, 10);
        if (line[0] == '{')
            tally.hex_size = strspn(line + strlen("{\"block\":\""), "a");
        if (strstr(line, "all read")) {
            output_wait(CLOCK_NEVER);
            log_info("the end");
        }
    }
    free(line);
    return tally;
}

static void only_routine_lines_are_dropped_and_they_are_counted(void **state)
{
    static char hex[HEX_SIZE + 1];
    struct error error;
    int ends[2], original = dup(STDERR_FILENO);
    assert_int_equal(pipe(ends), 0);
    dup2(ends[1], STDERR_FILENO);
    bool is_started = output_start(&error);
    for (int i = 0; i < LINES && is_started; i++) {
        log_info("filler %2000d", i);
        log_warn("filler %2000d", i);
        log_error("number %d", i);
        event_emit(LOG_LEVEL_WARN, json_pack("{ss}", "id", "00"), "orphaned");
    }
    log_block_hex(memset(hex, 'a', HEX_SIZE));
    log_write(LOG_LEVEL_NOTICE, "all read");
    FILE *reader = fdopen(ends[0], "r");
    struct tally tally = read_log(reader);
    dup2(original, STDERR_FILENO);
    fclose(reader);

    assert_int_equal(tally.errors, LINES);
    assert_int_equal(tally.blocks, LINES);
    assert_int_equal(tally.hex_size, HEX_SIZE);
    assert_in_range(tally.routine, 1000, 2200); /* 4 MiB and the pipe */
    assert_int_equal(tally.routine + tally.dropped, 2 * LINES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_routine_lines_are_dropped_and_they_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
