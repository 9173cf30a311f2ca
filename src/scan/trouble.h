/* Tells a path's own failure, which costs that path, from the process's, which fails the scan. */
#ifndef SCAN_TROUBLE_H
#define SCAN_TROUBLE_H

#include <errno.h>
#include <stdbool.h>

static inline bool lacks_resources(int negative_errno)
{
	return negative_errno == -ENOMEM || negative_errno == -EMFILE ||
	       negative_errno == -ENFILE || negative_errno == -ENOBUFS;
}

#endif
