#include "cli/sandbox/wire.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

union control {
	struct cmsghdr header;
	char space[CMSG_SPACE(WIRE_DESCRIPTORS * sizeof(int))];
};

static socklen_t socket_name(struct sockaddr_un *name, const char *address)
{
	*name = (struct sockaddr_un){.sun_family = AF_UNIX};
	int length = snprintf(name->sun_path + 1, sizeof name->sun_path - 1, "unturn-%.*s",
	                      WIRE_NAME_SIZE, address);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

static int close_and_fail(int fd)
{
	int cause = errno;
	close(fd);
	errno = cause;
	return -1;
}

int wire_listen(char address[WIRE_ADDRESS_SIZE + 1])
{
	unsigned char random[WIRE_ADDRESS_SIZE / 2];
	struct sockaddr_un name;
	if (getentropy(random, sizeof random))
		return -1;
	for (size_t i = 0; i < sizeof random; i++)
		snprintf(address + 2 * i, 3, "%02x", random[i]);
	socklen_t size = socket_name(&name, address);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd >= 0 && (bind(fd, (struct sockaddr *)&name, size) || listen(fd, SOMAXCONN)))
		return close_and_fail(fd);
	return fd;
}

bool wire_peer_is_same_user(int connection)
{
	struct ucred peer;
	socklen_t size = sizeof peer;
	if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return false;
	errno = EPERM;
	return peer.uid == geteuid();
}

int wire_connect(const char *address)
{
	struct sockaddr_un name;
	if (strlen(address) != WIRE_ADDRESS_SIZE) {
		errno = EINVAL;
		return -1;
	}
	socklen_t size = socket_name(&name, address);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd >= 0 && (connect(fd, (struct sockaddr *)&name, size) || !wire_peer_is_same_user(fd)))
		return close_and_fail(fd);
	return fd;
}

static struct msghdr message_of(struct iovec *data, union control *control)
{
	memset(control, 0, sizeof *control);
	return (struct msghdr){.msg_iov = data,
	                       .msg_iovlen = 1,
	                       .msg_control = control,
	                       .msg_controllen = sizeof *control};
}

bool wire_send(int connection, const struct wire_header *header, const int fds[WIRE_DESCRIPTORS],
               const char *text)
{
	union control control;
	struct iovec data = {(void *)header, sizeof *header};
	struct msghdr message = message_of(&data, &control);
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	control.header.cmsg_len = CMSG_LEN(WIRE_DESCRIPTORS * sizeof *fds);
	memcpy(CMSG_DATA(&control.header), fds, WIRE_DESCRIPTORS * sizeof *fds);
	if (sendmsg(connection, &message, MSG_NOSIGNAL) != sizeof *header)
		return false;
	for (size_t sent = 0; sent < header->text_size;) {
		ssize_t size =
			send(connection, text + sent, header->text_size - sent, MSG_NOSIGNAL);
		if (size < 0)
			return false;
		sent += (size_t)size;
	}
	return true;
}

static bool receive_header(int connection, struct wire_header *header, int fds[WIRE_DESCRIPTORS])
{
	union control control;
	struct iovec data = {header, sizeof *header};
	struct msghdr message = message_of(&data, &control);
	if (recvmsg(connection, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC) != sizeof *header ||
	    control.header.cmsg_level != SOL_SOCKET || control.header.cmsg_type != SCM_RIGHTS ||
	    control.header.cmsg_len != CMSG_LEN(WIRE_DESCRIPTORS * sizeof *fds))
		return false;
	memcpy(fds, CMSG_DATA(&control.header), WIRE_DESCRIPTORS * sizeof *fds);
	return true;
}

bool wire_receive(int connection, const char *address, struct wire_header *header,
                  int fds[WIRE_DESCRIPTORS], char **text)
{
	if (!receive_header(connection, header, fds) ||
	    memcmp(header->address, address, WIRE_ADDRESS_SIZE) != 0 ||
	    header->text_size > WIRE_MAX_TEXT || header->word_count > header->text_size)
		return false;
	*text = calloc((size_t)header->text_size + 1, 1);
	return *text && (!header->text_size || recv(connection, *text, header->text_size,
	                                            MSG_WAITALL) == header->text_size);
}

char **wire_split(const struct wire_header *header, char *text)
{
	char *end = text + header->text_size;
	size_t count = 0, kept = 0;
	for (char *at = text; at < end; at += strlen(at) + 1)
		count++;
	char **strings = count < header->word_count ? NULL : calloc(count + 1, sizeof *strings);
	for (char *at = text; strings && at < end; at += strlen(at) + 1)
		if (kept < header->word_count || wire_carries_variable(at))
			strings[kept++] = at;
	return strings;
}

bool wire_carries_variable(const char *assignment)
{
	static const char *const prefixes[] = {"NO_COLOR=", "TERM=", "CLAUDE_PROJECT_DIR=",
	                                       "TERMINAL_ENV=", "UNTURN_HOOK_WAIT_MS="};
	for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
		if (strncmp(assignment, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return false;
}
