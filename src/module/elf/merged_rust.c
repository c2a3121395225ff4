/* Finds the Rust functions that rustc merged into another.
 *
 * LLVM's MergeFunctions pass redirects the calls of a private function to its twin, and deletes it. Neither a
 * symbol nor a DIE remains. But each call instruction keeps its line and column, and the source there still
 * spells the name that was called. So a function counts as merged into a body when:
 *
 * - a direct call goes to the body, and the source at the call's column is a call of another name, and
 * - a `fn` of that name is defined in the caller's or the callee's file, which rules out `use ... as` and
 *   variables that hold a function, and
 * - the call cannot be an implicit one (an operator, `deref`, `next`) that shares the column. */
#include "module/declarations.h"
#include "module/elf/branches.h"
#include "module/elf/private.h"
#include "module/name_parts.h"

#define WORD_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"
#define MAX_CALLS_EXAMINED 256
#define MAX_CHAIN_LINES 20

/* The `f` of text that starts with `f(`, `a::b::f(` or `a::<T>::f::<U>(`; otherwise NULL. */
static char *called_name(const char *text)
{
    for (size_t length; (length = strspn(text, WORD_CHARACTERS)) > 0;) {
        const char *next = text + length;
        if (g_str_has_prefix(next, "::<"))
            next = hl_name_skip_group(next + strlen("::"), next + strlen(next));
        if (*next == '(')
            return g_strndup(text, length);
        if (!g_str_has_prefix(next, "::"))
            break;
        text = next + strlen("::");
    }
    return NULL;
}

/* Older compilers place the call of `method` in `make().method()` at the start of the whole chain. */
static gboolean chain_calls(HlSource *source, guint line, const char *rest, const char *method)
{
    g_autofree char *call = g_strconcat(".", method, NULL);
    for (guint i = 1; rest && i <= MAX_CHAIN_LINES; i++) {
        if (strstr(rest, call))
            return TRUE;
        rest = strchr(rest, ';') ? NULL : hl_source_line(source, line + i);
    }
    return FALSE;
}

/* The name that the source calls at a position, unless that call may well be one of `callee`. */
static char *other_name_at(HlModule *module, HlPosition position, const HlFunction *callee)
{
    HlSource *source = hl_module_source(module, position.file);
    const char *text = hl_source_line(source, position.line);
    /* rustc counts columns in characters. */
    if (!text || !g_utf8_validate(text, -1, NULL) || position.column == 0 ||
        position.column > (guint64)g_utf8_strlen(text, -1))
        return NULL;
    const char *call = g_utf8_offset_to_pointer(text, position.column - 1);
    const char *before = call > text ? call - 1 : " ";
    gboolean is_trait_method = callee->name[0] == '<';
    if (strchr(WORD_CHARACTERS, *before) || (is_trait_method && *before != '.'))
        return NULL;
    const char *own_name = hl_name_last_part(callee->name);
    g_autofree char *name = called_name(call);
    if (!name || strcmp(name, own_name) == 0 || chain_calls(source, position.line, call, own_name))
        return NULL;
    return g_steal_pointer(&name);
}

static gboolean is_at_top_level(HlModule *module, const HlFunction *function)
{
    const char *text = hl_source_line(hl_module_source(module, function->file), function->line);
    return text && !g_ascii_isspace(*text);
}

static gboolean has_alias_named(const HlBody *body, const char *name)
{
    for (guint i = 0; i < body->aliases->len; i++)
        if (strcmp(hl_name_last_part(((const HlFunction *)body->aliases->pdata[i])->name), name) == 0)
            return TRUE;
    return FALSE;
}

static void add_if_defined(HlBody *body, const char *name, const char *file)
{
    HlModule *module = body->module;
    const HlFunction *kept = hl_body_scope(body, 0)->function;
    guint32 line =
        has_alias_named(body, name) ? 0 : hl_find_rust_function(hl_module_source(module, file), name);
    if (!line)
        return;
    HlFunction *merged = hl_module_new_function(module);
    *merged = (HlFunction){.file = file, .line = line, .language = HL_LANGUAGE_RUST, .origin = kept->origin};
    /* Its path is known only if the two stand side by side. */
    gboolean are_siblings =
        strcmp(file, kept->file) == 0 && is_at_top_level(module, merged) && is_at_top_level(module, kept);
    int path_length = are_siblings ? (int)(hl_name_last_part(kept->name) - kept->name) : 0;
    g_autofree char *qualified = g_strdup_printf("%.*s%s", path_length, kept->name, name);
    merged->name = merged->instance = hl_intern(module->strings, qualified);
    g_ptr_array_add(body->aliases, merged);
}

void hl_elf_add_merged_rust(HlElfModule *elf, HlBody *body)
{
    const HlFunction *kept = hl_body_scope(body, 0)->function;
    if (kept->language != HL_LANGUAGE_RUST || kept->origin != HL_ORIGIN_OWN || !kept->file ||
        kept->closure_depth > 0)
        return;
    if (!elf->branches)
        elf->branches = hl_elf_branches(elf->file);
    guint64 entry = hl_at(body->ranges, HlRange, 0)->start;
    guint end = hl_array_rank(elf->branches, entry);
    for (guint i = end; i-- > 0 && end - i <= MAX_CALLS_EXAMINED;) {
        const HlBranch *call = hl_at(elf->branches, HlBranch, i);
        if (call->target != entry)
            break;
        HlPosition position = hl_dwarf_position(elf->dwarf, call->address);
        if (!position.file || hl_origin_of_source(position.file) != HL_ORIGIN_OWN)
            continue;
        g_autofree char *name = other_name_at(&elf->base, position, kept);
        if (!name)
            continue;
        add_if_defined(body, name, kept->file);
        add_if_defined(body, name, position.file);
    }
}
