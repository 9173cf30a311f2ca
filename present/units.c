#include "present/units.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>

enum {
	NANOSECONDS = 1000000000,
	MINUTE = 60,
	HOUR = 60 * MINUTE,
	DAY = 24 * HOUR
};

__attribute__((format(printf, 1, 2))) static struct phrase phrase(const char *format, ...)
{
	struct phrase result;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(result.text, sizeof result.text, format, arguments);
	va_end(arguments);
	return result;
}

static struct phrase local_time(int64_t time, bool with_clock)
{
	struct phrase result = {"?"};
	time_t seconds = time / NANOSECONDS;
	struct tm parts;
	if (localtime_r(&seconds, &parts))
		strftime(result.text, sizeof result.text, with_clock ? "%F %T" : "%F", &parts);
	return result;
}

struct phrase present_time(int64_t time)
{
	return local_time(time, true);
}

struct phrase present_age(int64_t then)
{
	int64_t age = time(NULL) - then / NANOSECONDS;
	if (age < -MINUTE || age > 31 * DAY)
		return local_time(then, false);
	if (age < MINUTE)
		return phrase("just now");
	if (age < HOUR)
		return phrase("%d min ago", (int)(age / MINUTE));
	if (age < DAY)
		return phrase("%s ago", present_count(age / HOUR, "hour").text);
	return phrase("%s ago", present_count(age / DAY, "day").text);
}

struct phrase present_size(uint64_t bytes)
{
	static const char prefixes[] = "KMGTPE";
	if (bytes < 1024)
		return phrase("%" PRIu64 " B", bytes);
	double value = (double)bytes / 1024;
	size_t prefix = 0;
	for (; value >= 1023.95; prefix++)
		value /= 1024;
	return phrase("%.1f %ciB", value, prefixes[prefix]);
}

static struct phrase grouped(uint64_t number)
{
	if (number < 1000)
		return phrase("%" PRIu64, number);
	return phrase("%s,%03d", grouped(number / 1000).text, (int)(number % 1000));
}

struct phrase present_count(uint64_t count, const char *noun)
{
	return phrase("%s %s%s", grouped(count).text, noun, count == 1 ? "" : "s");
}

struct phrase present_totals(uint64_t files, uint64_t added, uint64_t deleted)
{
	return phrase("%s, +%" PRIu64 "/-%" PRIu64, present_count(files, "file").text, added,
	              deleted);
}
