/* Numbers as people read them. Each result is a value, so `human_si(rate, "H/s").text` may be
 * passed straight to printf. A NAN or an infinity reads "-". */
#pragma once

struct human {
    char text[32];
};

/* Three or four digits with an SI prefix: "1.02 GH/s", "448 Sol/s". */
struct human human_si(double value, const char *unit);

/* The two largest units: "42 s", "5 min 3 s", "3 h 20 min", "12 d 4 h", "7.5 years". */
struct human human_duration(double seconds);

/* A fraction of 1, never rounded to all or nothing: "12.3%", "0.0042%", ">99.9%". */
struct human human_percent(double fraction);
