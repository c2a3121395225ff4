/* Parses a command's arguments with getopt_long, and writes its help. */
#include "cli/options.h"

#include "base/arrays.h"
#include "base/files.h"
#include "base/spelling.h"
#include "base/units.h"

#include <getopt.h>
#include <math.h>

#define HELP_COLUMN 30
#define FIRST_LONG_CODE 256
#define OPERAND_CODE 1

static gboolean take_choice(const HlOption *option, const char *value, GError **error)
{
    g_auto(GStrv) choices = g_strsplit(option->value, "|", -1);
    for (int i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(choices[i], value) == 0) {
            *(int *)option->target = i;
            return TRUE;
        }
    }
    return hl_fail(error, HL_ERROR_USAGE, "'%s' is not one of %s", value, option->value);
}

static gboolean take_count(const HlOption *option, const char *value, GError **error)
{
    guint64 count;
    if (!g_ascii_string_to_unsigned(value, 10, (guint64)option->constant, G_MAXINT, &count, NULL))
        return hl_fail(error, HL_ERROR_USAGE, "'%s' is not a whole number from %d up", value,
                       option->constant);
    *(guint *)option->target = (guint)count;
    return TRUE;
}

static gboolean take_number(const HlOption *option, const char *value, GError **error)
{
    char *end;
    double number = *(double *)option->target = g_ascii_strtod(value, &end);
    return (end != value && !end[*end == '%'] && number >= 0 && isfinite(number)) ||
           hl_fail(error, HL_ERROR_USAGE, "'%s' is not a number such as 2.5", value);
}

static gboolean take_value(HlCli *cli, const HlOption *option, const char *value, GError **error)
{
    switch (option->kind) {
    case HL_OPTION_FLAG:
    case HL_OPTION_CONSTANT:
        *(int *)option->target = option->kind == HL_OPTION_FLAG ? TRUE : option->constant;
        return TRUE;
    case HL_OPTION_TEXT:
    case HL_OPTION_ATTACHED:
        *(const char **)option->target = value;
        return value || hl_fail(error, HL_ERROR_USAGE,
                                "write it as --%s=%s here, because standard output belongs to the program",
                                option->name, option->value);
    case HL_OPTION_LIST:
        g_ptr_array_add(option->target, (gpointer)value);
        return TRUE;
    case HL_OPTION_CHOICE:
        return take_choice(option, value, error);
    case HL_OPTION_COUNT:
        return take_count(option, value, error);
    case HL_OPTION_NUMBER:
        return take_number(option, value, error);
    case HL_OPTION_TIME:
        return hl_parse_time(value, option->target, error);
    case HL_OPTION_BYTES:
        return hl_parse_bytes(value, option->target, error);
    case HL_OPTION_IGNORED:
        return TRUE;
    case HL_OPTION_SETTING:
        return hl_settings_override(cli->context.settings, option->target, value, error);
    }
    return FALSE;
}

/* NULL also for an abbreviation, which a later option could make ambiguous under a script that uses it. */
static const HlOption *option_of(const HlCli *cli, int code, const char *word)
{
    for (guint i = 0; i < cli->options->len; i++) {
        const HlOption *option = hl_at(cli->options, HlOption, i);
        if (code == option->letter ||
            (code == FIRST_LONG_CODE + (int)i && strcspn(word + 2, "=") == strlen(option->name)))
            return option;
    }
    return NULL;
}

static void describe_options(const HlCli *cli, GString *letters, GArray *names)
{
    for (guint i = 0; i < cli->options->len; i++) {
        const HlOption *option = hl_at(cli->options, HlOption, i);
        int takes = option->kind == HL_OPTION_ATTACHED ? optional_argument
                    : option->value                    ? required_argument
                                                       : no_argument;
        hl_push(names, struct option, option->name, takes, NULL, FIRST_LONG_CODE + (int)i);
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
    }
    hl_push(names, struct option, NULL);
}

