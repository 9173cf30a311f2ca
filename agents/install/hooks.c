#include "agents/install/hooks.h"

#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "os/process.h"

/* The most that Codex allows a hook which it is in a hurry to see the end of. */
enum {
	HURRIED_TIMEOUT_SECONDS = 3
};

/* An agent may take a missing program's status as a veto. */
static const char *command_ending(const struct site *site)
{
	return arena_format(site->arena, " hook %s%s", site->agent->name,
	                    site->agent->no_shell ? "" : " || true");
}

const char *hook_command(const struct site *site)
{
	return arena_format(site->arena, "%s%s", portable_word(site->arena, site->executable),
	                    command_ending(site));
}

bool hook_is_ours(const struct site *site, const char *command)
{
	if (!command || !ends_with(command, command_ending(site)))
		return false;
	/* 0.1.0 quoted the path as for a terminal, which may be a $'...' that dash cannot read. */
	return strstr(command, "unturn") || text_equal(command, hook_command(site)) ||
	       after_prefix(command, shell_word(site->arena, site->executable));
}

int hook_timeout(const struct site *site, const struct agent_event *event)
{
	return (event->hurried ? HURRIED_TIMEOUT_SECONDS : HOOK_TIMEOUT_SECONDS) *
	       site->agent->timeout_unit;
}

/* All tools but the read-only ones, since one that we do not know may write. */
const char *hook_matcher(const struct site *site, const struct agent_event *event, const char *key)
{
	bool for_tools =
		event->kind == UNTURN_EVENT_TOOL_START || event->kind == UNTURN_EVENT_TOOL_END;
	if (!for_tools || !site->agent->filters_tools)
		return "";
	return arena_format(site->arena, "%s: \"^(?!(%s)$).*\", ", key, site->agent->read_only);
}

struct health switched_off(const struct site *site, const struct edit *settings, const char *key)
{
	return (struct health){
		true, "all hooks are switched off",
		arena_format(site->arena, "remove `%s` from %s", key, settings->path)};
}

const struct jsonc *site_json(const struct site *site, const char *text)
{
	size_t line;
	return jsonc_parse(site->arena, text, &line);
}

size_t json_fault_line(const struct site *site, const char *text)
{
	size_t line = 0;
	return !text[strspn(text, BLANKS)] || jsonc_parse(site->arena, text, &line) ? 0 : line;
}

const char *in_workspace(const struct site *site, const char *name)
{
	return site->workspace ? arena_format(site->arena, "%s/%s", site->workspace, name) : NULL;
}

const struct jsonc *setting_in(const struct site *site, const char *path, const char *key)
{
	const char *text = path ? text_of_file(site->arena, path) : NULL, *dot;
	const struct jsonc *node = text ? site_json(site, text) : NULL;
	for (; (dot = strchr(key, '.')); key = dot + 1)
		node = jsonc_member(node, arena_copy(site->arena, key, (size_t)(dot - key)));
	return jsonc_member(node, key);
}

bool setting_is_true(const struct site *site, const char *path, const char *key)
{
	const struct jsonc *value = setting_in(site, path, key);
	return value && value->kind == 't';
}

const char *deciding_file(const struct site *site, const char *const *paths, size_t count,
                          const char *key)
{
	for (size_t i = 0; i < count; i++)
		if (setting_in(site, paths[i], key))
			return paths[i];
	return NULL;
}

const char *system_file(const struct site *site, const char *on_linux, const char *on_macos)
{
	const char *path = arena_format(site->arena, "/Library/Application Support/%s", on_macos);
	return path && file_exists(path) ? path : on_linux;
}

struct health unless_switched_off(const struct site *site, const char *path, const char *key)
{
	return setting_is_true(site, path, key)
	               ? switched_off(site, &(struct edit){.path = path}, key)
	               : HEALTHY;
}

struct health unless_set(const struct site *site, const char *variable)
{
	if (!is_one_of(os_env(variable), "1|true|True|TRUE|yes|on"))
		return HEALTHY;
	return (struct health){true, "all hooks are switched off",
	                       arena_format(site->arena, "unset %s", variable)};
}

