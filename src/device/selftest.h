/* The known-answer test that a device passes before it gets work. */
#pragma once

#include "src/device/search.h"

/* The hunt must have nothing in flight, and has nothing in flight after a pass. */
MUST_USE bool selftest_run(struct hunt *hunt, struct error *error);
