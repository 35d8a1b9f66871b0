/* What this process may use of the machine. `root` is the folder that holds proc/ and sys/: the
 * empty string, except in tests. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The cores in the affinity mask, or fewer under a control group's quota. At least 1. */
unsigned cpu_machine_cores(const char *root);

/* The bytes that can be taken without swapping or passing a control group's limit. UINT64_MAX if
 * the system does not say. */
uint64_t cpu_machine_free_memory(const char *root);

/* The processor's model name, or "CPU". */
void cpu_machine_name(char *name, size_t size, const char *root);
