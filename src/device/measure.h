/* Searches in which every result is verified, for `bench`, `solve` and `check`. Only one thread of
 * the process may make these calls. */
#pragma once

#include "src/device/search.h"

/* Verifies the results of the last batch, and returns how many are invalid. If any is, `error` says
 * why. */
size_t measure_invalid(const struct search *search, struct error *error);

struct measurement {
    double seconds;
    double attempts; /* hashes, or Equihash nonces */
    double valid;    /* results */
    uint64_t invalid;
    double joules; /* 0 if the device measures neither energy nor power */
};

/* Searches random headers at full rate for at least `seconds`. `pci` is the device's. */
MUST_USE bool measure_search(struct search *search, struct measurement *measurement,
                             struct error *error, const char *pci, double seconds);
