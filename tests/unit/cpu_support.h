/* What the tests of the CPU back end share. */
#pragma once

#include "tests/unit/search_support.h"

#include "gpu/cpu/isa.h"

#include <stdio.h>
#include <stdlib.h>

/* Sanitizers slow the solver down many times, and ThreadSanitizer needs five times the memory. */
#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define TEST_CPU_RACES_CHECKED 1
#else
#define TEST_CPU_RACES_CHECKED 0
#endif
#if TEST_CPU_RACES_CHECKED || defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define TEST_CPU_SANITIZED 1
#else
#define TEST_CPU_SANITIZED 0
#endif

static inline struct gpu_settings test_cpu_settings(const char *algorithm, const char *pers,
                                                    unsigned threads)
{
    struct gpu_settings settings = {.threads = threads};
    settings.pow.algorithm = block_algorithm_find(algorithm);
    assert_non_null(settings.pow.algorithm);
    snprintf(settings.pow.pers, sizeof settings.pow.pers, "%s", pers);
    return settings;
}

static inline struct gpu_search *test_cpu_open(const struct gpu_settings *settings)
{
    struct gpu_device device = gpu_cpu();
    return test_open(&device, settings);
}

/* Runs the check under each instruction set of this processor, and names those it lacks. */
static inline void test_cpu_each_isa(void (*check)(void))
{
    for (size_t i = 0; i < cpu_isa_count; i++) {
        if (!cpu_isas[i].present()) {
            print_message("skipped: this processor lacks %s\n", cpu_isas[i].name);
            continue;
        }
        setenv("ADIT_CPU", cpu_isas[i].name, 1);
        check();
    }
    unsetenv("ADIT_CPU");
}
