/* Picks the command, and turns its outcome into an exit status. */
#include "base/arrays.h"
#include "base/files.h"
#include "base/settings_file.h"
#include "base/spelling.h"
#include "cli/options.h"
#include "target/cargo/helper.h"

#include <malloc.h>
#include <unistd.h>

#define SMALLEST_MAPPED_ARRAY (1 << 20)

const HlCommand *const hl_commands[] = {
    &hl_cpu_command,
    &hl_wall_command,
    &hl_trace_command,
    &hl_count_command,
    &hl_heap_command,
    &hl_report_command,
    &hl_annotate_command,
    &hl_explain_command,
    &hl_asm_command,
    &hl_bench_command,
    &hl_diff_command,
    &hl_flame_command,
    &hl_html_command,
    &hl_view_command,
    &hl_export_command,
    &hl_push_command,
    &hl_config_command,
    &hl_doctor_command,
    NULL,
};

static void show_message(HlSayLevel level, const char *text, gpointer data)
{
    const HlCli *cli = data;
    if (level == HL_SAY_WARNING)
        hl_cli_complain(cli, "warning: ", HL_WARM, text);
    else if (level == HL_SAY_STATUS || cli->is_verbose)
        hl_cli_complain(cli, "", HL_DIM, text);
}

static const HlCommand *find_command(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    HlNearest nearest = {name};
    for (const HlCommand *const *command = hl_commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        hl_nearest_offer(&nearest, (*command)->name, (*command)->name);
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*command)->name);
    }
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR)) {
        hl_fail(error, HL_ERROR_USAGE,
                "a command must come first\nto see where its time goes: hotloupe cpu %s", name);
        return NULL;
    }
    hl_fail(error, HL_ERROR_USAGE, "there is no command '%s'", name);
    hl_nearest_suggest(&nearest, "", error);
    hl_add_fix(error, HL_ERROR_USAGE, "the commands are: %s", names->str);
    return NULL;
}

static gboolean complete(HlCli *cli, char **words, GError **error)
{
    cli->page = hl_cli_new_page(cli, stdout);
    cli->words = words;
    cli->is_completing = TRUE;
    if (!words[1] || (strcmp(words[0], "help") == 0 && !words[2]))
        hl_complete_command(cli, words[words[1] != NULL]);
    else if ((cli->command = find_command(words[0], NULL)))
        cli->command->run(cli, error);
    return hl_write_file("-", cli->page->text->str, cli->page->text->len, NULL);
}

static void do_nothing(int number)
{
}

/* A write must fail, and not end us. Unlike SIG_IGN, a handler is not handed down to the programs we start.
 */
static void survive(int number)
{
    if (signal(number, do_nothing) == SIG_IGN)
        (void)signal(number, SIG_IGN);
}

static int failure_status(const HlCli *cli)
{
    return cli->command && cli->command->runs_program ? HL_EXIT_RECORDER_FAILED : HL_EXIT_FAILED;
}

/* GLib would abort. Nothing here may allocate. */
static void stop_for_memory(const char *domain, GLogLevelFlags level, const char *text, gpointer cli)
{
    if (!strstr(text, "allocat") && !strstr(text, "overflow")) {
        g_log_default_handler(domain, level, text, NULL);
        return;
    }
    (void)fputs("hotloupe: out of memory\n  use a smaller profile, or allow more memory\n", stderr);
    _exit(failure_status(cli));
}

static gboolean run(HlCli *cli, char **words, GError **error)
{
    static char help_option[] = "--help";
    if (hl_cargo_helper_is_called(words))
        return hl_cargo_helper_run(words, error);
    /* Cargo passes the subcommand's name on. */
    words += cli->is_under_cargo && g_strcmp0(words[0], "hotloupe") == 0;
    if (g_strcmp0(words[0], "--complete") == 0 && words[1])
        return complete(cli, words + 1, error);
    const char *first = words[0] ? words[0] : "help";
    gboolean asks_help =
        strcmp(first, "help") == 0 || strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0;
    if (asks_help && words[0] && words[1]) {
        words[0] = words[1];
        words[1] = help_option;
    } else if (asks_help || strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0) {
        cli->page = hl_cli_new_page(cli, stdout);
        if (asks_help)
            hl_put_overview(cli->page);
        else
            hl_put_lines(cli->page, HL_PLAIN, "hotloupe " HL_VERSION, 0);
        cli->status = words[0] ? HL_EXIT_DONE : HL_EXIT_USAGE;
        return hl_cli_show(cli, error);
    }
    cli->words = words;
    cli->command = find_command(words[0], error);
    if (cli->command && cli->command->runs_program)
        survive(SIGPIPE);
    return cli->command && hl_settings_load(cli->context.settings, cli->context.sink, error) &&
           cli->command->run(cli, error) && hl_cli_show(cli, error);
}

static int report_failure(const HlCli *cli, const GError *error)
{
    gboolean is_usage = g_error_matches(error, HL_ERROR, HL_ERROR_USAGE);
    g_autofree char *text = is_usage && cli->command ? g_strdup_printf("%s\nsee `hotloupe %s --help`",
                                                                       error->message, cli->command->name)
                                                     : g_strdup(error->message);
    hl_cli_complain(cli, "", HL_HOT, text);
    if (is_usage)
        return HL_EXIT_USAGE;
    return cli->status == HL_EXIT_CANNOT_RUN || cli->status == HL_EXIT_NO_PROGRAM ? cli->status
                                                                                  : failure_status(cli);
}

/* A mapped array grows without being copied, takes no memory where it is never written, and is given back
 * when it is freed. Left alone, glibc stops mapping arrays of a size once it has freed one. */
static void keep_large_arrays_mapped(void)
{
    mallopt(M_MMAP_THRESHOLD, SMALLEST_MAPPED_ARRAY);
    mallopt(M_TRIM_THRESHOLD, 4 * SMALLEST_MAPPED_ARRAY);
}

int main(int argc, char **argv)
{
    HlCli cli = {.options = hl_array_new(HlOption)};
    g_autoptr(HlSink) sink = hl_sink_new(show_message, &cli);
    g_autoptr(HlSettings) settings = hl_settings_new();
    g_autoptr(GError) error = NULL;
    cli.is_under_cargo = argc > 0 && strcmp(hl_path_base(argv[0]), "cargo-hotloupe") == 0;
    cli.context = (HlContext){sink, settings};
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, stop_for_memory, &cli);
    g_log_set_handler(G_LOG_DOMAIN, G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, stop_for_memory, &cli);
    survive(SIGXFSZ);
    keep_large_arrays_mapped();
    if (!run(&cli, argv + (argc > 0), &error) && error)
        cli.status = report_failure(&cli, error);
    g_clear_pointer(&cli.page, hl_page_free);
    json_object_put(cli.json);
    g_array_unref(cli.options);
    g_free(cli.operands);
    g_clear_pointer(&cli.build.features, g_ptr_array_unref);
    g_clear_pointer(&cli.build.configs, g_ptr_array_unref);
    return cli.status;
}
