#include "agents/install/install.h"

#include "agents/install/hooks.h"
#include "base/path.h"
#include "base/text.h"
#include "os/process.h"
#include "os/whole_file.h"

bool agent_is_present(struct arena *arena, const struct agent *agent)
{
	if (agent->is_present)
		return agent->is_present(arena);
	return os_find_program(arena, agent->name) || file_exists(agent_home(arena, agent));
}

const char *lasting_name(struct arena *arena, const char *program)
{
	const char *found = os_find_program(arena, "unturn");
	struct stat ours, theirs;
	bool alike = found && !os_stat(AT_FDCWD, found, &theirs) &&
	             !os_stat(AT_FDCWD, program, &ours) && ours.st_dev == theirs.st_dev &&
	             ours.st_ino == theirs.st_ino;
	return alike ? found : program;
}

static const char *filled_in(const struct site *site, const char *text)
{
	struct arena *arena = site->arena;
	text = replace_all(arena, text, "@AGENT@", site->agent->name);
	text = replace_all(arena, text, "@READ_ONLY@", site->agent->read_only);
	return replace_all(arena, text, "\"@EXECUTABLE@\"", quoted(arena, site->executable));
}

static int plan_file(const struct site *site, struct edit *edit, bool present,
                     struct unturn_error *err)
{
	edit->foreign = edit->old && !strstr(edit->old, INSTALLED_MARK);
	edit->new = edit->foreign ? edit->old : present ? filled_in(site, edit->piece->text) : NULL;
	if (!edit->foreign || !present || edit->piece->optional)
		return 0;
	return fail(err, UNTURN_REFUSED,
	            "%s was not written by unturn, so it is left as it is; move it and try again",
	            edit->path);
}

/* `text` is what a layout has made of the file. */
static void settle(struct edit *edit, const char *text)
{
	edit->new = text_equal(text, edit->old ? edit->old : "") ? edit->old : *text ? text : NULL;
	struct stat info;
	/* What a link points to belongs to someone else, and is not removed. */
	if (edit->old && !edit->new && !os_lstat(AT_FDCWD, edit->path, &info) &&
	    S_ISLNK(info.st_mode))
		edit->new = edit->piece->layout->empty;
}

static int check_syntax(const struct site *site, const struct edit *edit, struct unturn_error *err)
{
	size_t line = edit->piece->layout->fault_line(site, edit->old ? edit->old : "");
	if (!line)
		return 0;
	return fail(err, UNTURN_BAD_SETTINGS,
	            "cannot parse %s at line %zu, so it is left as it is; correct it and try again",
	            edit->path, line);
}

static int plan_entries(const struct site *site, struct edit *edit, bool present,
                        struct unturn_error *err)
{
	const struct layout *layout = edit->piece->layout;
	int rc = check_syntax(site, edit, err);
	if (rc)
		return rc;
	const char *text = layout->set(site, edit->old ? edit->old : "", present);
	if (!text || layout->fault_line(site, text))
		return fail(
			err, UNTURN_BAD_SETTINGS,
			"cannot edit %s, so it is left as it is; write its `%s` as plain lists, "
			"an entry to a line, and try again",
			edit->path, layout->key);
	settle(edit, text);
	return 0;
}

static int read_piece(const struct site *site, struct edit *edit, struct unturn_error *err)
{
	const struct piece *piece = edit->piece;
	edit->path = arena_format(site->arena, "%s/%s", edit->folder,
	                          site->project && piece->project_path ? piece->project_path
	                                                               : piece->path);
	struct file_text old;
	int rc = file_read(site->arena, edit->path, &old, err);
	if (rc)
		return rc;
	edit->old = old.text;
	if (old.text && strlen(old.text) != old.size)
		return fail(err, UNTURN_BAD_SETTINGS,
		            "cannot parse %s, so it is left as it is; save it as UTF-8 text and "
		            "try again",
		            edit->path);
	return 0;
}

static int plan_piece(const struct site *site, struct edit *edit, bool present,
                      struct unturn_error *err)
{
	int rc = read_piece(site, edit, err);
	return rc ? rc : (edit->piece->layout ? plan_entries : plan_file)(site, edit, present, err);
}

static int plan(const struct site *site, bool present, struct edits *out, struct unturn_error *err)
{
	const struct agent *agent = site->agent;
	*out = (struct edits){0};
	if (site->project && !agent->project_folder)
		return fail(err, UNTURN_REFUSED,
		            "%s has no settings per project; leave out --project", agent->title);
	const char **folders = site_folders(site);
	size_t pieces = 0;
	while (agent->pieces[pieces].path)
		pieces++;
	for (const char **folder = folders; *folder; folder++)
		out->count += pieces;
	out->items = arena_alloc(site->arena, out->count * sizeof *out->items);
	int rc = 0;
	for (size_t i = 0; !rc && i < out->count; i++) {
		/* Files come before those that load them, and so must go after them. */
		size_t at = present ? i : out->count - 1 - i;
		out->items[i].piece = &agent->pieces[at % pieces];
		out->items[i].folder = folders[at / pieces];
		rc = plan_piece(site, &out->items[i], present, err);
	}
	return rc;
}

int plan_install(const struct site *site, struct edits *out, struct unturn_error *err)
{
	return plan(site, true, out, err);
}

int plan_uninstall(const struct site *site, struct edits *out, struct unturn_error *err)
{
	return plan(site, false, out, err);
}

