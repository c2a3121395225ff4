/* Says where the disassemblers disagree. */
#include "base/units.h"
#include "ui/text/compare.h"

#define DETAIL_COLUMN 12

static void put_disagreement(HlPage *page, const HlCrossCheck *check, const HlDisagreement *one)
{
    hl_end_line(page);
    hl_putf(page, HL_BOLD, "0x%" G_GINT64_MODIFIER "x in %s", one->address, one->function->name);
    hl_end_line(page);
    for (guint i = 0; i < check->decoders->len; i++) {
        const char *text = one->texts->pdata[i];
        guint size = *hl_at(one->sizes, guint8, i);
        if (!text)
            continue;
        hl_putf(page, HL_NAME, "  %-10s", hl_at(check->decoders, HlDecoderResult, i)->name);
        hl_putf(page, HL_PLAIN, "%2u byte%-3s%s", size, hl_plural(size), text);
        hl_end_line(page);
    }
}

void hl_text_cross_check(HlPage *page, const HlCrossCheck *check)
{
    for (guint i = 0; i < check->decoders->len; i++) {
        const HlDecoderResult *decoder = hl_at(check->decoders, HlDecoderResult, i);
        g_autofree char *count =
            g_strdup_printf("read %s instructions", hl_format_count((double)decoder->instructions).text);
        hl_put(page, HL_NAME, decoder->name);
        hl_pad_to(page, DETAIL_COLUMN);
        hl_put_lines(page, decoder->absence ? HL_DIM : HL_PLAIN, decoder->absence ? decoder->absence : count,
                     DETAIL_COLUMN);
    }
    guint count = check->disagreements->len;
    if (count)
        hl_putf(page, HL_WARM, "They disagree on an instruction's length or target in %u place%s:", count,
                hl_plural(count));
    else
        hl_put(page, HL_GOOD, "They agree on every instruction's length and target.");
    hl_end_line(page);
    for (guint i = 0; i < count; i++)
        put_disagreement(page, check, hl_at(check->disagreements, HlDisagreement, i));
}
