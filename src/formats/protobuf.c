/* Reads and writes fields. */
#include "formats/protobuf.h"

enum { VARINT = 0, FIXED_64 = 1, BYTES = 2, FIXED_32 = 5 };

gboolean hl_field_read(HlCursor *message, HlField *field)
{
    if (hl_cursor_left(message) == 0)
        return FALSE;
    guint64 tag = hl_cursor_uleb(message);
    guint type = tag & 7;
    *field = (HlField){tag >> 3, type == BYTES};
    if (type == BYTES)
        field->bytes = hl_cursor_slice(message, hl_cursor_uleb(message));
    else if (type == VARINT)
        field->value = hl_cursor_uleb(message);
    else
        field->value = hl_cursor_uint(message, type == FIXED_64 ? 8 : type == FIXED_32 ? 4 : 0);
    if (field->number == 0)
        hl_cursor_fail(message);
    return !message->failed;
}

guint64 hl_message_number(HlCursor message, guint64 number)
{
    guint64 value = 0;
    for (HlField field; hl_field_read(&message, &field);)
        value = field.number == number ? field.value : value;
    return value;
}

void hl_message_numbers(HlCursor message, guint64 number, GArray *values)
{
    for (HlField field; hl_field_read(&message, &field);) {
        if (field.number == number && !field.is_bytes)
            g_array_append_val(values, field.value);
        while (field.number == number && hl_cursor_left(&field.bytes) > 0)
            g_array_append_vals(values, &(guint64){hl_cursor_uleb(&field.bytes)}, 1);
    }
}

void hl_put_varint(GString *out, guint64 value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

void hl_put_number(GString *out, guint number, guint64 value)
{
    hl_put_varint(out, number << 3 | VARINT);
    hl_put_varint(out, value);
}

void hl_put_bytes(GString *out, guint number, const char *bytes, gsize size)
{
    hl_put_varint(out, number << 3 | BYTES);
    hl_put_varint(out, size);
    g_string_append_len(out, bytes, (gssize)size);
}

void hl_put_message(GString *out, guint number, GString *message)
{
    hl_put_bytes(out, number, message->str, message->len);
    g_string_truncate(message, 0);
}
