/* Text for a terminal, built in memory. All text goes through here, so no name or source line can carry an
 * escape code or a broken character to the screen. */
#pragma once

#include <glib.h>

typedef enum {
    HL_PLAIN,
    HL_BOLD,
    HL_DIM,
    HL_HOT,
    HL_WARM,
    HL_GOOD,
    HL_NAME,
    HL_LABEL,
    HL_MNEMONIC,
    HL_NUMBER,
    HL_SOURCE,
    HL_COMMAND,
    HL_BOX_OWN,
    HL_BOX_LIBRARY,
    HL_BOX_ALLOCATOR,
    HL_BOX_KERNEL,
    HL_BOX_CHOSEN,
} HlStyle;

/* A browser keeps these lines in view while those below them scroll. */
typedef enum { HL_HEADING_NONE, HL_HEADING_NAME, HL_HEADING_COLUMNS, HL_HEADINGS } HlHeading;

/* What a line shows, for a browser. */
typedef struct {
    guint32 function;          /* its id in the profile plus one, or 0 */
    gconstpointer instruction; /* an HlInstruction, or NULL */
    double heat;
    guint lane; /* its index in a timeline plus one, or 0 */
    HlHeading heading;
} HlMark;

typedef struct {
    GString *text;
    gboolean has_colour;
    guint width;         /* to aim for */
    gboolean is_endless; /* it goes to a file, where a line may be longer */
    gboolean is_ascii;   /* lines, bars and signs are drawn in ASCII; other text stays as it is */
    guint column;        /* where the next text goes */
    guint line;
    GArray *marks; /* HlMark, by line; NULL unless they are wanted. The page owns it */
} HlPage;

HlPage *hl_page_new(gboolean has_colour, guint width);
void hl_page_free(HlPage *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlPage, hl_page_free)

/* Within one line: a line break in `text` is shown as a sign, like any control character. */
void hl_put(HlPage *page, HlStyle style, const char *text);
void hl_putf(HlPage *page, HlStyle style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Right-aligned in `width` columns. */
void hl_put_right(HlPage *page, HlStyle style, const char *text, guint width);

/* At most `width` columns: what does not fit is cut from the end, or from the start. */
void hl_put_head(HlPage *page, HlStyle style, const char *text, guint width);
void hl_put_tail(HlPage *page, HlStyle style, const char *text, guint width);

/* The columns that are left on the line, but at least `least`. A file has room for any text. */
guint hl_room(const HlPage *page, guint least);

/* Lines of a message, those after the first indented to `indent`. Ends the line. */
void hl_put_lines(HlPage *page, HlStyle style, const char *text, guint indent);

/* Sentences from column `indent` on, broken at spaces to fit the page. Ends the line. */
void hl_put_paragraph(HlPage *page, HlStyle style, const char *text, guint indent);

void hl_page_mark(HlPage *page, HlMark mark);
void hl_pad_to(HlPage *page, guint column);
void hl_end_line(HlPage *page);

guint hl_text_width(const char *text);

/* A page's text without its colours. */
char *hl_plain_text(const char *coloured);
