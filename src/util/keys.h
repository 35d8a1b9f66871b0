/* Single keys from the terminal on stdin. */
#pragma once

#include <stdbool.h>

/* Has keys arrive at once and unechoed. Call it again from time to time, since a shell undoes it
 * when it stops the process. False, having done nothing, unless stdin and stdout are a terminal
 * with this process in its foreground: a pager at the end of a pipe reads the keys itself. */
bool keys_claim(void);

/* The next key in lower case, or 0 if none waits. It never blocks. */
int keys_read(void);

/* Leaves the terminal as it was found. A signal handler may call it. */
void keys_release(void);
