#include "src/util/format.h"

#include "block/error.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    YEAR = 365 * DAY + DAY / 4,
};

PRINTF_LIKE(1) static struct formatted formatted(const char *format, ...)
{
    struct formatted result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

/* The decimals that leave three digits. */
static int decimals(double value)
{
    return value == 0 ? 0 : (value < 9.995) + (value < 99.95);
}

struct formatted format_si(double value, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E", "Z", "Y"};
    if (!isfinite(value))
        return formatted("-");
    double scaled = value;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++, scaled /= 1000)
        if (scaled < 999.5)
            return formatted("%.*f %s%s", decimals(scaled), scaled, prefixes[i], unit);
    return formatted("%.2e %s", value, unit);
}

static struct formatted two_units(long large, const char *large_unit, long small,
                                  const char *small_unit)
{
    return small ? formatted("%ld %s %ld %s", large, large_unit, small, small_unit)
                 : formatted("%ld %s", large, large_unit);
}

struct formatted format_duration(double seconds)
{
    if (!isfinite(seconds))
        return formatted("-");
    if (seconds >= 1e6 * YEAR)
        return formatted("%.1e years", seconds / YEAR);
    if (seconds >= YEAR)
        return formatted("%.*f years", seconds < 100.0 * YEAR, seconds / YEAR);
    if (seconds < 1)
        return formatted("<1 s");
    long whole = lround(seconds);
    if (whole >= DAY)
        return two_units(whole / DAY, "d", whole % DAY / HOUR, "h");
    if (whole >= HOUR)
        return two_units(whole / HOUR, "h", whole % HOUR / MINUTE, "min");
    if (whole >= MINUTE)
        return two_units(whole / MINUTE, "min", whole % MINUTE, "s");
    return formatted("%ld s", whole);
}

struct formatted format_percent(double fraction)
{
    double percent = 100 * fraction;
    if (!isfinite(percent))
        return formatted("-");
    if (percent > 99.9)
        return formatted(">99.9%%");
    if (percent > 0 && percent < 0.0001)
        return formatted("<0.0001%%");
    return formatted(percent < 1 ? "%.2g%%" : "%.1f%%", percent);
}

struct formatted format_ratio(double ratio)
{
    return ratio > 0.999 && isfinite(ratio) ? formatted("%.0f%%", 100 * ratio)
                                            : format_percent(ratio);
}

struct formatted format_amount(double value, const char *unit)
{
    if (!isfinite(value))
        return formatted("-");
    const char *gap = *unit ? " " : "";
    if (value >= 1e12 || (value > 0 && value < 1e-6))
        return formatted("%.2e%s%s", value, gap, unit);
    int zeros = value > 0 && value < 1 ? (int)-floor(log10(value / 0.9995)) : 0;
    return formatted("%.*f%s%s", decimals(value) + zeros, value, gap, unit);
}

struct formatted format_difficulty(double value)
{
    return value < 999.5 ? format_amount(value, "") : format_si(value, "");
}
