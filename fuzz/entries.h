/* An entry of each type, for the seeds of the formats that hold entries. */
#ifndef FUZZ_ENTRIES_H
#define FUZZ_ENTRIES_H

#include "tree/entry.h"

#define SOME_FILE ((struct entry){.type = ENTRY_FILE, .mode = 0644, .uid = 1000, .size = 300})
#define SOME_LINK ((struct entry){.type = ENTRY_SYMLINK, .size = 3, .id = {{1}}})
#define SOME_DIR ((struct entry){.type = ENTRY_DIR, .mode = 0755, .gaps = 2, .warnings = 1})
#define SOME_GAP ((struct entry){.type = ENTRY_GAP, .reason = GAP_REPOSITORY, .folder = true})

#endif
