/*
 * Between a confined unturn and its supervisor. UNTURN_SUPERVISOR holds an address: the name of an
 * abstract socket and a secret, without which another session's command could ask too. The client
 * sends a header with its descriptors, then the text; the worker answers with one byte, the exit
 * code. Anything more from the client, or its hanging up, cancels the command.
 * Failures are false or -1, with errno set.
 */
#ifndef CLI_SANDBOX_WIRE_H
#define CLI_SANDBOX_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WIRE_VARIABLE "UNTURN_SUPERVISOR"

enum {
	WIRE_NAME_SIZE = 32,
	WIRE_ADDRESS_SIZE = 64, /* hex digits: the name, then the secret */
	WIRE_DESCRIPTORS = 4,   /* stdin, stdout, stderr, the current directory */
	WIRE_MAX_TEXT = 16 << 20,
};

struct wire_header {
	char address[WIRE_ADDRESS_SIZE];
	uint32_t word_count; /* the text's first strings; the rest are NAME=VALUE */
	uint32_t text_size;  /* each string ends in a NUL */
};

/* Fills `address` with a new one. */
int wire_listen(char address[WIRE_ADDRESS_SIZE + 1]);
int wire_connect(const char *address);
bool wire_peer_is_same_user(int connection);

bool wire_send(int connection, const struct wire_header *header, const int fds[WIRE_DESCRIPTORS],
               const char *text);
/* The text is allocated, and ends in a NUL. Fails unless the request bears `address`. */
bool wire_receive(int connection, const char *address, struct wire_header *header,
                  int fds[WIRE_DESCRIPTORS], char **text);
/*
 * Points into a received text: at its words, then at those of its variables that count, and ends
 * with NULL. Free the list. NULL when words are missing, or memory.
 */
char **wire_split(const struct wire_header *header, char *text);

/* Whether a client's NAME=VALUE counts in the worker. None that says where to write does. */
bool wire_carries_variable(const char *assignment);

#endif
