/* hotloupe asm: a function's machine code. */
#include "cli/asm/private.h"
#include "cli/building.h"
#include "ui/html/page.h"

HlSearchOptions hl_asm_search_options(const HlAsm *job)
{
    gboolean wants_any_copy = job->wants_callers || job->listing.copy || job->listing.all_copies;
    return (HlSearchOptions){job->emit, job->is_standalone, wants_any_copy ? NULL : job->lister};
}

static gboolean check_options_for(const HlAsm *job, const HlTarget *target, GError **error)
{
    if (!hl_target_generates_code(target))
        return !job->tier || hl_fail(error, HL_ERROR_USAGE, "--tier applies only to C#, and %s is not C#",
                                     job->request.name);
    if (job->wants_diff || job->wants_callers || job->cross_checks || job->callee_depth || job->emit)
        return hl_fail(error, HL_ERROR_USAGE,
                       "--diff, --callers, --callees, --emit and --cross-check do not work with .NET code");
    return TRUE;
}

static gboolean show(const HlAsm *job, GError **error)
{
    if (job->cli->json && job->request.function && !job->cross_checks)
        hl_json_list(job->cli->json, job->emit ? "excerpts" : job->wants_callers ? "callers" : "listings");
    if (job->with->len > 1)
        return hl_asm_show_columns(job, error);
    g_autoptr(HlTarget) target = hl_target_open(&job->request, &job->cli->context, error);
    if (!target || !check_options_for(job, target, error))
        return FALSE;
    gboolean is_shown;
    if (job->cross_checks)
        is_shown = hl_asm_cross_check(job, target, error);
    else if (job->request.function)
        is_shown = hl_asm_show_function(job, target, error);
    else
        is_shown = hl_asm_show_all(job, target, error);
    hl_asm_note_inputs(job, target);
    return is_shown;
}

static gboolean check_options(const HlAsm *job, GError **error)
{
    const struct {
        const char *name;
        gboolean is_given;
    } views[] = {{"--diff", job->wants_diff},           {"--callers", job->wants_callers},
                 {"--cross-check", job->cross_checks},  {"--callees", job->callee_depth > 0},
                 {"--emit", job->emit != HL_EMIT_CODE}, {"a second --with", job->with->len > 1}};
    gboolean is_no_listing = job->wants_callers || job->cross_checks || job->wants_diff || job->watches ||
                             !job->request.function || job->emit != HL_EMIT_CODE;
    if (job->cli->html_file && is_no_listing)
        return hl_fail(error, HL_ERROR_USAGE,
                       "--html works only for the listings of a FUNCTION, alone or side by side");
    const char *given = NULL;
    for (guint i = 0; i < G_N_ELEMENTS(views); i++) {
        if (views[i].is_given && given)
            return hl_fail(error, HL_ERROR_USAGE, "%s cannot be combined with %s", given, views[i].name);
        given = views[i].is_given ? views[i].name : given;
    }
    return !given || job->request.function || job->cross_checks ||
           (job->wants_diff && job->listing.function.all) ||
           hl_fail(error, HL_ERROR_USAGE, "%s needs a FUNCTION", given);
}

