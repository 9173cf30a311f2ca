/* The HTTP server: on loopback only, with a thread for each connection. */
#ifndef UI_SERVER_H
#define UI_SERVER_H

#include "ui/access.h"

struct server {
	const char *directory; /* of the workspace shown first; NULL: the current directory */
	struct access access;
	struct MHD_Daemon *daemon;
};

/* Port 0 takes a free one. Returns 0 or an errno. */
int server_start(struct server *server, const char *directory, uint16_t port);
/* Waits for the requests under way, so that no restore is cut short. */
void server_stop(struct server *server);

#endif