static gboolean fail_unknown(const HlCli *cli, const char *word, GError **error)
{
    const char *name = word + strspn(word, "-");
    g_autofree char *typed = g_strndup(name, strcspn(name, "="));
    HlNearest nearest = {typed};
    for (guint i = 0; strlen(typed) > 2 && i < cli->options->len; i++) {
        const char *known = hl_at(cli->options, HlOption, i)->name;
        hl_nearest_offer(&nearest, known, g_str_has_prefix(known, typed) ? typed : known);
    }
    hl_fail(error, HL_ERROR_USAGE, "unknown option %s", word);
    hl_nearest_suggest(&nearest, "--", error);
    return FALSE;
}

static gboolean parse_words(HlCli *cli, GPtrArray *operands, GError **error)
{
    g_autoptr(GString) letters = g_string_new(cli->command->runs_program ? "+:" : "-:");
    g_autoptr(GArray) names = hl_array_new(struct option);
    describe_options(cli, letters, names);
    int count = (int)g_strv_length(cli->words);
    optind = 0;
    for (int code = 0; code != -1;) {
        const char *word = cli->words[MAX(optind, 1)];
        code = getopt_long(count, cli->words, letters->str, hl_at(names, struct option, 0), NULL);
        const HlOption *option = code > OPERAND_CODE ? option_of(cli, code, word) : NULL;
        if (code == -1) {
            cli->dashes_at = g_strcmp0(word, "--") == 0 ? (int)operands->len : -1;
        } else if (code == OPERAND_CODE) {
            g_ptr_array_add(operands, optarg);
        } else if (!option) {
            return code == ':' ? hl_fail(error, HL_ERROR_USAGE, "%s needs a value", word)
                               : fail_unknown(cli, word, error);
        } else if (!take_value(cli, option, optarg, error)) {
            g_prefix_error(error, "--%s: ", option->name);
            return FALSE;
        }
    }
    while (optind < count)
        g_ptr_array_add(operands, cli->words[optind++]);
    return TRUE;
}

static void put_help(HlPage *page, const HlCli *cli)
{
    const HlCommand *command = cli->command;
    hl_putf(page, HL_BOLD, "hotloupe %s [OPTION...] %s", command->name, command->operands);
    hl_end_line(page);
    hl_putf(page, HL_PLAIN, "%c%s.", g_ascii_toupper(command->summary[0]), command->summary + 1);
    hl_end_line(page);
    hl_end_line(page);
    hl_put_lines(page, HL_BOLD, "Examples:", 0);
    hl_pad_to(page, 2);
    hl_put_lines(page, HL_PLAIN, command->examples, 2);
    hl_end_line(page);
    hl_put_lines(page, HL_BOLD, "Options:", 0);
    for (guint i = 0; i < cli->options->len; i++) {
        const HlOption *option = hl_at(cli->options, HlOption, i);
        if (!option->help)
            continue;
        if (option->letter)
            hl_putf(page, HL_NAME, "  -%c,", option->letter);
        hl_pad_to(page, 6);
        hl_putf(page, HL_NAME, "--%s", option->name);
        if (option->value)
            hl_putf(page, HL_PLAIN, "%c%s", option->kind == HL_OPTION_ATTACHED ? '=' : ' ', option->value);
        if (page->column + 2 > HELP_COLUMN)
            hl_end_line(page);
        g_auto(GStrv) paragraphs = g_strsplit(option->help, "\n", -1);
        for (char **paragraph = paragraphs; *paragraph; paragraph++)
            hl_put_paragraph(page, HL_PLAIN, *paragraph, HELP_COLUMN);
    }
}

void hl_cli_add_debug_options(HlCli *cli)
{
    const HlOption table[] = {
        {"debug-dir", 0, "FOLDER", "also look for debug files in FOLDER", HL_OPTION_SETTING, "debug.dirs"},
        {"source-map", 0, "OLD=NEW",
         "look in folder NEW for source files that were in folder OLD when they were built",
         HL_OPTION_SETTING, "source.map"},
    };
    hl_cli_add_options(cli, table);
}

gboolean hl_cli_spares_inputs(const HlCli *cli, const char *path, GError **error)
{
    for (guint i = 0; i < cli->operand_count; i++)
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && hl_is_same_file(path, cli->operands[i]))
            return hl_fail(error, HL_ERROR_USAGE,
                           "%s is being read, and would be overwritten\nwrite to another file", path);
    return TRUE;
}

