/* Explains one copy at a time, and keeps the findings that lie in it. */
#include "explain/annotations.h"

#include "explain/rebuild.h"

static gboolean has_annotation(GArray *annotations, const HlCodeFinding *finding)
{
    for (guint i = 0; i < annotations->len && finding->place.line != 0; i++) {
        const HlAnnotation *annotation = hl_at(annotations, HlAnnotation, i);
        if (annotation->headline == finding->advice->headline && annotation->line == finding->place.line &&
            g_strcmp0(annotation->file, finding->place.file) == 0)
            return TRUE;
    }
    return FALSE;
}

static void annotate_copy(const HlReading *reading, const HlCosts *costs, HlCostedCopy costed,
                          GArray *annotations)
{
    HlExplainOptions options = {reading->profile->own_origin, reading, costs};
    if (!hl_reading_suits_explain(reading) ||
        !hl_is_notable(&options, costed.cost.self + costed.cost.callees))
        return;
    g_autoptr(HlRemarks) remarks = hl_kept_remarks(costed.copy.body);
    options.remarks = remarks;
    g_autoptr(HlExplanation) explanation = hl_explanation_new();
    g_autoptr(GArray) copies = hl_array_new(HlCopy);
    g_array_append_val(copies, costed.copy);
    if (!hl_explain_copies(explanation, &options, copies, NULL))
        return;
    for (guint i = 0; i < explanation->findings->len; i++) {
        const HlCodeFinding *finding = hl_at(explanation->findings, HlCodeFinding, i);
        if (finding->body == costed.copy.body && hl_copy_has(costed.copy, finding->address) &&
            !has_annotation(annotations, finding))
            hl_push(annotations, HlAnnotation, finding->address, finding->place.file, finding->place.line,
                    finding->advice->kind, finding->advice->headline, hl_finding_text(finding));
    }
}

void hl_annotate_listing(const HlReading *reading, const HlCosts *costs, HlListing *listing)
{
    annotate_copy(reading, costs, (HlCostedCopy){listing->copy, listing->cost}, listing->annotations);
}

GArray *hl_annotate_source(const HlReading *reading, const HlCosts *costs, GArray *copies)
{
    GArray *annotations = hl_annotations_new();
    for (guint i = 0; i < copies->len; i++)
        annotate_copy(reading, costs, *hl_at(copies, HlCostedCopy, i), annotations);
    return annotations;
}
