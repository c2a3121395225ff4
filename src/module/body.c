/* Reads inline chains and sizes from a body's tables. */
#include "module/module.h"

GArray *hl_body_spans(HlBody *body)
{
    if (!body->spans) {
        body->spans = hl_array_new(HlSpan);
        body->module->ops->load_spans(body->module, body);
    }
    return body->spans;
}

gboolean hl_body_has(const HlBody *body, guint64 address)
{
    for (guint i = 0; i < body->ranges->len; i++)
        if (hl_range_has(*hl_at(body->ranges, HlRange, i), address))
            return TRUE;
    return FALSE;
}

void hl_body_frames(HlBody *body, guint64 address, GArray *frames)
{
    const HlSpan *span = hl_array_find_range(hl_body_spans(body), address);
    HlFrame frame = span ? (HlFrame){NULL, span->file, span->line, span->scope} : (HlFrame){0};
    g_array_set_size(frames, 0);
    while (frame.scope != HL_NO_ID) {
        const HlScope *scope = hl_body_scope(body, frame.scope);
        frame.function = scope->function;
        g_array_append_val(frames, frame);
        frame = (HlFrame){NULL, scope->call_file, scope->call_line, scope->parent};
    }
}

guint32 hl_copy_end(HlCopy copy)
{
    guint32 end = copy.scope + 1;
    while (end < copy.body->scopes->len && hl_body_scope(copy.body, end)->parent >= copy.scope)
        end++;
    return end;
}

gboolean hl_copy_has(HlCopy copy, guint64 address)
{
    const HlSpan *span = hl_array_find_range(hl_body_spans(copy.body), address);
    return span && span->scope >= copy.scope && span->scope < hl_copy_end(copy);
}

guint64 *hl_body_scope_sizes(HlBody *body)
{
    const HlModuleOps *ops = body->module->ops;
    g_autoptr(GArray) spans = ops->scope_spans && !body->spans ? ops->scope_spans(body->module, body)
                                                               : g_array_ref(hl_body_spans(body));
    guint64 *sizes = g_new0(guint64, body->scopes->len);
    for (guint i = 0; i < spans->len; i++) {
        const HlSpan *span = hl_at(spans, HlSpan, i);
        sizes[span->scope] += span->range.end - span->range.start;
    }
    for (guint32 scope = body->scopes->len - 1; scope > 0; scope--)
        sizes[hl_body_scope(body, scope)->parent] += sizes[scope];
    return sizes;
}

guint64 hl_copy_size(HlCopy copy)
{
    g_autofree guint64 *sizes = hl_body_scope_sizes(copy.body);
    return sizes[copy.scope];
}

guint32 hl_copy_last_line(HlCopy copy)
{
    const HlFunction *function = hl_copy_function(copy);
    guint32 last = function->line;
    GArray *spans = hl_body_spans(copy.body);
    for (guint i = 0; i < spans->len; i++) {
        const HlSpan *span = hl_at(spans, HlSpan, i);
        if (span->scope == copy.scope && g_strcmp0(span->file, function->file) == 0)
            last = MAX(last, span->line);
    }
    for (guint32 i = copy.scope + 1, end = hl_copy_end(copy); i < end; i++) {
        const HlScope *scope = hl_body_scope(copy.body, i);
        if (scope->parent == copy.scope && g_strcmp0(scope->call_file, function->file) == 0)
            last = MAX(last, scope->call_line);
    }
    return last;
}

static gboolean has_reserved_c_name(const HlFunction *function)
{
    return function->name[0] == '_' && !strstr(function->name, "::");
}

gboolean hl_body_is_merged(const HlBody *body)
{
    for (guint i = 0; i < body->aliases->len; i++)
        if (has_reserved_c_name(body->aliases->pdata[i]))
            return FALSE;
    return body->aliases->len > 0 && !has_reserved_c_name(hl_body_scope(body, 0)->function);
}