void hl_cli_add_html_option(HlCli *cli)
{
    hl_push(cli->options, HlOption, "html", 0, "FILE",
            "write the result to FILE, as a web page that works offline", HL_OPTION_TEXT, &cli->html_file);
}

gboolean hl_cli_parse(HlCli *cli, guint most_operands, GError **error)
{
    gboolean wants_help = FALSE;
    const HlOption common[] = {
        cli->command->runs_program
            ? (HlOption){"json", 0, "FILE", "also write the result to FILE as JSON", HL_OPTION_ATTACHED,
                         &cli->json_file}
            : (HlOption){"json", 0, NULL, "print the result as JSON", HL_OPTION_FLAG, &cli->wants_json},
        {"color", 0, "auto|always|never", "choose when to use colour (default: auto)", HL_OPTION_CHOICE,
         &cli->colour},
        {"verbose", 'v', NULL, "say which files and tools were tried and used", HL_OPTION_FLAG,
         &cli->is_verbose},
        {"help", 'h', NULL, "show this help", HL_OPTION_FLAG, &wants_help},
    };
    hl_cli_add_options(cli, common);
    if (cli->is_completing) {
        hl_complete_word(cli);
        return FALSE;
    }
    GPtrArray *operands = g_ptr_array_new();
    gboolean is_parsed = parse_words(cli, operands, error);
    cli->operand_count = operands->len;
    g_ptr_array_add(operands, NULL);
    cli->operands = (char **)g_ptr_array_free(operands, FALSE);
    if (!is_parsed)
        return FALSE;
    if (wants_help) {
        g_autoptr(HlPage) help = hl_cli_new_page(cli, stdout);
        put_help(help, cli);
        hl_write_file("-", help->text->str, help->text->len, error);
        return FALSE;
    }
    if (cli->operand_count > most_operands)
        return hl_fail(error, HL_ERROR_USAGE, "'%s' is one argument too many", cli->operands[most_operands]);
    /* Where its value was forgotten, --html has taken an input for it. */
    if (cli->html_file && g_file_test(cli->html_file, G_FILE_TEST_IS_REGULAR) &&
        !g_regex_match_simple("[.]html?$", cli->html_file, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--html would overwrite %s\nname the page to write, as in --html page.html",
                       cli->html_file);
    cli->page = hl_cli_new_page(cli, cli->command->runs_program ? stderr : stdout);
    cli->json = cli->wants_json || cli->json_file || cli->html_file ? hl_json_new_result() : NULL;
    return TRUE;
}

void hl_put_overview(HlPage *page)
{
    hl_put_lines(
        page, HL_PLAIN,
        "hotloupe tells you why a program is slow, in terms of the functions and lines that you wrote.\n", 0);
    hl_put_lines(page, HL_BOLD, "Commands:", 0);
    for (const HlCommand *const *command = hl_commands; *command; command++) {
        hl_putf(page, HL_NAME, "  %-10s", (*command)->name);
        hl_put_lines(page, HL_PLAIN, (*command)->summary, 0);
    }
    hl_end_line(page);
    hl_put_lines(page, HL_BOLD, "Examples:", 0);
    hl_put_lines(page, HL_PLAIN,
                 "  hotloupe cpu ./program ARG     # it is slow and busy: where does the time go?\n"
                 "  hotloupe explain               # why is that code slow?\n"
                 "  hotloupe wall ./program        # it is slow and idle: what does it wait for?\n"
                 "  hotloupe trace ./program       # only some calls are slow: which ones?\n"
                 "  hotloupe heap ./program        # which lines allocate its memory?\n"
                 "  hotloupe bench ./program       # did my change help? Run this before and after\n"
                 "\n"
                 "`hotloupe COMMAND --help` shows a command's options and examples.",
                 0);
}

gboolean hl_compile_option(const char *option, const char *text, GRegex **pattern, GError **error)
{
    g_autoptr(GError) cause = NULL;
    *pattern = text ? g_regex_new(text, 0, 0, &cause) : NULL;
    return !cause || hl_fail(error, HL_ERROR_USAGE, "--%s: %s", option, cause->message);
}
