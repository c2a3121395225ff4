/* Protocol Buffers' wire format, as far as pprof and Pyroscope use it. */
#pragma once

#include "bytes/cursor.h"

#include <glib.h>

typedef struct {
    guint64 number;
    gboolean is_bytes;
    guint64 value; /* unless it is bytes */
    HlCursor bytes;
} HlField;

/* FALSE at the end of the message, and with its cursor failed if it is damaged. */
gboolean hl_field_read(HlCursor *message, HlField *field);

/* The last value of a numeric field; 0 if it is absent. */
guint64 hl_message_number(HlCursor message, guint64 number);

/* Appends, as guint64, all values of a repeated numeric field, packed or not. */
void hl_message_numbers(HlCursor message, guint64 number, GArray *values);

void hl_put_varint(GString *out, guint64 value);
void hl_put_number(GString *out, guint number, guint64 value);
void hl_put_bytes(GString *out, guint number, const char *bytes, gsize size);

/* Appends `message` as a field, and empties it. */
void hl_put_message(GString *out, guint number, GString *message);
