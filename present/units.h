/* Quantities in words. Use them in place: printf("%s", present_size(bytes).text). */
#ifndef PRESENT_UNITS_H
#define PRESENT_UNITS_H

#include <stdint.h>

struct phrase {
	char text[80];
};

/* "just now", "5 min ago", "3 days ago"; a date after a month. Times are the library's. */
struct phrase present_age(int64_t then);
/* "2026-03-01 14:05:09", in local time. */
struct phrase present_time(int64_t time);
/* "312 B", "1.4 MiB". */
struct phrase present_size(uint64_t bytes);
/* "1 file", "5,695 files". */
struct phrase present_count(uint64_t count, const char *noun);
/* "3 files, +12/-4". */
struct phrase present_totals(uint64_t files, uint64_t added, uint64_t deleted);

#endif
