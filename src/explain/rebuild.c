/* Builds, compares the code, and keeps each body's remarks under its module's build id. */
#include "explain/rebuild.h"

#include "base/cache.h"
#include "module/elf/elf.h"
#include "module/name_parts.h"

#include <unistd.h>

/* Asking for remarks may move other code and data, so the addresses that instructions name may differ. */
static gboolean is_same_instruction(const HlDecoded *a, const HlDecoded *b)
{
    if (a->size != b->size || a->meaning.ref != b->meaning.ref ||
        a->meaning.ref_start != b->meaning.ref_start)
        return FALSE;
    gsize start = a->meaning.ref_start;
    return strncmp(a->text, b->text, start) == 0 &&
           strcmp(a->text + start + a->meaning.ref_length, b->text + start + b->meaning.ref_length) == 0;
}

static guint32 line_at(HlBody *body, guint64 address)
{
    const HlSpan *span = hl_array_find_range(hl_body_spans(body), address);
    return span ? span->line : 0;
}

static gboolean is_same_code(HlBody *measured, HlBody *rebuilt, HlDisassembler *disassembler)
{
    g_autoptr(HlDisassembly) ours = hl_body_disassemble(measured, disassembler, NULL);
    g_autoptr(HlDisassembly) theirs = hl_body_disassemble(rebuilt, disassembler, NULL);
    if (!ours || !theirs || ours->instructions->len != theirs->instructions->len)
        return FALSE;
    for (guint i = 0; i < ours->instructions->len; i++) {
        const HlDecoded *a = hl_at(ours->instructions, HlDecoded, i);
        const HlDecoded *b = hl_at(theirs->instructions, HlDecoded, i);
        if (!is_same_instruction(a, b) || line_at(measured, a->address) != line_at(rebuilt, b->address))
            return FALSE;
    }
    return TRUE;
}

static gboolean has_same_code(HlModule *rebuilt, HlBody *measured, HlDisassembler *disassembler)
{
    HlBody *in_same_place = rebuilt->ops->body_at(rebuilt, hl_body_entry(measured));
    if (in_same_place && is_same_code(measured, in_same_place, disassembler))
        return TRUE;
    const HlFunction *function = hl_body_scope(measured, 0)->function;
    g_autoptr(GPtrArray) bodies = g_ptr_array_new();
    g_autofree char *word = hl_last_identifier(function->name);
    rebuilt->ops->bodies(rebuilt, *word ? &(HlWord){word} : NULL, bodies);
    for (guint i = 0; i < bodies->len; i++)
        if (strcmp(hl_body_scope(bodies->pdata[i], 0)->function->name, function->name) == 0 &&
            is_same_code(measured, bodies->pdata[i], disassembler))
            return TRUE;
    return FALSE;
}

/* NULL for a module without a build id. */
static char *cache_key(const HlBody *body)
{
    const char *build_id = body->module->build_id;
    return build_id ? g_strdup_printf("remarks %s %" G_GINT64_MODIFIER "x", build_id, hl_body_entry(body))
                    : NULL;
}

static void keep_remarks(const HlRemarks *remarks, HlBody *body)
{
    g_autofree char *key = cache_key(body);
    if (!key)
        return;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    GArray *spans = hl_body_spans(body);
    for (HlRemarkPass pass = HL_REMARK_VECTORISER; pass <= HL_REMARK_INLINER; pass++) {
        for (guint i = 0; i < spans->len; i++)
            hl_remarks_find(remarks, pass, hl_at(spans, HlSpan, i)->file, hl_at(spans, HlSpan, i)->line,
                            found);
        for (guint32 i = 1; i < body->scopes->len; i++)
            hl_remarks_find(remarks, pass, hl_body_scope(body, i)->call_file,
                            hl_body_scope(body, i)->call_line, found);
    }
    g_autoptr(GBytes) text = g_string_free_to_bytes(hl_remarks_print(found));
    hl_cache_store(key, text);
}

HlRemarks *hl_kept_remarks(const HlBody *body)
{
    g_autofree char *key = cache_key(body);
    g_autoptr(GBytes) kept = key ? hl_cache_load(key) : NULL;
    if (!kept || g_bytes_get_size(kept) == 0)
        return NULL;
    g_autofree char *text = g_strndup(g_bytes_get_data(kept, NULL), g_bytes_get_size(kept));
    return hl_remarks_parse(text);
}

/* Gives the program, and what the compiler said. */
static HlModule *build(HlTargetRequest request, GArray *copies, const HlContext *context, HlRemarks **remarks,
                       GError **error)
{
    request.build.wants_remarks = TRUE;
    g_autoptr(HlTarget) target = hl_target_open(&request, context, error);
    if (!target)
        return NULL;
    const HlUnit *unit = hl_at(target->units, HlUnit, 0);
    if (!unit->source || hl_target_generates_code(target)) {
        hl_fail(error, HL_ERROR_USAGE, "%s is neither a project nor a C, C++ or Rust source file",
                request.name);
        return NULL;
    }
    if (target->units->len > 1) {
        hl_fail(error, HL_ERROR_USAGE, "the project has several programs; choose one, as with %s",
                unit->label);
        return NULL;
    }
    hl_say(context->sink, HL_SAY_STATUS, "building %s for the compiler's remarks; --no-rebuild skips that",
           unit->label);
    g_autoptr(HlProgram) program = hl_target_build(target, unit, (HlRecipe){0}, error);
    for (guint i = 0; program && i < copies->len; i++)
        if (!hl_target_add_remarks(target, hl_at(copies, HlCopy, i)->body, error))
            return NULL;
    HlModule *module = program ? hl_elf_module_open(program->path, context, error) : NULL;
    if (module)
        *remarks = hl_remarks_parse(target->remarks->str);
    return module;
}

HlRemarks *hl_rebuild_for_remarks(const HlTargetRequest *request, const HlRememberedTarget *remembered,
                                  GArray *copies, HlDisassembler *disassembler, const HlContext *context,
                                  HlRemarksOutcome *outcome)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlRemarks) remarks = NULL;
    g_autofree char *here = g_get_current_dir();
    gboolean may_build = !remembered || hl_remembered_target_enter(remembered, &error);
    g_autoptr(HlModule) rebuilt = may_build ? build(*request, copies, context, &remarks, &error) : NULL;
    if (remembered && chdir(here) != 0)
        hl_say(context->sink, HL_SAY_DETAIL, "cannot go back to %s", here);
    if (!rebuilt) {
        *outcome = HL_REMARKS_FAILED;
        hl_warn(context->sink, "no-remarks", "the compiler's remarks are missing: %s", error->message);
        return NULL;
    }
    g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < copies->len; i++) {
        HlBody *body = hl_at(copies, HlCopy, i)->body;
        if (!g_hash_table_add(checked, body))
            continue;
        /* A project's shared library was built again along with its program. */
        g_autoptr(HlModule) library =
            body->module->is_executable ? NULL : hl_elf_module_open(body->module->path, context, NULL);
        if (!has_same_code(library ? library : rebuilt, body, disassembler)) {
            *outcome = HL_REMARKS_OTHER_CODE;
            hl_warn(
                context->sink, "code-changed",
                "in the rebuild, %s is not the same machine code at the same lines as in the recording, so "
                "the "
                "compiler's remarks are left out\nif the source or the flags have changed, record it again",
                hl_body_scope(body, 0)->function->name);
            return NULL;
        }
        keep_remarks(remarks, body);
    }
    *outcome = HL_REMARKS_USED;
    return g_steal_pointer(&remarks);
}
