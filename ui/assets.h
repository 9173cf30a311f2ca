/* The files of ui/page, which the build puts into the executable. */
#ifndef UI_ASSETS_H
#define UI_ASSETS_H

#include <stddef.h>

struct asset {
	const char *name;
	const char *type;
	const unsigned char *bytes;
	size_t size;
};

/* Ends with an entry whose name is NULL. */
extern const struct asset assets[];

#endif
