/* The keys of `asm --json` without a function, and with --emit. */
#include "ui/json/search.h"

#include "listing/excerpts.h"

static const char *origin_of(const HlSurveyEntry *entry)
{
    if (entry->result->is_generated)
        return "jit";
    if (entry->result->remark)
        return "rebuilt";
    return hl_at(entry->match->copies, HlCopy, 0)->scope ? "inlined" : "symbol";
}

void hl_json_survey(json_object *object, const HlSurvey *survey)
{
    json_object *list = hl_json_list(object, "functions");
    for (guint i = 0; i < survey->entries->len; i++) {
        const HlSurveyEntry *entry = hl_at(survey->entries, HlSurveyEntry, i);
        const HlMatch *match = entry->match;
        json_object *item = hl_json_item(list);
        hl_json_text(item, "name", match->function->name);
        hl_json_text(item, "signature", match->function->signature);
        hl_json_text(item, "origin", origin_of(entry));
        if (match->copies->len > 0) {
            hl_json_number(item, "size", (double)*hl_at(match->sizes, guint64, 0));
            hl_json_number(item, "copies", match->copies->len);
        } else {
            hl_json_set(item, "size", NULL);
        }
        hl_json_place(item, match->function->file, match->function->line);
    }
}

void hl_json_excerpts(json_object *object, const HlSearchResult *result)
{
    json_object *list = hl_json_list(object, "excerpts");
    for (guint i = 0; i < result->excerpts->len; i++) {
        const HlExcerpt *excerpt = result->excerpts->pdata[i];
        json_object *item = hl_json_item(list);
        hl_json_text(item, "function", excerpt->function);
        hl_json_text(item, "origin", result->remark ? "rebuilt" : "symbol");
        hl_json_text(item, "text", excerpt->text);
    }
}
