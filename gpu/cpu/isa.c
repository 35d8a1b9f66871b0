#include "gpu/cpu/isa.h"

#include <stdlib.h>
#include <strings.h>

#ifdef __x86_64__
/* These ask for what cpu.cmake lets the compiler use. */
static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("aes");
}

static bool has_avx512(void)
{
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("gfni");
}
#endif

static bool always(void)
{
    return true;
}

const struct cpu_isa cpu_isas[] = {
#ifdef __x86_64__
    {"avx512", has_avx512, 65536, cpu_myr_gr_avx512, cpu_leaves_avx512, cpu_collide_avx512},
    {"avx2", has_avx2, 16384, cpu_myr_gr_avx2, cpu_leaves_avx2, cpu_collide_avx2},
#endif
    {"portable", always, 4096, cpu_myr_gr_portable, cpu_leaves_portable, cpu_collide_portable},
};
const size_t cpu_isa_count = COUNT_OF(cpu_isas);

const struct cpu_isa *cpu_isa_choose(struct error *error)
{
    const char *wanted = getenv("ADIT_CPU");
    bool any = !wanted || !*wanted;
    for (size_t i = 0; i < cpu_isa_count; i++)
        if ((any || strcasecmp(wanted, cpu_isas[i].name) == 0) && cpu_isas[i].present())
            return &cpu_isas[i];

    error_format(error, "ADIT_CPU is \"%.40s\", but this processor offers only:", wanted);
    for (size_t i = 0; i < cpu_isa_count; i++)
        if (cpu_isas[i].present())
            error_format(error, "%s %s", error->text, cpu_isas[i].name);
    return NULL;
}