static gboolean parse(HlAsm *job, GError **error)
{
    HlCli *cli = job->cli;
    HlListingOptions *listing = &job->listing;
    const HlOption own[] = {
        {"standalone", 0, NULL,
         "show the function compiled on its own; if it exists only inlined, rebuild it", HL_OPTION_FLAG,
         &job->is_standalone},
        {"with", 0, "'COMPILER FLAGS'",
         "build with this compiler or these flags; repeat it to compare builds side by side", HL_OPTION_LIST,
         job->with},
        {"diff", 0, NULL, "show what changed since the previous build that you listed", HL_OPTION_FLAG,
         &job->wants_diff},
        {"watch", 0, NULL, "rebuild and list it again whenever a source file is saved", HL_OPTION_FLAG,
         &job->watches},
        {"callees", 0, "N", "also list the functions that it calls, up to N calls deep", HL_OPTION_COUNT,
         &job->callee_depth},
        {"callers", 0, NULL, "list the functions that call or inline it", HL_OPTION_FLAG,
         &job->wants_callers},
        {"emit", 0, "asm|llvm-ir|mir", "show the function as the compiler emits it, in this form",
         HL_OPTION_CHOICE, &job->emit},
        {"cross-check", 0, NULL, "run all disassemblers, and show where they disagree", HL_OPTION_FLAG,
         &job->cross_checks},
        {"tier", 0, HL_TIER_NAMES, "C#: show the code of this JIT tier (default: final)", HL_OPTION_CHOICE,
         &job->tier},
        {"rust", 0, NULL, NULL, HL_OPTION_CONSTANT, &listing->style.show, HL_SHOW_MIXED},
        {"asm-style", 0, "intel|att", NULL, HL_OPTION_CHOICE, &listing->syntax},
        {"intel", 0, NULL, NULL, HL_OPTION_CONSTANT, &listing->syntax, HL_SYNTAX_INTEL},
        {"att", 0, NULL, NULL, HL_OPTION_CONSTANT, &listing->syntax, HL_SYNTAX_ATT},
    };
    hl_listing_options_add(listing, cli);
    hl_cli_add_options(cli, own);
    hl_build_options_add(cli);
    hl_cli_add_html_option(cli);
    if (!hl_cli_parse(cli, 2, error))
        return FALSE;
    job->request = (HlTargetRequest){".", NULL, HL_PURPOSE_LIST, cli->build};
    job->request.build.with = job->with->len ? job->with->pdata[0] : NULL;
    const char *lone = cli->operand_count == 1 ? cli->operands[0] : NULL;
    gboolean means_cargo = cli->is_under_cargo || hl_build_options_name_cargo(&cli->build);
    /* Under Cargo the project is implied, so a function may be called as one of its folders is. */
    if (lone && means_cargo && !listing->function.text && !strpbrk(lone, "./"))
        listing->function.text = lone;
    else if (lone && hl_target_is_built(lone))
        job->request.name = lone;
    else if (!hl_split_operands(cli, &job->request.name, &listing->function, error))
        return FALSE;
    job->request.function = listing->function.text;
    return check_options(job, error);
}

static gboolean run(HlCli *cli, GError **error)
{
    g_autoptr(GPtrArray) with = g_ptr_array_new();
    HlAsm job = {cli, .with = with};
    if (!parse(&job, error))
        return FALSE;
    g_autoptr(HlDisassembler) disassembler = job.disassembler =
        hl_disassembler_new(&cli->context, (HlSyntax)job.listing.syntax, error);
    if (!disassembler)
        return FALSE;
    g_autoptr(HlLister) lister = hl_lister_new(disassembler, HL_ORIGIN_PROGRAM, NULL);
    job.lister = lister;
    if (cli->html_file)
        hl_html_add_listing_style(cli->json, &job.listing.style);
    return job.watches ? hl_asm_watch(&job, show, error) : show(&job, error);
}

const HlCommand hl_asm_command = {
    .name = "asm",
    .operands = "[TARGET] [FUNCTION]",
    .summary = "show a function's machine code beside its source, even if it was inlined",
    .examples = "hotloupe asm ./program                  # list its functions\n"
                "hotloupe asm ./program parse            # by name, or the end of a name\n"
                "hotloupe asm ./program src/main.rs:42   # the function at that line\n"
                "hotloupe asm ./program parse --show asm --syntax att\n"
                "hotloupe asm parse                      # in the project of this folder\n"
                "hotloupe asm parse --diff --watch       # show how each edit changes its code\n"
                "hotloupe asm Sum.cs Sum --runtime all   # run it on each .NET and Mono, and list it\n"
                "hotloupe asm sum.c sum --with 'gcc -O2' --with 'clang -O3'",
    .run = run,
};
