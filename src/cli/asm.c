/* hotloupe asm: a function's machine code. */
#include "base/units.h"
#include "cli/functions.h"
#include "module/elf/elf.h"
#include "target/target.h"
#include "ui/json/listing.h"

/* Up to this many copies are all shown; of more, only the first. */
#define FEW_COPIES 3

static gboolean show_match(HlCli *cli, HlLister *lister, const HlMatch *match,
                           const HlListingOptions *options, GError **error)
{
    guint count = match->copies->len;
    HlRange chosen;
    if (!hl_choose_copies(options, cli, count, count <= FEW_COPIES ? count : 1, &chosen, error))
        return FALSE;
    for (guint i = (guint)chosen.start; i < chosen.end; i++) {
        HlCopy copy = *hl_at(match->copies, HlCopy, i);
        gboolean is_alias = !hl_function_equal(hl_copy_function(copy), match->function);
        g_autoptr(HlListing) listing = hl_listing_new(lister, copy, is_alias ? match->function : NULL, error);
        if (!listing)
            return FALSE;
        hl_show_listing(cli, listing, options, i + 1, count);
    }
    g_autoptr(GPtrArray) sizes = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(sizes, g_strdup(hl_format_bytes((double)*hl_at(match->sizes, guint64, i)).text));
    hl_show_other_copies(cli, match->copies, sizes, options->copy ? count : (guint)chosen.end);
    return TRUE;
}

static gboolean show_matches(HlCli *cli, GPtrArray *matches, const HlListingOptions *options, GError **error)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (guint i = 0; i < matches->len; i++)
        g_ptr_array_add(functions, (gpointer)((const HlMatch *)matches->pdata[i])->function);
    HlRange chosen;
    g_autoptr(HlDisassembler) disassembler =
        hl_disassembler_new(&cli->context, (HlSyntax)options->syntax, error);
    if (!disassembler || !hl_choose_functions(&options->function, functions, &chosen, error))
        return FALSE;
    g_autoptr(HlLister) lister = hl_lister_new(disassembler, HL_ORIGIN_PROGRAM, NULL);
    if (cli->json)
        hl_json_list(cli->json, "listings");
    for (guint64 i = chosen.start; i < chosen.end; i++)
        if (!show_match(cli, lister, matches->pdata[i], options, error))
            return FALSE;
    return TRUE;
}

static gboolean show_function(HlCli *cli, HlModule *module, const HlListingOptions *options, GError **error)
{
    g_autoptr(HlPattern) pattern = hl_pattern_new(options->function.text);
    g_autoptr(GPtrArray) matches = hl_module_find(module, pattern);
    if (matches->len > 0)
        return show_matches(cli, matches, options, error);
    hl_module_fail_to_find(module, pattern, error);
    hl_add_cure(error, HL_ERROR_NOT_FOUND,
                "the compiler may have removed it; leave out the name to list the functions that have code");
    return FALSE;
}

static gboolean show_all(HlCli *cli, HlModule *module, const HlListingOptions *options, GError **error)
{
    g_autoptr(GPtrArray) matches = hl_module_list_own(module);
    if (matches->len == 0)
        return hl_fail(error, HL_ERROR_FAILED,
                       "%s names no functions\nan address, such as 0x1139, still lists the code there",
                       module->path);
    if (options->function.all)
        return show_matches(cli, matches, options, error);
    if (cli->json)
        hl_json_matches(cli->json, matches);
    else
        hl_text_matches(cli->page, matches);
    return TRUE;
}

static gboolean run(HlCli *cli, GError **error)
{
    HlListingOptions options = {0};
    HlTargetRequest request = {.name = ".", .purpose = HL_PURPOSE_LIST};
    hl_listing_options_add(&options, cli);
    if (!hl_cli_parse(cli, 2, error) || !hl_split_operands(cli, &request.name, &options.function, error))
        return FALSE;
    g_autoptr(HlProgram) program = hl_target_resolve(&request, &cli->context, error);
    g_autoptr(HlModule) module = program ? hl_elf_module_open(program->path, &cli->context, error) : NULL;
    if (!module)
        return FALSE;
    const char *advice = hl_module_debug_advice(module);
    if (advice)
        hl_warn(cli->context.sink, "no-debug-info", "%s", advice);
    return options.function.text ? show_function(cli, module, &options, error)
                                 : show_all(cli, module, &options, error);
}

const HlCommand hl_asm_command = {
    .name = "asm",
    .operands = "[TARGET] [FUNCTION]",
    .summary = "show a function's machine code beside its source, even if it was inlined",
    .examples = "hotloupe asm ./program                  # list its functions\n"
                "hotloupe asm ./program parse            # by name, or the end of a name\n"
                "hotloupe asm ./program src/main.rs:42   # the function at that line\n"
                "hotloupe asm ./program parse --show asm --syntax att",
    .run = run,
};
