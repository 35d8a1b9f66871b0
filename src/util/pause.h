/* The user's pause of this machine's devices, by key or signal. Any thread may call it. */
#pragma once

#include <stdbool.h>

/* Logs a change. */
void pause_set(bool is_paused);

bool pause_is_set(void);
