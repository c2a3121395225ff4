/* Shows the function that was found: its copies, its callees or callers, or the compiler's text of it. */
#include "base/units.h"
#include "cli/asm/private.h"
#include "listing/excerpts.h"
#include "ui/json/compare.h"
#include "ui/text/compare.h"

/* Up to this many copies are all shown; of more, only the first. */
#define FEW_COPIES 3
#define MAX_INSTANCES_NAMED 20

gboolean hl_asm_choose(const HlAsm *job, const HlFinding *finding, HlRange *chosen, GError **error)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (guint i = 0; i < finding->matches->len; i++)
        g_ptr_array_add(functions, (gpointer)((const HlMatch *)finding->matches->pdata[i])->function);
    return hl_choose_functions(&job->listing.function, functions, chosen, error);
}

guint hl_asm_copy_count(const HlFinding *finding, const HlMatch *match)
{
    guint count = 0;
    while (count < match->copies->len && hl_at(match->copies, HlCopy, count)->scope == 0)
        count++;
    return finding->only_alone && count > 0 ? count : match->copies->len;
}

static HlListing *list_copy(const HlAsm *job, HlCopy copy, const HlFunction *alias, const char *remark,
                            GError **error)
{
    HlListing *listing = hl_listing_new(job->lister, copy, alias, error);
    if (listing && remark) {
        listing->origin = "rebuilt";
        listing->remark = remark;
    }
    return listing;
}

HlListing *hl_asm_listing(const HlAsm *job, const HlFinding *finding, const HlMatch *match, guint copy,
                          GError **error)
{
    HlCopy chosen = *hl_at(match->copies, HlCopy, copy);
    gboolean is_alias = !hl_function_equal(hl_copy_function(chosen), match->function);
    return list_copy(job, chosen, is_alias ? match->function : NULL, finding->remark, error);
}

static void queue_callees(const HlListing *listing, GPtrArray *queue)
{
    g_autoptr(GPtrArray) callees = hl_listing_callees(listing);
    for (guint i = 0; i < callees->len; i++)
        if (!g_ptr_array_find(queue, callees->pdata[i], NULL))
            g_ptr_array_add(queue, callees->pdata[i]);
}

/* `queue` holds bodies, of which those before `next` have been shown. */
static gboolean show_callees(const HlAsm *job, const HlFinding *finding, GPtrArray *queue, guint next,
                             GError **error)
{
    for (guint depth = 0; depth < job->callee_depth && next < queue->len; depth++) {
        for (guint end = queue->len; next < end; next++) {
            g_autoptr(HlListing) listing = list_copy(job, (HlCopy){queue->pdata[next]}, NULL,
                                                     finding->remark ? "from the same rebuild" : NULL, error);
            if (!listing)
                return FALSE;
            hl_show_listing(job->cli, listing, &job->listing, 1, 1);
            queue_callees(listing, queue);
        }
    }
    return TRUE;
}

static void show_instances(HlPage *page, GArray *copies)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < copies->len; i++) {
        const char *instance = hl_copy_function(*hl_at(copies, HlCopy, i))->instance;
        if (g_hash_table_add(seen, (gpointer)instance) && g_hash_table_size(seen) <= MAX_INSTANCES_NAMED)
            g_string_append_printf(list, "\n--copy %-3u %s", i + 1, instance);
    }
    if (g_hash_table_size(seen) < 2)
        return;
    hl_end_line(page);
    hl_putf(page, HL_PLAIN, "%u instances:", g_hash_table_size(seen));
    hl_put_lines(page, HL_DIM,
                 g_string_append(list, g_hash_table_size(seen) > MAX_INSTANCES_NAMED ? "\n⋮" : "")->str, 2);
}

