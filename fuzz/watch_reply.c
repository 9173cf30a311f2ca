/* What a watcher answers, arriving over an invented connection. */
#include <errno.h>

#include "fuzz/fuzz.h"
#include "watch/client.h"

/* The linker sends the calls without this prefix here. */
int fake_connect(const struct os_address *address) __asm__("__wrap_os_connect");
int fake_send(int fd, const void *data, size_t size, int64_t deadline) __asm__("__wrap_os_send");
int fake_receive(int fd, void *data, size_t size, int64_t deadline) __asm__("__wrap_os_receive");
int64_t fake_peer(int fd) __asm__("__wrap_os_peer_process");
int fake_close(int *fd) __asm__("__wrap_os_close");

static struct span reply;
static struct cursor unread;

int fake_connect(const struct os_address *address)
{
	(void)address;
	unread = (struct cursor){.rest = reply};
	return 0;
}

int fake_send(int fd, const void *data, size_t size, int64_t deadline)
{
	(void)fd, (void)data, (void)size, (void)deadline;
	return 0;
}

int fake_receive(int fd, void *data, size_t size, int64_t deadline)
{
	(void)fd, (void)deadline;
	const uint8_t *bytes = cursor_take(&unread, size);
	if (!bytes)
		return -ETIMEDOUT;
	memcpy(data, bytes, size);
	return 0;
}

int64_t fake_peer(int fd)
{
	return fd;
}

int fake_close(int *fd)
{
	*fd = -1;
	return 0;
}

void fuzz_one(struct span input)
{
	struct watch_place place = watch_place_of(-1, "/store", 1);
	struct watch_report report;
	struct watch_status status;
	const char *path;
	bool deep;
	reply = input;
	watch_ask(&report, &place, "/project", &(struct stat){0}, (struct watch_token){0});
	require(report.trouble < WATCH_TROUBLE_COUNT);
	while (watch_next_change(&report, &path, &deep))
		require(strlen(path) < input.size);
	buf_release(&report.storage);
	watch_status(&status, &place, 0);
	require(status.trouble < WATCH_TROUBLE_COUNT && status.last_trouble < WATCH_TROUBLE_COUNT);
}

void fuzz_seeds(void)
{
	static const char body[] = "\0\x81\1\7\0file\0\1dir/sub";
	struct buf message = {0};
	buf_add(&message, &(uint32_t){sizeof body}, sizeof(uint32_t));
	buf_add(&message, body, sizeof body);
	fuzz_seed(buf_span(&message));
	buf_release(&message);
}
