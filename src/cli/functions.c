/* What `asm`, `annotate` and `report --callers` have in common. */
#include "cli/functions.h"

#include "base/units.h"
#include "module/names.h"
#include "profile/table.h"
#include "ui/json/listing.h"
#include "ui/text/parts.h"

#define MAX_CANDIDATES_NAMED 40

void hl_function_choice_add_options(HlFunctionChoice *choice, HlCli *cli, const char *help_for_all)
{
    const HlOption table[] = {
        {"function", 0, "FUNCTION", "name the function this way if a file has the same name", HL_OPTION_TEXT,
         &choice->text},
        {"pick", 0, "N", "if several functions match, choose number N", HL_OPTION_COUNT, &choice->pick, 1},
        {"all", 0, NULL, help_for_all, HL_OPTION_FLAG, &choice->all},
    };
    hl_cli_add_options(cli, table);
}

void hl_listing_options_add(HlListingOptions *options, HlCli *cli)
{
    hl_function_choice_add_options(&options->function, cli,
                                   "show every function that matches, with all its copies");
    const HlOption table[] = {
        {"copy", 0, "N", "if the function has several copies, show number N", HL_OPTION_COUNT, &options->copy,
         1},
        {"all-copies", 0, NULL, "show every copy of the function", HL_OPTION_FLAG, &options->all_copies},
        {"show", 0, "mixed|asm|source",
         "show source and assembly together (the default), or only one of them", HL_OPTION_CHOICE,
         &options->style.show},
        {"syntax", 0, "intel|att", "write x86 assembly in this syntax (default: intel)", HL_OPTION_CHOICE,
         &options->syntax},
        {"disassembler", 0, "LIST", "try these disassemblers in order (default: zydis,llvm,capstone,objdump)",
         HL_OPTION_SETTING, "annotate.disassemblers"},
        {"objdump", 0, "PATH", "use this objdump or llvm-objdump", HL_OPTION_SETTING, "annotate.objdump"},
        {"addresses", 0, NULL, "show each instruction's address", HL_OPTION_FLAG,
         &options->style.with_addresses},
        {"bytes", 0, NULL, "show each instruction's bytes", HL_OPTION_FLAG, &options->style.with_bytes},
        /* As perf annotate spells them. */
        {"symbol", 's', "FUNCTION", NULL, HL_OPTION_TEXT, &options->function.text},
        {"disassembler-style", 'M', "intel|att", NULL, HL_OPTION_CHOICE, &options->syntax},
        {"no-source", 0, NULL, NULL, HL_OPTION_CONSTANT, &options->style.show, HL_SHOW_ASM},
        {"source", 0, NULL, NULL, HL_OPTION_CONSTANT, &options->style.show, HL_SHOW_MIXED},
        {"stdio", 0, NULL, NULL, HL_OPTION_IGNORED},
        {"stdio2", 0, NULL, NULL, HL_OPTION_IGNORED},
    };
    hl_cli_add_options(cli, table);
    hl_cli_add_debug_options(cli);
    const HlSettings *settings = cli->context.settings;
    options->syntax = hl_usual_syntax(&cli->context);
    options->style.show =
        hl_settings_get_flag(settings, "annotate.hide_src_code") ? HL_SHOW_ASM : HL_SHOW_MIXED;
}

/* A word with a slash is meant as a path even if there is no such file, unless it is `file:line` or a
 * C++ operator. */
static gboolean names_file(const char *word)
{
    return g_file_test(word, G_FILE_TEST_IS_REGULAR) || strcmp(word, "-") == 0 || strcmp(word, ".") == 0 ||
           strcmp(word, "..") == 0 || g_str_has_suffix(word, ".loupe") ||
           (strchr(word, '/') && !strchr(word, ':') && !strstr(word, "operator"));
}

