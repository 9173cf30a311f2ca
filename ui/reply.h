/* Answers, each with the headers that keep a browser from running or sharing what it must not. */
#ifndef UI_REPLY_H
#define UI_REPLY_H

#include "ui/assets.h"

#include <json-c/json.h>
#include <microhttpd.h>

enum MHD_Result reply_asset(struct MHD_Connection *connection, const struct asset *asset);
enum MHD_Result reply_text(struct MHD_Connection *connection, unsigned status, const char *text);
enum MHD_Result reply_json(struct MHD_Connection *connection, unsigned status,
                           struct json_object *body);
/* A stored file, for an <img> element. It can run no script, wherever it is opened. */
enum MHD_Result reply_image(struct MHD_Connection *connection, const char *type, const void *bytes,
                            size_t size);
enum MHD_Result reply_redirect(struct MHD_Connection *connection, const char *location);
enum MHD_Result reply_wrong_method(struct MHD_Connection *connection, const char *allowed);

#endif
