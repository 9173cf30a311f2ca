/* The menu of `unturn checkpoint`: switch recording, create, list and clean up. */
#ifndef CLI_TUI_MENU_H
#define CLI_TUI_MENU_H

#include "cli/tui/tui.h"

/* Runs until the user leaves. */
void menu_run(struct tui *tui);

#endif
