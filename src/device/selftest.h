/* The test that a device passes before it gets work. */
#pragma once

#include "src/device/search.h"

/* The search must have nothing in flight, and has nothing in flight after a pass. */
MUST_USE bool selftest_run(struct search *search, struct error *error);

/* "known-answer test"; or "self-test" where no answer is stored for the personalization. */
const char *selftest_name(const struct block_pow *pow);
