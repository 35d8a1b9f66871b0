#include "rpc/text.h"
#include "src/cmd/cmd.h"
#include "src/device/measure.h"
#include "src/device/select.h"
#include "src/util/log.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINE_MAX_SIZE = 4096
};

/* Several lines may be with the device at once. A line's answer is printed batch by batch, since
 * half of 2^32 nonces would not fit in memory. Its last batch has a tag. */
struct solver {
    const struct options *options;
    struct search search; /* opened for the first line */
    bool is_mid_line;
    bool has_items; /* in the answer being printed */
    struct error error;
};

static int by_nonce(const void *left, const void *right, void *nonces)
{
    uint32_t a = ((const uint32_t *)nonces)[*(const size_t *)left];
    uint32_t b = ((const uint32_t *)nonces)[*(const size_t *)right];
    return (a > b) - (a < b);
}

static void print_result(struct solver *solver, size_t index)
{
    const struct gpu_results *results = &solver->search.results;
    size_t size = solver->search.pow.algorithm->solution_size;
    fputs(solver->has_items ? ", " : "", stdout);
    solver->has_items = true;
    if (size == 0) {
        printf("%" PRIu32, results->nonces[index]);
        return;
    }
    char hex[2 * BLOCK_SOLUTION_MAX + 1];
    block_hex_encode(hex, results->solutions + index * size, size);
    printf("\"%s\"", hex);
}

static bool print_oldest(struct solver *solver)
{
    struct search *search = &solver->search;
    struct error *error = &solver->error;
    if (!search_collect(search, error))
        return false;
    size_t count = search->results.count;
    if (measure_invalid(search, error) > 0)
        return error_set(error, "the device returned an invalid result: %s", error->text);
    size_t *order = calloc(count + 1, sizeof *order);
    if (!order)
        return error_set(error, "out of memory");
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_nonce, (void *)search->results.nonces);

    if (!solver->is_mid_line) {
        printf("{\"%s\": [", solver->search.pow.algorithm->solution_size ? "solutions" : "nonces");
        solver->has_items = false;
    }
    for (size_t i = 0; i < count; i++)
        print_result(solver, order[i]);
    free(order);
    solver->is_mid_line = !search->batch->tag;
    if (!solver->is_mid_line) {
        puts("]}");
        fflush(stdout);
    }
    return true;
}

static bool print_all(struct solver *solver)
{
    while (solver->search.gpu && gpu_in_flight(solver->search.gpu))
        if (!print_oldest(solver))
            return false;
    return true;
}

static bool queue_line(struct solver *solver, struct gpu_batch batch, uint64_t first, uint64_t end)
{
    struct search *search = &solver->search;
    while (first < end) {
        if (!gpu_has_room(search->gpu) && !print_oldest(solver))
            return false;
        batch.tag = end - first <= gpu_shape(search->gpu).batch ? solver : NULL;
        uint32_t taken = search_submit(search, &solver->error, batch, (uint32_t)first, end - first);
        if (taken == 0)
            return false;
        first += taken;
    }
    return true;
}

static bool choose_pow(struct block_pow *pow, struct error *error, const struct options *options,
                       const char *line)
{
    if (!options->algo && strlen(line) == 2 * BLOCK_INPUT_MAX)
        return error_set(error, "give --algo to say which Equihash a 140-byte input is for");
    if (!block_pow_parse(pow, error, options->algo ? options->algo->name : "myr-gr", options->pers))
        return false;
    if (pow->algorithm->solution_size)
        return (!options->nonces && !options->target.is_set) ||
               error_set(error, "--nonces and --target are for 80-byte headers, not for Equihash");
    return (options->nonces && options->target.is_set) ||
           error_set(error, "an 80-byte header needs --nonces COUNT and --target HEX");
}

static bool read_header(uint8_t *input, struct error *error,
                        const struct block_algorithm *algorithm, const char *line, uint64_t count)
{
    size_t size = algorithm->input_size;
    size_t digits = strspn(line, "0123456789abcdefABCDEF");
    if (line[digits])
        return error_set(error, "character %zu is not a hex digit", digits + 1);
    if (!block_hex_parse(input, size, line))
        return error_set(error, "%s takes a header of %zu bytes (%zu hex digits), not %zu digits",
                         algorithm->name, size, 2 * size, digits);
    uint64_t room = (1ULL << 32) - block_load32(input + size - 4);
    return count <= room ||
           error_set(error, "--nonces runs past 2^32: only %" PRIu64 " are left from this header's",
                     room);
}

static bool open_device(struct solver *solver, const struct block_pow *pow)
{
    struct devices devices;
    if (!devices_choose(&devices, &solver->error, solver->options, pow->algorithm))
        return false;
    log_debug("solving on %s", devices.items[0].id);
    return search_open(&solver->search, &solver->error, &devices.items[0], pow, solver->options);
}

static enum exit_code solve_line(struct solver *solver, const char *line)
{
    const struct options *options = solver->options;
    struct block_pow pow = solver->search.pow;
    struct gpu_batch batch = {.target = options->target.value};
    uint64_t count = options->nonces ? options->nonces : 1;
    if ((!pow.algorithm && !choose_pow(&pow, &solver->error, options, line)) ||
        !read_header(batch.input, &solver->error, pow.algorithm, line, count))
        return EXIT_USAGE;
    if (!solver->search.gpu && !open_device(solver, &pow))
        return EXIT_NO_DEVICE;
    uint32_t first = block_load32(batch.input + pow.algorithm->input_size - 4);
    /* Whoever writes the input may be waiting for these answers before it writes more. */
    struct pollfd more = {.fd = STDIN_FILENO, .events = POLLIN};
    bool ok = queue_line(solver, batch, first, first + count) &&
              (poll(&more, 1, 0) > 0 || print_all(solver));
    return ok ? EXIT_DONE : EXIT_NO_DEVICE;
}

enum exit_code cmd_solve(const struct options *options)
{
    struct solver solver = {.options = options};
    enum exit_code code = EXIT_DONE;
    char buffer[LINE_MAX_SIZE];
    unsigned long number = 0;
    while (code == EXIT_DONE && fgets(buffer, sizeof buffer, stdin)) {
        number++;
        bool is_whole = strchr(buffer, '\n') || feof(stdin);
        const char *line = rpc_text_trim(rpc_text_skip_bom(buffer));
        if (!is_whole && !error_set(&solver.error, "it is over %d bytes long, or is not plain text",
                                    LINE_MAX_SIZE))
            code = EXIT_USAGE;
        else if (line[0])
            code = solve_line(&solver, line);
    }
    if (ferror(stdin) && !error_set(&solver.error, "%s", strerror(errno)))
        code = EXIT_USAGE;
    /* The lines before a bad one still get their answers. */
    if (code != EXIT_NO_DEVICE && !print_all(&solver))
        code = EXIT_NO_DEVICE;
    if (code == EXIT_USAGE)
        log_error("line %lu of the input: %s", number, solver.error.text);
    else if (code != EXIT_DONE)
        log_error("%s", solver.error.text);
    search_close(&solver.search);
    return code;
}
