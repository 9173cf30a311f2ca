#include "watch/server.h"

#include <string.h>

#include "base/path.h"
#include "os/file.h"
#include "os/lock.h"
#include "os/notify.h"
#include "os/process.h"
#include "os/self.h"
#include "watch/folders.h"

#define PATIENCE_NS SECOND_NS
/* For what no event tells of, such as a parent of the workspace being moved. */
#define CHECK_INTERVAL_NS (30 * SECOND_NS)

struct server {
	const struct watch_server_options *options;
	struct arena arena;
	const char *folder, *socket_path;
	int lock, listener;
	int parting; /* the client to hang up on once another watcher could start */
	struct stat socket, root;
	uint64_t id, mount_space;
	struct folders folders;
	int64_t last_use;
	bool leaving;
	/* For the status. */
	enum watch_trouble last_trouble;
	int64_t last_trouble_time;
	uint64_t fallbacks;
};

static bool is_still_at(const char *path, const struct stat *known)
{
	struct stat info;
	return !os_lstat(AT_FDCWD, path, &info) && info.st_ino == known->st_ino &&
	       info.st_dev == known->st_dev;
}

static bool has_purpose(const struct server *server)
{
	return is_still_at(server->socket_path, &server->socket) &&
	       is_still_at(server->options->root, &server->root) && !os_self_replaced() &&
	       os_monotonic() - server->last_use < server->options->idle_ns;
}

static void answer_status(const struct server *server, struct buf *reply)
{
	buf_add_varint(reply, server->folders.trouble);
	buf_add_varint(reply, server->last_trouble);
	buf_add_varint(reply, (uint64_t)server->last_trouble_time);
	buf_add_varint(reply, server->fallbacks);
	buf_add_varint(reply, server->folders.live);
	buf_add_varint(reply, os_self_memory());
}

static void add_change(struct buf *reply, const char *path, bool deep)
{
	buf_add_byte(reply, deep);
	message_add_text(reply, path);
}

static void list_changes(const struct folders *folders, struct buf *reply)
{
	for (size_t i = 0; i < folders->changes.list.count; i++) {
		const struct change *change = folders->changes.list.items[i];
		add_change(reply, change->path, change->deep);
	}
	for (struct cursor mounts = {.rest = buf_span(&folders->mounts)}; mounts.rest.size;)
		add_change(reply, cursor_text(&mounts), true);
}

static enum watch_trouble move_on(struct server *server, uint64_t watcher, uint64_t position)
{
	struct changes *changes = &server->folders.changes;
	/* Any write that returned before the request was sent has its event waiting by now. */
	folders_catch_up(&server->folders);
	if (server->folders.trouble)
		return server->folders.trouble;
	server->last_use = os_monotonic();
	if (watcher != server->id)
		return WATCH_NEW;
	changes_forget(changes, position);
	return position < changes->floor ? changes->reason : WATCH_FINE;
}

static bool is_our_root(const struct server *server, struct cursor *request)
{
	bool same = strcmp(cursor_text(request), server->options->root) == 0;
	same &= cursor_varint(request) == server->root.st_dev;
	same &= cursor_varint(request) == server->root.st_ino;
	return same;
}

static void answer_changes(struct server *server, struct cursor *request, struct buf *reply)
{
	bool same_root = is_our_root(server, request);
	bool same_mounts = cursor_varint(request) == server->mount_space;
	uint64_t watcher = cursor_varint(request);
	uint64_t position = cursor_varint(request);
	server->leaving = same_mounts && !same_root;
	enum watch_trouble trouble =
		same_mounts ? move_on(server, watcher, position) : WATCH_OTHER_MOUNTS;
	buf_add_varint(reply, trouble);
	buf_add_varint(reply, server->id);
	buf_add_varint(reply, server->folders.changes.position);
	if (!trouble) {
		list_changes(&server->folders, reply);
	} else if (trouble != WATCH_NEW) {
		server->last_trouble = trouble;
		server->last_trouble_time = os_now();
		server->fallbacks++;
	}
}

/* Returns whether there is a reply to send. */
static bool answer(struct server *server, struct cursor *request, struct buf *reply)
{
	uint8_t kind = cursor_byte(request);
	if (kind == WATCH_STOP || strcmp(cursor_text(request), WATCH_DIALECT) != 0 ||
	    os_self_replaced())
		server->leaving = true;
	else if (kind == WATCH_STATUS)
		answer_status(server, reply);
	else if (kind == WATCH_CHANGES)
		answer_changes(server, request, reply);
	else if (kind == WATCH_ADD)
		folders_add(&server->folders, request);
	return !server->leaving && kind != WATCH_ADD;
}