static gboolean show_copies(const HlAsm *job, const HlFinding *finding, const HlMatch *match, GError **error)
{
    guint count = hl_asm_copy_count(finding, match);
    HlRange chosen;
    if (!hl_choose_copies(&job->listing, job->cli, count, count <= FEW_COPIES ? count : 1, &chosen, error))
        return FALSE;
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    for (guint i = (guint)chosen.start; i < chosen.end && hl_at(match->copies, HlCopy, i)->scope == 0; i++)
        g_ptr_array_add(queue, hl_at(match->copies, HlCopy, i)->body);
    guint shown = queue->len;
    for (guint i = (guint)chosen.start; i < chosen.end; i++) {
        g_autoptr(HlListing) listing = hl_asm_listing(job, finding, match, i, error);
        if (!listing)
            return FALSE;
        hl_show_listing(job->cli, listing, &job->listing, i + 1, count);
        if (job->callee_depth)
            queue_callees(listing, queue);
    }
    g_autoptr(GArray) copies = g_array_append_vals(hl_array_new(HlCopy), match->copies->data, count);
    g_autoptr(GPtrArray) sizes = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(sizes, g_strdup(hl_format_bytes((double)*hl_at(match->sizes, guint64, i)).text));
    hl_show_other_copies(job->cli, copies, sizes, job->listing.copy ? count : (guint)chosen.end);
    if (chosen.end < count && !job->listing.copy)
        show_instances(job->cli->page, copies);
    return show_callees(job, finding, queue, shown, error);
}

static gboolean show_callers(const HlAsm *job, const HlFinding *finding, const HlMatch *match, GError **error)
{
    HlCli *cli = job->cli;
    g_autoptr(GArray) callers = hl_match_callers(match, job->disassembler, error);
    if (!callers)
        return FALSE;
    if (finding->remark)
        hl_warn(cli->context.sink, "rebuilt",
                "the real build has no code of %s, so callers that folded it away are "
                "not listed",
                match->function->name);
    if (cli->json)
        hl_json_callers(json_object_object_get(cli->json, "callers"), match->function, callers);
    else
        hl_text_callers(cli->page, match->function, callers);
    return TRUE;
}

gboolean hl_asm_show_match(const HlAsm *job, const HlFinding *finding, const HlMatch *match, GError **error)
{
    if (job->wants_diff)
        return hl_asm_diff(job, finding, match, error);
    if (job->wants_callers)
        return show_callers(job, finding, match, error);
    /* The listing is no less right for a cache that cannot be written. */
    if (!job->listing.function.all)
        hl_asm_diff(job, finding, match, NULL);
    return show_copies(job, finding, match, error);
}

static void show_excerpt(const HlAsm *job, const HlFinding *finding, const HlExcerpt *excerpt)
{
    HlPage *page = job->cli->page;
    if (job->cli->json) {
        json_object *item = hl_json_item(json_object_object_get(job->cli->json, "excerpts"));
        hl_json_text(item, "function", excerpt->function);
        hl_json_text(item, "origin", finding->remark ? "rebuilt" : "symbol");
        hl_json_text(item, "text", excerpt->text);
    }
    if (page->text->len > 0)
        hl_end_line(page);
    hl_put_lines(page, HL_COMMAND, excerpt->function, 0);
    if (finding->remark)
        hl_put_lines(page, HL_WARM, finding->remark, 0);
    hl_end_line(page);
    hl_put_lines(page, HL_PLAIN, excerpt->text, 0);
}

gboolean hl_asm_show_function(const HlAsm *job, HlTarget *target, GError **error)
{
    g_autoptr(HlFinding) finding = hl_asm_find(job, target, error);
    if (!finding)
        return FALSE;
    HlRange chosen = {0, finding->matches->len};
    if (finding->module && !hl_asm_choose(job, finding, &chosen, error))
        return FALSE;
    for (guint64 i = chosen.start; i < chosen.end; i++) {
        if (!finding->module)
            show_excerpt(job, finding, finding->matches->pdata[i]);
        else if (!hl_asm_show_match(job, finding, finding->matches->pdata[i], error))
            return FALSE;
    }
    return TRUE;
}
