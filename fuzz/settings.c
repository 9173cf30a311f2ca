/* A settings file, read and then edited. An edit that is accepted must have taken effect. */
#include "fuzz/fuzz.h"
#include "settings/edit.h"

static void check_edit(struct span input, const char *name, const char *value)
{
	struct unturn_error err = {0};
	struct buf edited = {0}, read_back = {0};
	struct settings settings = {0};
	const struct setting_key *key = setting_find(name);
	if (!settings_rewrite(&edited, input, "config.yaml", key, value, &err)) {
		settings_parse(&settings, buf_span(&edited), "config.yaml", NULL, &err);
		setting_format(&read_back, &settings, key);
		require(strcmp(buf_text(&read_back), value) == 0);
	}
	settings_release(&settings);
	buf_release(&read_back);
	buf_release(&edited);
}

void fuzz_one(struct span input)
{
	struct unturn_error err = {0};
	struct settings settings = {0};
	settings_parse(&settings, input, "config.yaml", NULL, &err);
	require(settings.max_snapshots > 0 && settings.max_total_size_mb > 0);
	require(settings.max_file_size_mb > 0 && settings.retention_days > 0);
	settings_release(&settings);
	check_edit(input, "enabled", "false");
	check_edit(input, "exclude", "[\"*.log\"]");
}

void fuzz_seeds(void)
{
	fuzz_seed_literal("# note\ncheckpoints:\n  enabled: yes # on\n  max_snapshots: 0\n"
	                  "  exclude:\n    - a\n    - 'b'\n  precious: [\".env\"]\n");
	fuzz_seed_literal(
		"---\n{experimental: {enableCheckpoint: &a true}, checkpoints: {watch: *a}}");
}
