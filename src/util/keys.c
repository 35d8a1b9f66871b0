#include "src/util/keys.h"

#include <ctype.h>
#include <poll.h>
#include <stdatomic.h>
#include <termios.h>
#include <unistd.h>

static struct termios found;
static atomic_bool is_claimed;

static bool is_ours(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground < 0 || foreground == getpgrp();
}

bool keys_claim(void)
{
    struct termios modes;
    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &modes) != 0 || !is_ours())
        return false;
    if (!(modes.c_lflag & ICANON))
        return is_claimed;
    found = modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = modes.c_cc[VTIME] = 0;
    is_claimed = tcsetattr(STDIN_FILENO, TCSANOW, &modes) == 0;
    return is_claimed;
}

int keys_read(void)
{
    unsigned char key;
    bool has_key = is_claimed && is_ours() &&
                   poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0) > 0 &&
                   read(STDIN_FILENO, &key, 1) == 1;
    if (has_key && key == '\033') { /* F1 to F4 end in P to S */
        tcflush(STDIN_FILENO, TCIFLUSH);
        return 0;
    }
    return has_key ? tolower(key) : 0;
}

void keys_release(void)
{
    if (atomic_exchange(&is_claimed, false) && is_ours())
        tcsetattr(STDIN_FILENO, TCSANOW, &found);
}