gboolean hl_split_operands(const HlCli *cli, const char **subject, HlFunctionChoice *choice, GError **error)
{
    char **operands = cli->operands;
    if (cli->operand_count == 2 && choice->text)
        return hl_fail(error, HL_ERROR_USAGE, "both '%s' and --function name the function", operands[1]);
    if (cli->operand_count == 2 || (cli->operand_count == 1 && (choice->text || names_file(operands[0]))))
        *subject = *operands++;
    if (*operands)
        choice->text = *operands;
    return TRUE;
}

/* Which of the matching `functions` (HlFunction) are meant, as a range of indexes. */
static gboolean choose_functions(const HlFunctionChoice *choice, GPtrArray *functions, HlRange *chosen,
                                 GError **error)
{
    *chosen = choice->pick ? (HlRange){choice->pick - 1, choice->pick} : (HlRange){0, functions->len};
    if (choice->pick ? choice->pick <= functions->len : choice->all || functions->len == 1)
        return TRUE;
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(functions->len, MAX_CANDIDATES_NAMED); i++) {
        const HlFunction *function = functions->pdata[i];
        g_autofree char *place = hl_place_text(function->file, function->line);
        g_string_append_printf(list, "\n%2u  %s%s  %s", i + 1, function->name,
                               function->signature ? function->signature : "", place);
    }
    if (functions->len > MAX_CANDIDATES_NAMED)
        g_string_append_printf(list, "\n    and %u more", functions->len - MAX_CANDIDATES_NAMED);
    return hl_fail(error, HL_ERROR_FAILED,
                   "'%s' matches %u function%s%s\n"
                   "choose with --pick N or a fuller name, or pass --all",
                   choice->text, functions->len, hl_plural(functions->len), list->str);
}

gboolean hl_choose_matches(const HlFunctionChoice *choice, const HlSearchResult *result, HlRange *chosen,
                           GError **error)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (guint i = 0; i < result->matches->len; i++)
        g_ptr_array_add(functions, (gpointer)((const HlMatch *)result->matches->pdata[i])->function);
    return choose_functions(choice, functions, chosen, error);
}

GArray *hl_choose_in_reading(const HlFunctionChoice *choice, const HlReading *reading, GError **error)
{
    g_autoptr(HlPattern) pattern = hl_pattern_new(choice->text);
    g_autoptr(GArray) rows = hl_table_of_functions(reading);
    g_autoptr(GArray) ids = hl_reading_find(reading, rows, pattern, error);
    if (!ids) {
        hl_add_fix(error, HL_ERROR_NOT_FOUND, "`hotloupe report` lists those that had samples%s",
                   reading->query.frames == HL_FRAMES_ALL
                       ? ""
                       : "; --frames all adds inlined library functions and closures");
        return NULL;
    }
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (guint i = 0; i < ids->len; i++)
        g_ptr_array_add(functions, (gpointer)hl_profile_function(reading->profile, *hl_at(ids, guint32, i)));
    HlRange chosen;
    if (!choose_functions(choice, functions, &chosen, error))
        return NULL;
    return g_array_append_vals(hl_array_new(guint32), hl_at(ids, guint32, chosen.start),
                               (guint)(chosen.end - chosen.start));
}

gboolean hl_choose_copies(const HlListingOptions *options, const HlCli *cli, guint count, guint usual,
                          HlRange *chosen, GError **error)
{
    gboolean wants_all = options->all_copies || options->function.all || cli->json;
    *chosen = options->copy ? (HlRange){options->copy - 1, options->copy}
                            : (HlRange){0, wants_all ? count : MIN(usual, count)};
    return options->copy <= count ||
           hl_fail(error, HL_ERROR_FAILED, "there is no copy %u: the function has %u", options->copy, count);
}

void hl_show_listing(HlCli *cli, const HlListing *listing, const HlListingOptions *options, guint number,
                     guint count)
{
    if (cli->json) {
        hl_json_listing(json_object_object_get(cli->json, "listings"), listing);
        return;
    }
    if (cli->page->text->len > 0)
        hl_end_line(cli->page);
    hl_text_listing_heading(cli->page, listing, &options->style, number, count);
    hl_end_line(cli->page);
    hl_text_listing(cli->page, listing, &options->style);
}
