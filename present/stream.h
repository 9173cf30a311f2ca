/* Printing into memory. */
#ifndef PRESENT_STREAM_H
#define PRESENT_STREAM_H

#include <stdio.h>

/*
 * Use it instead of open_memstream, which in glibc drops what does not fit and reports no error.
 * If fclose returns 0, `*bytes` holds all that was written and a NUL; free it. Otherwise memory ran
 * out, and it is NULL. Neither `*bytes` nor `*size` is set before. NULL when out of memory.
 */
FILE *memory_stream(char **bytes, size_t *size);

#endif
