/* How the CPU back end fits itself to the processor, the memory and the user's limits. */
#include "tests/unit/cpu_support.h"

#include "gpu/cpu/machine.h"

#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

static struct gpu_shape shape_for(const char *algorithm, unsigned threads, uint64_t max_memory)
{
    struct gpu_settings settings = test_cpu_settings(algorithm, "ZcashPoW", threads);
    settings.max_memory = max_memory;
    struct gpu_search *search = test_cpu_open(&settings);
    struct gpu_shape shape = gpu_shape(search);
    gpu_close(search);
    return shape;
}

static void assert_refused(const struct gpu_settings *settings, const char *words)
{
    struct error error;
    struct gpu_device device = gpu_cpu();
    assert_null(gpu_open(&error, &device, settings));
    if (!strstr(error.text, words))
        fail_msg("\"%s\" lacks \"%s\"", error.text, words);
}

static void a_memory_cap_costs_threads(void **state)
{
    (void)state;
    uint64_t one = shape_for("96,5", 1, 0).memory_bytes;
    assert_int_equal(shape_for("96,5", 4, 0).memory_bytes, 4 * one);
    assert_int_equal(shape_for("96,5", 4, 3 * one - 1).memory_bytes, 2 * one);
    assert_int_equal(shape_for("96,5", 4, one).memory_bytes, one);
}

static void too_little_memory_names_the_size_for_one_thread(void **state)
{
    (void)state;
    struct gpu_settings settings = test_cpu_settings("200,9", "ZcashPoW", 16);
    settings.max_memory = shape_for("200,9", 1, 0).memory_bytes - 1;
    char words[64];
    snprintf(words, sizeof words, "needs %" PRIu64 " MiB", (settings.max_memory >> 20) + 1);
    assert_refused(&settings, words);
}

static void any_number_of_threads_gives_a_lawful_depth(void **state)
{
    (void)state;
    const unsigned counts[] = {0, 1, 7, 9, 17, 200, UINT_MAX};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        assert_in_range(shape_for("myr-gr", counts[i], 0).depth, 1, GPU_DEPTH_MAX);
        assert_in_range(shape_for("48,5", counts[i], 0).depth, 1, GPU_DEPTH_MAX);
        assert_in_range(shape_for("200,9", counts[i], 600 << 20).depth, 1, GPU_DEPTH_MAX);
    }
}

static void an_unknown_instruction_set_is_refused_with_the_choices(void **state)
{
    (void)state;
    struct gpu_settings settings = test_cpu_settings("myr-gr", "", 1);
    setenv("ADIT_CPU", "mmx", 1);
    assert_refused(&settings, "ADIT_CPU is \"mmx\"");
    assert_refused(&settings, " portable");
    setenv("ADIT_CPU", "Portable", 1);
    struct error error;
    assert_ptr_equal(cpu_isa_choose(&error), &cpu_isas[cpu_isa_count - 1]);
    unsetenv("ADIT_CPU");
}

static int make_root(void **state)
{
    char name[] = "/tmp/adit-machine-XXXXXX";
    *state = mkdtemp(name) ? strdup(name) : NULL;
    return *state ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_root(void **state)
{
    int result = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

static void put(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void free_memory_is_the_least_that_any_limit_leaves(void **state)
{
    const char *root = *state;
    assert_int_equal(cpu_machine_free_memory(root), UINT64_MAX);
    put(root, "proc/meminfo", "MemTotal:       9000 kB\nMemFree: 1 kB\nMemAvailable:   4000 kB\n");
    assert_int_equal(cpu_machine_free_memory(root), 4000 * 1024);

    put(root, "proc/self/cgroup", "1:name=systemd:/other\n0::/system.slice/adit.service\n");
    put(root, "sys/fs/cgroup/system.slice/adit.service/memory.max", "max\n");
    assert_int_equal(cpu_machine_free_memory(root), 4000 * 1024);
    put(root, "sys/fs/cgroup/system.slice/memory.max", "3000000\n");
    put(root, "sys/fs/cgroup/system.slice/memory.stat", "anon_thp 7\nanon 1000000\nfile 999\n");
    assert_int_equal(cpu_machine_free_memory(root), 2000000);
    put(root, "sys/fs/cgroup/memory.max", "500\n");
    put(root, "sys/fs/cgroup/memory.stat", "anon 600\n");
    assert_int_equal(cpu_machine_free_memory(root), 0);
}

static void a_quota_limits_the_cores(void **state)
{
    const char *root = *state;
    unsigned unlimited = cpu_machine_cores(root);
    put(root, "proc/self/cgroup", "0::/\n");
    put(root, "sys/fs/cgroup/cpu.max", "max 100000\n");
    assert_int_equal(cpu_machine_cores(root), unlimited);
    put(root, "sys/fs/cgroup/cpu.max", "50000 100000\n");
    assert_int_equal(cpu_machine_cores(root), 1);
    put(root, "sys/fs/cgroup/cpu.max", "150000 100000\n");
    assert_int_equal(cpu_machine_cores(root), unlimited > 1 ? 2 : 1);
}

static void the_name_is_the_model(void **state)
{
    char name[32];
    cpu_machine_name(name, sizeof name, *state);
    assert_string_equal(name, "CPU");
    put(*state, "proc/cpuinfo", "model\t\t: 2\nmodel name\t: AMD EPYC\n");
    cpu_machine_name(name, sizeof name, *state);
    assert_string_equal(name, "AMD EPYC");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_memory_cap_costs_threads),
        cmocka_unit_test(too_little_memory_names_the_size_for_one_thread),
        cmocka_unit_test(any_number_of_threads_gives_a_lawful_depth),
        cmocka_unit_test(an_unknown_instruction_set_is_refused_with_the_choices),
        cmocka_unit_test_setup_teardown(free_memory_is_the_least_that_any_limit_leaves, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(a_quota_limits_the_cores, make_root, remove_root),
        cmocka_unit_test_setup_teardown(the_name_is_the_model, make_root, remove_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
