/* Numbers as people read them. Each result is a value, so `format_si(rate, "H/s").text` may be
 * passed straight to printf. A NAN or an infinity reads "-". */
#pragma once

struct formatted {
    char text[44];
};

/* Three or four digits with an SI prefix: "1.02 GH/s", "448 Sol/s". */
struct formatted format_si(double value, const char *unit);

/* The two largest units: "42 s", "5 min 3 s", "3 h 20 min", "12 d 4 h", "7.5 years". */
struct formatted format_duration(double seconds);

/* A fraction of 1, never rounded to all or nothing: "12.3%", "0.0042%", ">99.9%". */
struct formatted format_percent(double fraction);

/* A percentage that may pass 100: "0.0042%", "99.9%", "250%". */
struct formatted format_ratio(double ratio);

/* Three digits or more, and any unit: "0.00123 BTG", "12.3", "4567". */
struct formatted format_amount(double value, const char *unit);

/* "0.00123", "448", "1.02 G". */
struct formatted format_difficulty(double value);
