/* What the commands that look at changes have in common. */
#ifndef CLI_CHANGES_H
#define CLI_CHANGES_H

#include "cli/cli.h"
#include "present/units.h"

/* From the arguments REF, TO and PATH. */
struct unturn_changes_options changes_options(const struct cli *cli);
/* "3 files, +12/-4", or "no file changed". */
struct phrase changes_totals(const struct unturn_changes *changes);
/* The unsaved paths that changed too, and that no diff can show. */
void changes_print_gaps(const struct view *view, const struct unturn_changes *changes);
/* A row for each change, the totals, and those gaps. */
void changes_print_summary(const struct view *view, const struct unturn_changes *changes);

#endif
