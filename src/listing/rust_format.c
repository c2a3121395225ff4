/* A template is a row of parts, and a zero byte ends it. A part's first byte is the length of a text that
 * follows, or announces a longer text, or is a placeholder whose low bits say which options follow. The
 * comments on `fmt::Arguments` in Rust's core library define it. */
#include "listing/rust_format.h"

#define LONG_TEXT 0x80
#define PLACEHOLDER 0xc0

/* The flags, the width, the precision and the argument's index. */
static void skip_options(HlCursor *bytes, guint8 placeholder)
{
    static const guint8 sizes[] = {4, 2, 2, 2};
    for (guint bit = 0; bit < G_N_ELEMENTS(sizes); bit++)
        if (placeholder & 1U << bit)
            hl_cursor_skip(bytes, sizes[bit]);
}

GString *hl_rust_format_template(HlCursor bytes, gboolean *is_whole)
{
    g_autoptr(GString) text = g_string_new(NULL);
    gboolean has_placeholder = FALSE;
    gboolean follows_text = FALSE;
    *is_whole = FALSE;
    while (hl_cursor_left(&bytes) > 0) {
        guint8 first = hl_cursor_u8(&bytes);
        if ((*is_whole = first == 0))
            break;
        if (first >= PLACEHOLDER) {
            skip_options(&bytes, first);
            g_string_append(text, "{}");
            has_placeholder = TRUE;
            follows_text = FALSE;
            continue;
        }
        if (first > LONG_TEXT || follows_text)
            return NULL;
        gsize length = first == LONG_TEXT ? hl_cursor_u16(&bytes) : first;
        HlCursor part = hl_cursor_slice(&bytes, MIN(length, hl_cursor_left(&bytes)));
        g_string_append_len(text, (const char *)part.bytes, (gssize)part.size);
        follows_text = TRUE;
    }
    return has_placeholder ? g_steal_pointer(&text) : NULL;
}