enum trust trust_in(const struct site *site, const char *path)
{
	const char *text = site->workspace ? text_of_file(site->arena, path) : NULL;
	const struct jsonc *rules = text ? site_json(site, text) : NULL;
	enum trust trust = TRUST_UNDECIDED;
	size_t longest = 0;
	for (const struct jsonc *rule = rules ? rules->first : NULL; rule && rule->key;
	     rule = rule->next) {
		bool for_parent = text_equal(rule->string, "TRUST_PARENT");
		const char *folder = for_parent ? path_parent(site->arena, rule->key) : rule->key;
		if (rule->kind == 'n' || !path_below(folder, site->workspace) ||
		    strlen(rule->key) <= longest)
			continue;
		longest = strlen(rule->key);
		bool denies = rule->kind == 'f' || text_equal(rule->string, "DO_NOT_TRUST");
		trust = denies ? TRUST_DENIED : TRUST_GIVEN;
	}
	return trust;
}

struct health untrusted_project(const char *remedy)
{
	return (struct health){true, "a project's hooks run only once its folder is trusted",
	                       remedy};
}

/* ---- The JSON layouts ---- */

struct shape {
	bool wrapped; /* the events lie under "hooks" */
	bool grouped; /* an event lists groups, and each of those its hooks */
};

static const struct shape claude_shape = {.wrapped = true, .grouped = true};

static const struct jsonc *first_in(const struct jsonc *container)
{
	return container ? container->first : NULL;
}

static const struct jsonc *ours_in(const struct site *site, const struct jsonc *list)
{
	for (const struct jsonc *hook = first_in(list); hook; hook = hook->next) {
		const struct jsonc *command = jsonc_member(hook, "command");
		if (command && hook_is_ours(site, command->string))
			return hook;
	}
	return NULL;
}

static const struct jsonc *find_hook(const struct site *site, struct shape shape,
                                     const struct jsonc *root, const char *event)
{
	const struct jsonc *list =
		jsonc_member(shape.wrapped ? jsonc_member(root, "hooks") : root, event);
	if (!shape.grouped)
		return ours_in(site, list);
	const struct jsonc *hook = NULL;
	for (const struct jsonc *group = first_in(list); group && !hook; group = group->next)
		hook = ours_in(site, jsonc_member(group, "hooks"));
	return hook;
}

const struct jsonc *json_hook_find(const struct site *site, const struct jsonc *root,
                                   const char *event)
{
	return find_hook(site, claude_shape, root, event);
}

static const char *add_hook(const struct site *site, struct shape shape, const char *text,
                            const struct agent_event *event)
{
	const struct jsonc *root = site_json(site, text);
	const struct jsonc *command =
		jsonc_member(find_hook(site, shape, root, event->name), "command");
	const char *wanted = quoted(site->arena, hook_command(site));
	if (command)
		return text_equal(command->string, hook_command(site))
		               ? text
		               : jsonc_replace(site->arena, command, wanted);
	const char *members = site->agent->hook_members ? site->agent->hook_members : "";
	const char *item = arena_format(
		site->arena, "{%s\"type\": \"command\", \"command\": %s, \"timeout\": %d}", members,
		wanted, hook_timeout(site, event));
	if (shape.grouped)
		item = arena_format(site->arena, "{%s\"hooks\": [%s]}",
		                    hook_matcher(site, event, "\"matcher\""), item);
	const char *keys[] = {"hooks", event->name, NULL};
	return jsonc_append(site->arena, root, keys + !shape.wrapped, item);
}

static const char *remove_hook(const struct site *site, struct shape shape, const char *text,
                               const struct agent_event *event)
{
	const struct jsonc *hook;
	while ((hook = find_hook(site, shape, site_json(site, text), event->name))) {
		bool with_group = shape.grouped && !hook->previous && !hook->next;
		text = jsonc_remove(site->arena, with_group ? hook->parent->parent : hook);
	}
	return text;
}

static const char *set_hooks(const struct site *site, struct shape shape, const char *text,
                             bool present)
{
	for (const struct agent_event *event = site->agent->events; text && event->name; event++)
		if (!present)
			text = remove_hook(site, shape, text, event);
		else if (shape.wrapped || jsonc_member(site_json(site, text), event->name))
			text = add_hook(site, shape, text, event);
	return text;
}

static const char *set_json_hooks(const struct site *site, const char *text, bool present)
{
	return set_hooks(site, claude_shape, text, present);
}

static const char *set_overriding_hooks(const struct site *site, const char *text, bool present)
{
	return set_hooks(site, (struct shape){.grouped = true}, text, present);
}

/* The space before the colon tells a file that we began from one of the user's, which stays. */
#define FLAT_START "{\n  \"version\" : 1\n}\n"

