/* Building JSON results: valid UTF-8, finite numbers, addresses in hex. */
#pragma once

#include "base/sink.h"

#include <json-c/json.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* An object with "schema". */
json_object *hl_json_new_result(void);

/* Adds the sink's warnings, and gives the text with a line ending. */
char *hl_json_finish(json_object *result, HlSink *sink);

/* Keys must be string constants. NULL text gives null. */
void hl_json_set(json_object *object, const char *key, json_object *value);
void hl_json_text(json_object *object, const char *key, const char *text);
void hl_json_number(json_object *object, const char *key, double number);
void hl_json_flag(json_object *object, const char *key, gboolean flag);
void hl_json_address(json_object *object, const char *key, guint64 address);

/* "file" and "line"; null where they are unknown. */
void hl_json_place(json_object *object, const char *file, guint32 line);

/* A list of the names of `functions` (HlFunction). */
void hl_json_function_names(json_object *object, const char *key, const GPtrArray *functions);

json_object *hl_json_new_number(double number);

/* These give the new, empty member, which its parent owns. */
json_object *hl_json_list(json_object *object, const char *key);
json_object *hl_json_item(json_object *list);
