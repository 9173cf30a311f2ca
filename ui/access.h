/*
 * Who may use the server. Its addresses start with a secret token, which keeps out other users of
 * the machine and other sites in the browser. A cookie could not: all ports of a host share those.
 */
#ifndef UI_ACCESS_H
#define UI_ACCESS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define SECRET_LENGTH 32

struct access {
	uint16_t port;
	char token[SECRET_LENGTH + 1];
	/* Leads to the token once. The browser gets this, as anyone can read its command line. */
	char ticket[SECRET_LENGTH + 1];
	atomic_bool ticket_used;
};

/* Draws new secrets. Returns 0 or an errno. */
int access_init(struct access *access, uint16_t port);

/*
 * Whether a request's Host and Origin headers, each NULL if absent, are this server's own. A site
 * that points its name at this machine sends its own Host.
 */
bool access_is_local(const struct access *access, const char *host, const char *origin);
/* What follows "/TOKEN" in a request's path; NULL if it does not start so. */
const char *access_strip_token(const struct access *access, const char *path);
/* True the first time that the path is "/TICKET". */
bool access_redeem_ticket(struct access *access, const char *path);

#endif