/* The plan's edit of that file, since the hooks may lie there too; else a new one. */
static struct edit *edit_like(struct arena *arena, struct edits *edits, const struct edit *like)
{
	for (size_t i = 0; i < edits->count; i++)
		if (text_equal(edits->items[i].path, like->path))
			return &edits->items[i];
	struct edit *items = arena_array(arena, edits->count + 1, sizeof *items);
	for (size_t i = 0; i < edits->count; i++)
		items[i] = edits->items[i];
	edits->items = items;
	items[edits->count] = *like;
	return &items[edits->count++];
}

int plan_mcp(const struct site *site, enum mcp_wish wish, struct edits *edits,
             struct unturn_error *err)
{
	const struct agent *agent = site->agent;
	const struct layout *layout = agent->mcp.layout;
	if (!layout || (site->project && !agent->project_folder))
		return 0;
	struct edit found = {&agent->mcp, .folder = agent->mcp_folder ? agent->mcp_folder(site)
	                                                              : site_folders(site)[0]};
	/* A file that we were not asked to touch must not keep the hooks from being installed. */
	struct unturn_error cause = {0};
	int rc = read_piece(site, &found, &cause);
	if (rc || (rc = check_syntax(site, &found, &cause))) {
		bool leaves_ours =
			wish == MCP_REMOVE && found.old &&
			(strstr(found.old, "\"unturn\"") || strstr(found.old, ".unturn]"));
		if (wish != MCP_ADD && !leaves_ours)
			return 0;
		*err = cause;
		return rc;
	}
	const char *old = found.new = found.old;
	if (wish != MCP_ADD && (!old || text_equal(layout->set(site, old, false), old)))
		return 0;
	struct edit *edit = edit_like(site->arena, edits, &found);
	const char *text = layout->set(site, edit->new ? edit->new : "", wish != MCP_REMOVE);
	if (!text)
		return fail(
			err, UNTURN_BAD_SETTINGS,
			"cannot add the server to %s, so it is left as it is: its `%s` has "
			"another `unturn`, or an unusual form; register `unturn mcp` there by hand",
			edit->path, layout->key);
	settle(edit, text);
	return 0;
}

bool edit_changes_file(const struct edit *edit)
{
	return !text_equal(edit->old, edit->new);
}

const struct edit *edits_first_change(const struct edits *edits)
{
	for (size_t i = 0; i < edits->count; i++)
		if (edit_changes_file(&edits->items[i]))
			return &edits->items[i];
	return NULL;
}

const char *edit_action(const struct edit *edit)
{
	if (!edit_changes_file(edit))
		return edit->foreign ? "skip" : "unchanged";
	return !edit->old ? "create" : edit->new ? "update" : "remove";
}

/* Folders that this leaves empty go too, except for the agent's home. */
static int remove_file(const struct site *site, const struct edit *edit, struct unturn_error *err)
{
	const char *path = edit->path;
	int rc = os_unlink(AT_FDCWD, path);
	if (rc && rc != -ENOENT)
		return fail(err, UNTURN_IO, "cannot remove %s: %s", path, strerror(-rc));
	size_t kept = strlen(site->project ? site->project : edit->folder);
	do
		path = path_parent(site->arena, path);
	while (strlen(path) > kept && !os_rmdir(AT_FDCWD, path));
	return 0;
}

int edits_apply(const struct site *site, const struct edits *edits, struct unturn_error *err)
{
	int rc = 0;
	for (size_t i = 0; !rc && i < edits->count; i++) {
		const struct edit *edit = &edits->items[i];
		/* Beside their servers, agents keep keys. */
		unsigned mode = edit->piece == &site->agent->mcp && !site->project ? 0600 : 0644;
		if (edit_changes_file(edit))
			rc = edit->new ? file_replace(site->arena, edit->path, edit->new, mode, err)
			               : remove_file(site, edit, err);
	}
	return rc;
}

static const char *describe_fault(const struct site *site, const struct edit *edit)
{
	const char *name = site->executable;
	if (!edit->old)
		return arena_format(site->arena, "%s is missing", edit->path);
	if (edit->new &&strstr(edit->new, name) && !strstr(edit->old, name) &&
	    strstr(edit->old, "unturn"))
		return arena_format(site->arena, "%s runs a moved or other unturn, and not %s",
		                    edit->path, name);
	return arena_format(site->arena, "%s lacks hooks, or is out of date", edit->path);
}

struct health site_health(const struct site *site)
{
	struct edits removal, renewal;
	struct unturn_error err = {0};
	int rc = plan_uninstall(site, &removal, &err);
	if (!rc && !edits_first_change(&removal))
		return (struct health){0};
	const char *install = arena_format(site->arena, "run `unturn install %s%s`",
	                                   site->agent->name, site->project ? " --project" : "");
	if (rc || plan_install(site, &renewal, &err) || plan_mcp(site, MCP_KEEP, &renewal, &err))
		return (struct health){true, arena_text(site->arena, err.message), install};
	if (edits_first_change(&renewal))
		return (struct health){true, describe_fault(site, edits_first_change(&renewal)),
		                       install};
	for (size_t i = 0; i < renewal.count; i++) {
		const struct layout *layout = renewal.items[i].piece->layout;
		struct health health =
			layout && layout->check ? layout->check(site, &renewal.items[i]) : HEALTHY;
		if (health.problem)
			return health;
	}
	return site->agent->check ? site->agent->check(site, &renewal.items[0]) : HEALTHY;
}
