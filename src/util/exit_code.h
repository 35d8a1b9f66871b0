/* Scripts rely on these numbers; adit(1) lists them. */
#pragma once

enum exit_code {
    EXIT_DONE = 0,
    EXIT_SYSTEM = 1,     /* out of memory or threads, or stdout cannot be written */
    EXIT_USAGE = 2,      /* wrong usage, configuration or payout address */
    EXIT_NODE = 3,       /* node unreachable, or credentials refused */
    EXIT_REJECTED = 4,   /* the node rejected a block or a proposal */
    EXIT_NO_DEVICE = 5,  /* no working device */
    EXIT_UNFINISHED = 6, /* the time limit or a signal cut `generate` short */
};
