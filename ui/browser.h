/* Opens an address in the user's browser. */
#ifndef UI_BROWSER_H
#define UI_BROWSER_H

#include <stdbool.h>

/* Starts $BROWSER, else the desktop's opener, and does not wait. False if none could be started. */
bool browser_open(const char *address);

#endif
