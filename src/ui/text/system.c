/* The checks of `doctor` and the settings of `config`, a line each. */
#include "ui/text/system.h"

#include "base/arrays.h"

#define DETAIL_COLUMN 29
#define COMMENT_COLUMN 54

void hl_text_checks(HlPage *page, GArray *outcomes)
{
    static const HlStyle styles[] = {
        [HL_CHECK_OK] = HL_GOOD, [HL_CHECK_ABSENT] = HL_WARM, [HL_CHECK_FAILED] = HL_HOT};
    for (guint i = 0; i < outcomes->len; i++) {
        const HlCheckOutcome *outcome = hl_at(outcomes, HlCheckOutcome, i);
        hl_putf(page, styles[outcome->status], "%-8s", hl_check_status_name(outcome->status));
        hl_put(page, HL_BOLD, outcome->name);
        hl_pad_to(page, DETAIL_COLUMN);
        hl_put_lines(page, HL_PLAIN, outcome->text, DETAIL_COLUMN);
    }
}

void hl_text_setting(HlPage *page, const HlSettings *settings, const HlSetting *setting, gboolean in_full)
{
    const char *origin = hl_settings_origin(settings, setting->key);
    if (in_full)
        hl_putf(page, HL_NAME, "%s=", setting->key);
    hl_put(page, origin && in_full ? HL_BOLD : HL_PLAIN, hl_settings_get(settings, setting->key));
    if (in_full) {
        hl_pad_to(page, COMMENT_COLUMN);
        hl_putf(page, HL_DIM, " # %s%s", origin ? "from " : "", origin ? origin : setting->meaning);
    }
    hl_end_line(page);
}