static const char *set_flat_hooks(const struct site *site, const char *text, bool present)
{
	bool is_new = present && !text[strspn(text, BLANKS)];
	text = set_hooks(site, (struct shape){.wrapped = true}, is_new ? FLAT_START : text,
	                 present);
	return text_equal(text, FLAT_START) ? "" : text;
}

/* The member by which the user has kept a hook from some calls, or from being waited for. */
static const struct jsonc *restriction_of(const struct jsonc *hook, struct shape shape)
{
	const struct jsonc *matcher =
		hook ? jsonc_member(shape.grouped ? hook->parent->parent : hook, "matcher") : NULL;
	const char *pattern = matcher ? matcher->string : NULL;
	/* Ours, of whichever release, name only what they leave out. */
	if (pattern && *pattern && !is_one_of(pattern, "*|.*") && !after_prefix(pattern, "^(?!("))
		return matcher;
	const struct jsonc *async = jsonc_member(hook, "async");
	return async && async->kind == 't' ? async : jsonc_member(hook, "if");
}

/* Where time-outs are in milliseconds, one that was meant as seconds ends every hook. */
static const struct jsonc *hopeless_timeout(const struct site *site, const struct jsonc *hook)
{
	const struct jsonc *timeout = jsonc_member(hook, "timeout");
	long value = timeout ? strtol(timeout->text + timeout->start, NULL, 10) : 0;
	return value > 0 && value < site->agent->timeout_unit ? timeout : NULL;
}

/* A hook of another type, such as "prompt" or "http", never runs its `command`. */
static bool runs_command(const struct jsonc *hook)
{
	const struct jsonc *type = jsonc_member(hook, "type");
	return type && text_equal(type->string, "command");
}

static struct health check_hooks(const struct site *site, struct shape shape,
                                 const struct edit *file)
{
	const struct jsonc *root = file->old ? site_json(site, file->old) : NULL;
	if (root && root->lax_at && site->agent->strict_json)
		return (struct health){
			true,
			arena_format(site->arena, "%s skips a file that is not strict JSON",
		                     site->agent->title),
			arena_format(site->arena,
		                     "remove the comment or last comma at line %zu of %s",
		                     jsonc_line(file->old, root->lax_at), file->path)};
	for (const struct agent_event *event = site->agent->events; event->name; event++) {
		const struct jsonc *hook = find_hook(site, shape, root, event->name);
		if (hook && !runs_command(hook))
			return (struct health){
				true,
				arena_format(site->arena,
			                     "the hook for %s does not have the type \"command\"",
			                     event->name),
				arena_format(site->arena,
			                     "give it `\"type\": \"command\"`, at line %zu of %s",
			                     jsonc_line(file->old, hook->start), file->path)};
		const struct jsonc *member = restriction_of(hook, shape);
		member = member ? member : hopeless_timeout(site, hook);
		if (member)
			return (struct health){
				true,
				arena_format(site->arena,
			                     "the hook for %s is restricted, so work can pass it",
			                     event->name),
				arena_format(site->arena, "remove `%s` from it, at line %zu of %s",
			                     member->key, jsonc_line(file->old, member->start),
			                     file->path)};
	}
	return HEALTHY;
}

static struct health check_json_hooks(const struct site *site, const struct edit *file)
{
	return check_hooks(site, claude_shape, file);
}

static struct health check_overriding_hooks(const struct site *site, const struct edit *file)
{
	return check_hooks(site, (struct shape){.grouped = true}, file);
}

static struct health check_flat_hooks(const struct site *site, const struct edit *hooks)
{
	const struct jsonc *version = jsonc_member(site_json(site, hooks->old), "version");
	if (version && version->kind == '1' && version->end == version->start + 1)
		return check_hooks(site, (struct shape){.wrapped = true}, hooks);
	return (struct health){
		true, "the hooks' file is not of version 1, so it may not be loaded",
		arena_format(site->arena, "put `\"version\": 1` in %s", hooks->path)};
}

const struct layout json_hooks = {"hooks", "{}\n", json_fault_line, set_json_hooks,
                                  check_json_hooks};
const struct layout flat_hooks = {"hooks", FLAT_START, json_fault_line, set_flat_hooks,
                                  check_flat_hooks};
const struct layout overriding_hooks = {"hooks", "{}\n", json_fault_line, set_overriding_hooks,
                                        check_overriding_hooks};
