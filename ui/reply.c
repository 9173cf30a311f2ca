#include "ui/reply.h"

#include <stdbool.h>
#include <string.h>

#include "present/json.h"

#define TEXT "text/plain; charset=utf-8"

/* Trusted types without any policy: the page cannot turn a string into markup even by mistake. */
static const char page_policy[] =
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
	"require-trusted-types-for 'script'; trusted-types 'none'";
static const char data_policy[] =
	"sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";

struct header {
	const char *name, *value;
};

struct reply {
	unsigned status;
	const char *type;
	const void *bytes;
	size_t size;
	bool is_page;
	struct header extra;
};

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct reply reply)
{
	const struct header headers[] = {
		{"Content-Type", reply.type},
		{"Content-Security-Policy", reply.is_page ? page_policy : data_policy},
		{"X-Content-Type-Options", "nosniff"},
		{"Cross-Origin-Resource-Policy", "same-origin"},
		{"Cross-Origin-Opener-Policy", "same-origin"},
		/* Keeps the token here. Under no-referrer, some browsers POST with "Origin: null".
	         */
		{"Referrer-Policy", "same-origin"},
		{"Cache-Control", "no-store"},
		reply.extra,
		{0},
	};
	struct MHD_Response *response = MHD_create_response_from_buffer(
		reply.size, (void *)reply.bytes, MHD_RESPMEM_MUST_COPY);
	if (!response)
		return MHD_NO;
	enum MHD_Result result = MHD_YES;
	for (const struct header *header = headers; header->name && result == MHD_YES; header++)
		result = MHD_add_response_header(response, header->name, header->value);
	if (result == MHD_YES)
		result = MHD_queue_response(connection, reply.status, response);
	MHD_destroy_response(response);
	return result;
}

static struct reply text_reply(unsigned status, const char *type, const char *text)
{
	return (struct reply){.status = status, .type = type, .bytes = text, .size = strlen(text)};
}

enum MHD_Result reply_asset(struct MHD_Connection *connection, const struct asset *asset)
{
	return send_reply(connection, (struct reply){.status = MHD_HTTP_OK,
	                                             .type = asset->type,
	                                             .bytes = asset->bytes,
	                                             .size = asset->size,
	                                             .is_page = true});
}

enum MHD_Result reply_text(struct MHD_Connection *connection, unsigned status, const char *text)
{
	return send_reply(connection, text_reply(status, TEXT, text));
}

enum MHD_Result reply_json(struct MHD_Connection *connection, unsigned status,
                           struct json_object *body)
{
	const char *text = json_spell(body);
	return text ? send_reply(connection, text_reply(status, "application/json", text)) : MHD_NO;
}

enum MHD_Result reply_image(struct MHD_Connection *connection, const char *type, const void *bytes,
                            size_t size)
{
	return send_reply(connection,
	                  (struct reply){.status = MHD_HTTP_OK,
	                                 .type = type,
	                                 .bytes = bytes,
	                                 .size = size,
	                                 .extra = {"Content-Disposition", "attachment"}});
}

enum MHD_Result reply_redirect(struct MHD_Connection *connection, const char *location)
{
	struct reply reply = text_reply(MHD_HTTP_SEE_OTHER, TEXT, "");
	reply.extra = (struct header){"Location", location};
	return send_reply(connection, reply);
}

enum MHD_Result reply_wrong_method(struct MHD_Connection *connection, const char *allowed)
{
	struct reply reply = text_reply(MHD_HTTP_METHOD_NOT_ALLOWED, TEXT, "Wrong method.\n");
	reply.extra = (struct header){"Allow", allowed};
	return send_reply(connection, reply);
}
