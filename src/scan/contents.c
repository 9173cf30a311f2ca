#include "scan/stamp.h"
#include "scan/walk.h"

enum {
	EFFORT_OF_READING = 4,
	BYTES_PER_EFFORT = 2048
};

static struct entry entry_of(const struct stat *info, uint64_t size, const struct oid *id)
{
	bool link = S_ISLNK(info->st_mode);
	return (struct entry){.type = link ? ENTRY_SYMLINK : ENTRY_FILE,
	                      .mode = link ? 0 : info->st_mode & ALLPERMS,
	                      .uid = info->st_uid,
	                      .gid = info->st_gid,
	                      .size = size,
	                      .id = *id};
}

static int read_link(struct worker *worker, int dir, const struct stat *info, struct item *item,
                     bool *again)
{
	struct buf *target = &worker->scratch;
	buf_resize(target, 0);
	struct stat after = {0};
	int rc = os_read_link(dir, item->name, target);
	if (!rc)
		rc = os_lstat(dir, item->name, &after);
	*again = rc == -EINVAL || rc == -ENOENT || (!rc && stamp_of(&after) != stamp_of(info));
	if (rc || *again)
		return *again ? 0 : outcome_failure(worker, item, rc, false);
	struct oid id;
	rc = intake_link(worker->walk->intake, worker->number, buf_span(target), &id, &worker->err);
	if (!rc)
		item->entry = entry_of(info, target->size, &id);
	return rc;
}

static int read_open_file(struct worker *worker, int fd, const struct stat *info, bool past_limits,
                          struct item *item, bool *again)
{
	struct file_put file = {.fd = fd, .limit = (uint64_t)info->st_size};
	bool taken;
	int rc = intake_file(worker->walk->intake, worker->number, &file, past_limits, &taken,
	                     &worker->err);
	if (rc)
		return rc;
	/* The stamp holds the inode, so this also finds that another file was opened. */
	struct stat after = {0};
	rc = os_fstat(fd, &after);
	*again = !rc && (stamp_of(&after) != stamp_of(info) ||
	                 (!file.read_error && file.size != file.limit));
	if (*again)
		return 0;
	if (rc || file.read_error)
		return outcome_failure(worker, item, rc ? rc : file.read_error, false);
	if (taken)
		item->entry = entry_of(info, file.size, &file.id);
	else
		outcome_gap(item, GAP_NO_SPACE, false, file.size);
	return 0;
}

int contents_read(struct worker *worker, int dir, const struct stat *info, bool past_limits,
                  struct item *item, bool *again)
{
	worker->effort += EFFORT_OF_READING + (uint64_t)info->st_size / BYTES_PER_EFFORT;
	if (S_ISLNK(info->st_mode))
		return read_link(worker, dir, info, item, again);
	/* Without blocking, in case a FIFO has just taken its place. */
	int fd = os_open(dir, item->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
	*again = fd == -ENOENT || fd == -ELOOP;
	if (fd < 0)
		return *again ? 0 : outcome_failure(worker, item, fd, false);
	int rc = read_open_file(worker, fd, info, past_limits, item, again);
	os_close(&fd);
	return rc;
}
