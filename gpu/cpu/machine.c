#include "gpu/cpu/machine.h"

#include <ctype.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    LINE_SIZE = 1024,
};

/* Reads the first line of the file that starts with `key`, and returns the text after the key and
 * any separators. It is empty if there is no such line. */
static const char *read_field(char line[LINE_SIZE], const char *folder, const char *file,
                              const char *key)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return "";
    bool found = false;
    while (!found && fgets(line, LINE_SIZE, stream))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(stream);
    if (!found)
        return "";
    line[strcspn(line, "\n")] = '\0';
    const char *value = line + strlen(key);
    return value + strspn(value, " \t:");
}

/* A missing limit, or "max", is no limit. */
static uint64_t parse_limit(const char *text)
{
    return isdigit((unsigned char)*text) ? strtoull(text, NULL, 10) : UINT64_MAX;
}

/* The least that `allowance` gives for this process's control group and those above it. */
static uint64_t least_allowance(const char *root, uint64_t (*allowance)(const char *group))
{
    char line[LINE_SIZE], group[PATH_MAX];
    snprintf(group, sizeof group, "%s/sys/fs/cgroup%s", root,
             read_field(line, root, "proc/self/cgroup", "0::"));
    char *below_mount = group + strlen(root) + strlen("/sys/fs/cgroup");
    for (uint64_t least = UINT64_MAX;;) {
        uint64_t allowed = allowance(group);
        least = MIN(least, allowed);
        char *slash = strrchr(below_mount, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

static uint64_t group_cores(const char *group)
{
    char line[LINE_SIZE];
    const char *text = read_field(line, group, "cpu.max", "");
    uint64_t quota = parse_limit(text);
    uint64_t period = strtoull(text + strcspn(text, " "), NULL, 10);
    return quota == UINT64_MAX || period == 0 ? UINT64_MAX : howmany(quota, period);
}

/* Cached files count against the limit too, but the kernel drops them to make room. */
static uint64_t group_free_memory(const char *group)
{
    char line[LINE_SIZE];
    uint64_t limit = parse_limit(read_field(line, group, "memory.max", ""));
    if (limit == UINT64_MAX)
        return limit;
    uint64_t used = strtoull(read_field(line, group, "memory.stat", "anon "), NULL, 10);
    return limit - MIN(limit, used);
}

unsigned cpu_machine_cores(const char *root)
{
    cpu_set_t mask;
    long cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                               : sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t quota = least_allowance(root, group_cores);
    return (unsigned)MAX(1, MIN((uint64_t)cores, quota));
}

uint64_t cpu_machine_free_memory(const char *root)
{
    char line[LINE_SIZE];
    uint64_t kib = parse_limit(read_field(line, root, "proc/meminfo", "MemAvailable"));
    uint64_t allowed = least_allowance(root, group_free_memory);
    return kib == UINT64_MAX ? allowed : MIN(kib << 10, allowed);
}

void cpu_machine_name(char *name, size_t size, const char *root)
{
    char line[LINE_SIZE];
    const char *model = read_field(line, root, "proc/cpuinfo", "model name");
    snprintf(name, size, "%s", *model ? model : "CPU");
}