/* One at a time and in order, so that folders sent by a scan are added before the next one asks. */
static void serve_client(struct server *server)
{
	int fd = os_accept(server->listener);
	if (fd == -EAGAIN || fd == -EACCES)
		return;
	struct buf storage = {0}, reply = {0};
	struct cursor request;
	message_begin(&reply);
	if (fd < 0)
		server->leaving = true;
	else if (message_receive(fd, &storage, &request, os_monotonic() + PATIENCE_NS))
		changes_lose(&server->folders.changes,
		             WATCH_MISHAP); /* it may have named folders */
	else if (answer(server, &request, &reply))
		message_send(fd, &reply, os_monotonic() + PATIENCE_NS);
	buf_release(&storage);
	buf_release(&reply);
	if (server->leaving)
		server->parting = fd;
	else
		os_close(&fd);
}

static void run(struct server *server)
{
	int64_t idle = server->options->idle_ns;
	int64_t interval = idle < CHECK_INTERVAL_NS ? idle : CHECK_INTERVAL_NS;
	int64_t next_check = os_monotonic() + interval;
	while (!server->leaving) {
		int ready = os_await(server->folders.notify, server->listener, next_check);
		if (ready < 0 && ready != -ETIMEDOUT)
			return;
		if (ready > 0 && ready & 1)
			folders_catch_up(&server->folders);
		if (ready > 0 && ready & 2)
			serve_client(server);
		if (server->folders.stirred || os_monotonic() >= next_check) {
			server->leaving |= !has_purpose(server);
			server->folders.stirred = false;
			next_check = os_monotonic() + interval;
		}
	}
}

/* Returns -EAGAIN when another watcher holds the workspace. */
static int take_place(struct server *server, int store_dir)
{
	const struct watch_server_options *options = server->options;
	struct watch_place place =
		watch_place_of(store_dir, options->store_path, options->workspace);
	server->folder = path_join(&server->arena, options->store_path, WATCH_FOLDER);
	server->socket_path = path_join(&server->arena, options->store_path, place.name);
	if (!server->folder || !server->socket_path)
		return -ENOMEM;
	os_mkdir(store_dir, WATCH_FOLDER, 0700);
	server->lock =
		os_open(store_dir, WATCH_FOLDER "/lock", O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
	if (server->lock < 0)
		return server->lock;
	/* With the lock, a socket that is there already is a dead watcher's. */
	int rc = os_lock_range(server->lock, OS_LOCK_EXCLUSIVE, (uint64_t)options->workspace, 1,
	                       false);
	if (rc)
		return rc;
	os_unlink(store_dir, place.name);
	struct os_address address = watch_address(&place);
	server->listener = os_listen(&address);
	return server->listener < 0 ? server->listener
	                            : os_lstat(store_dir, place.name, &server->socket);
}

/* No directory stays open, so that a watcher does not keep the workspace's disk from unmounting. */
static int start(struct server *server)
{
	int rc = os_lstat(AT_FDCWD, server->options->root, &server->root);
	if (!rc)
		rc = os_random(&server->id, sizeof server->id);
	if (rc)
		return rc;
	server->id |= 1; /* 0 is no watcher's */
	server->mount_space = os_mount_space();
	server->last_use = os_monotonic();
	int store_dir = os_open_dir(AT_FDCWD, server->options->store_path);
	rc = store_dir < 0 ? store_dir : take_place(server, store_dir);
	os_close(&store_dir);
	return rc;
}

/* A quarter of the user's watches is left to editors and build tools. */
static size_t most_folders(const struct watch_server_options *options)
{
	if (options->max_folders)
		return options->max_folders;
	size_t limit = os_notify_limit();
	return limit ? limit - limit / 4 : SIZE_MAX;
}

int watch_serve(const struct watch_server_options *options, struct unturn_error *err)
{
	struct server server = {.options = options, .lock = -1, .listener = -1, .parting = -1};
	int rc = start(&server);
	if (!rc) {
		folders_open(&server.folders, options->root, server.folder, most_folders(options));
		run(&server);
		if (is_still_at(server.socket_path, &server.socket))
			os_unlink(AT_FDCWD, server.socket_path);
	}
	os_close(&server.lock);
	os_close(&server.listener);
	os_close(&server.parting);
	if (!rc)
		folders_close(&server.folders);
	arena_release(&server.arena);
	return rc && rc != -EAGAIN ? fail_os(err, rc, "start watching", options->root) : 0;
}
