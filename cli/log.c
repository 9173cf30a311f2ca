/* The log in the store: at most LOG_FILES files of about LOG_BYTES each. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/paths.h"
#include "present/escape.h"
#include "present/units.h"

enum {
	LOG_BYTES = 512 * 1024,
	LOG_FILES = 3
};

static const char *const log_names[LOG_FILES] = {"unturn.log", "unturn.log.1", "unturn.log.2"};

static int open_folder(const char *home)
{
	char *path = path_from(home, "logs");
	if (!path)
		return -1;
	path_make_directories(path, NULL);
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	free(path);
	return folder;
}

static void rotate_if_full(int folder)
{
	struct stat status;
	/* Two writers must not both rotate. The one without the lock just appends. */
	if (flock(folder, LOCK_EX | LOCK_NB) || fstatat(folder, log_names[0], &status, 0) ||
	    status.st_size < LOG_BYTES)
		return;
	for (size_t i = LOG_FILES - 1; i > 0; i--)
		renameat(folder, log_names[i - 1], folder, log_names[i]);
}

static FILE *open_log(const char *home)
{
	int folder = open_folder(home);
	if (folder < 0)
		return NULL;
	rotate_if_full(folder);
	int fd = openat(folder, log_names[0],
	                O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	close(folder);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "a");
	if (!file && fd >= 0)
		close(fd);
	return file;
}

static void append(const char *home, const char *command, const char *message)
{
	FILE *file = open_log(home);
	if (!file)
		return;
	/* The line fits the stream's buffer, so it is one write and never mixes with another. */
	char buffer[8 * UNTURN_MESSAGE_SIZE];
	setvbuf(file, buffer, _IOFBF, sizeof buffer);
	fprintf(file, "%s [%ld] %s: ", present_time(time(NULL) * 1000000000LL).text, (long)getpid(),
	        command);
	present_text(file, message);
	fputc('\n', file);
	fclose(file);
}

void cli_log(struct cli *cli, const char *format, ...)
{
	char message[UNTURN_MESSAGE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);

	struct unturn_options options = {.size = sizeof options, .tolerate_bad_settings = true};
	struct unturn_error ignored = {0};
	struct unturn *own = NULL;
	if (cli->unturn || unturn_open(&own, &options, &ignored) == UNTURN_OK)
		append(unturn_home(own ? own : cli->unturn),
		       cli->command ? cli->command->name : "unturn", message);
	if (own)
		unturn_close(own);
}

void cli_delete_logs(struct cli *cli)
{
	int folder = open_folder(unturn_home(cli->unturn));
	if (folder < 0)
		return;
	for (size_t i = 0; i < LOG_FILES; i++)
		unlinkat(folder, log_names[i], 0);
	unlinkat(folder, "../logs", AT_REMOVEDIR); /* unless it holds other things */
	close(folder);
}
