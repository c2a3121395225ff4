/* Finds the other functions that have a body's code. Each way of merging functions leaves its own trace:
 *
 * - A linker's identical code folding (ICF), or GCC's -fipa-icf, leaves several symbols at one address.
 * - gold drops the symbol of a static function that it folds, but moves the function's DIE to the kept code.
 * - GCC's -fipa-icf turns an exported function into a thunk: one jump to its twin, with no DIE.
 * - rustc leaves nothing of a private function but its name in the source. See merged_rust.c. */
#include "module/elf/branches.h"
#include "module/elf/private.h"
#include "module/spellings.h"

static void add_alias(HlBody *body, const HlFunction *alias)
{
    const HlFunction *described = hl_body_scope(body, 0)->function;
    g_auto(GStrv) spellings = hl_function_spellings(described);
    gboolean is_other = strcmp(alias->name, described->name) != 0 &&
                        !g_strv_contains((const char *const *)spellings, alias->name);
    if (is_other && alias->closure_depth == 0 &&
        !g_ptr_array_find_with_equal_func(body->aliases, alias, hl_function_equal, NULL))
        g_ptr_array_add(body->aliases, (gpointer)alias);
}

static gboolean has_symbol(const HlFunction *function, const char *stem)
{
    return g_strcmp0(stem, function->linkage) == 0 || strcmp(stem, function->instance) == 0;
}

static gboolean is_known_symbol(const HlBody *body, const char *stem)
{
    for (guint i = 0; i < body->aliases->len; i++)
        if (has_symbol(body->aliases->pdata[i], stem))
            return TRUE;
    return has_symbol(hl_body_scope(body, 0)->function, stem);
}

/* glibc's names for its own calls, and Clang's for OpenMP regions. */
static gboolean is_made_up(const char *stem)
{
    return g_str_has_prefix(stem, "__GI_") || g_str_has_prefix(stem, ".omp");
}

static void add_symbols(HlElfModule *elf, HlBody *body, guint64 entry)
{
    HlScope *scope = hl_at(body->scopes, HlScope, 0);
    const HlFunction *described = scope->function;
    const HlSymbol *first = hl_symbols_at(elf->symbols, entry);
    const HlSymbol *end = first;
    while (end && end < hl_symbols_end(elf->symbols) && end->range.start == entry)
        end++;
    /* A name that was put together from DIEs need not be spelled like that of the function's one symbol. */
    if (!first || (end == first + 1 && !described->linkage && described->language != HL_LANGUAGE_C))
        return;
    for (const HlSymbol *symbol = first; symbol < end; symbol++) {
        g_autofree char *stem = hl_symbol_stem(symbol->name);
        if (is_made_up(stem) || is_known_symbol(body, stem))
            continue;
        /* lld leaves a folded function's DIE without code, but it still says where that is written. */
        const HlFunction *folded = elf->dwarf ? hl_dwarf_discarded_function(elf->dwarf, entry, stem) : NULL;
        const HlFunction *alias = hl_elf_function_of_symbol(elf, symbol, folded ? folded : described);
        /* libc describes `__libc_malloc`, where people call `malloc`. */
        if (symbol == first && alias->language == HL_LANGUAGE_OTHER &&
            strspn(stem, "_") < strspn(described->name, "_")) {
            scope->function = alias;
            alias = described;
        }
        add_alias(body, alias);
    }
}

static void add_dies(HlElfModule *elf, HlBody *body, guint64 entry)
{
    g_autoptr(GPtrArray) functions = hl_dwarf_functions_starting_at(elf->dwarf, entry);
    for (guint i = 0; i < functions->len; i++)
        add_alias(body, functions->pdata[i]);
}

/* A wrapper that somebody wrote may be one jump too, but GCC gives that a DIE. */
static void add_thunks(HlElfModule *elf, HlBody *body, guint64 entry)
{
    for (guint i = hl_array_rank(elf->lone_jumps, entry); i-- > 0;) {
        const HlBranch *jump = hl_at(elf->lone_jumps, HlBranch, i);
        if (jump->target != entry || !hl_dwarf_is_from_gcc(elf->dwarf, entry))
            break;
        const HlSymbol *thunk = hl_symbols_at(elf->symbols, jump->address);
        if (thunk && !hl_dwarf_covers(elf->dwarf, jump->address))
            add_alias(body, hl_elf_function_of_symbol(elf, thunk, hl_body_scope(body, 0)->function));
    }
}

void hl_elf_add_aliases(HlElfModule *elf, HlBody *body)
{
    guint64 entry = hl_at(body->ranges, HlRange, 0)->start;
    /* DIEs go first, as only they say where a function is written. */
    if (elf->dwarf && hl_elf_section(elf->file, ".note.gnu.gold-version"))
        add_dies(elf, body, entry);
    add_symbols(elf, body, entry);
    if (!elf->dwarf)
        return;
    add_thunks(elf, body, entry);
    hl_elf_add_merged_rust(elf, body);
}
