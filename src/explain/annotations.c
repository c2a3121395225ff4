/* Puts findings into a listing, so that every view which draws that shows them at their lines. */
#include "explain/annotations.h"

#include "explain/rebuild.h"

static gboolean has_instruction(const HlListing *listing, guint64 address)
{
    for (guint i = 0; i < listing->instructions->len; i++)
        if (hl_at(listing->instructions, HlInstruction, i)->address == address)
            return TRUE;
    return FALSE;
}

void hl_annotate_findings(HlListing *listing, const HlReading *reading, const HlCosts *costs,
                          HlDisassembler *disassembler)
{
    HlExplainOptions options = {disassembler, reading->profile->own_origin, reading, costs};
    if (!hl_reading_suits_explain(reading) ||
        !hl_is_notable(&options, listing->cost.self + listing->cost.callees))
        return;
    g_autoptr(HlRemarks) remarks = hl_kept_remarks(listing->copy.body);
    options.remarks = remarks;
    g_autoptr(HlExplanation) explanation = hl_explanation_new();
    g_autoptr(GArray) copies = hl_array_new(HlCopy);
    g_array_append_val(copies, listing->copy);
    if (!hl_explain_copies(explanation, &options, copies, NULL))
        return;
    for (guint i = 0; i < explanation->findings->len; i++) {
        const HlCodeFinding *finding = hl_at(explanation->findings, HlCodeFinding, i);
        if (finding->body == listing->copy.body && has_instruction(listing, finding->address))
            hl_push(listing->annotations, HlAnnotation, finding->address, finding->place.file,
                    finding->place.line, finding->advice->kind, finding->advice->headline,
                    hl_intern(listing->strings, finding->evidence), hl_finding_change(finding),
                    finding->advice->caveat);
    }
}
