/* A confined unturn's side of supervisor.h. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/sandbox/supervisor.h"
#include "cli/terminal.h"
#include "present/stream.h"

/* The words and the variables, each with its NUL. Free it. */
static char *pack(const struct cli *cli, size_t *size)
{
	char *text = NULL;
	FILE *out = memory_stream(&text, size);
	if (!out)
		return NULL;
	for (size_t i = 0; i < cli->line.count; i++)
		fwrite(cli->line.items[i], 1, strlen(cli->line.items[i]) + 1, out);
	for (char **variable = environ; *variable; variable++)
		if (wire_carries_variable(*variable))
			fwrite(*variable, 1, strlen(*variable) + 1, out);
	return fclose(out) ? NULL : text;
}

static bool send_request(const struct cli *cli, int connection, const char *address)
{
	size_t size = 0;
	char *text = pack(cli, &size);
	int directory = open(".", O_PATH | O_CLOEXEC);
	const int fds[WIRE_DESCRIPTORS] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, directory};
	struct wire_header header = {.word_count = (uint32_t)cli->line.count,
	                             .text_size = (uint32_t)size};
	memcpy(header.address, address, WIRE_ADDRESS_SIZE);
	bool sent = text && directory >= 0 && wire_send(connection, &header, fds, text);
	free(text);
	if (directory >= 0)
		close(directory);
	return sent;
}

static bool await_exit_code(int connection, int *exit_code)
{
	unsigned char code;
	if (!terminal_await(connection))
		send(connection, "", 1, MSG_NOSIGNAL);
	ssize_t size = TEMP_FAILURE_RETRY(read(connection, &code, 1));
	if (size == 1)
		*exit_code = code;
	return size == 1;
}

bool supervisor_ask(struct cli *cli, int *exit_code)
{
	const char *address = getenv(WIRE_VARIABLE);
	if (!address || !*address || cli->host.confined || cli->host.out)
		return false;
	int connection = wire_connect(address);
	if (connection < 0) {
		/* The variable can outlive the confinement, as in a shell that copied its
		 * environment. */
		cli_warn(cli,
		         "cannot reach the 'unturn run' that confines this command (%s); trying "
		         "without it",
		         strerror(errno));
		return false;
	}
	if (!send_request(cli, connection, address) || !await_exit_code(connection, exit_code))
		*exit_code =
			cli_fail_with(cli, UNTURN_IO,
		                      "the 'unturn run' that confines this command gave no answer");
	close(connection);
	return true;
}
