/* Gets results and messages onto the screen, through a pager where they are long. */
#include "base/files.h"
#include "cli/options.h"
#include "ui/html/page.h"

#include <glib-unix.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define WIDTH_OF_FILES 160
#define NARROWEST 40

static struct winsize size_of(FILE *stream)
{
    struct winsize size = {0};
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size : (struct winsize){0};
}

/* By its name, as a pager judges it. Without any locale, a file still gets UTF-8. */
static gboolean has_ascii_locale(FILE *stream)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (guint i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *locale = g_getenv(variables[i]);
        if (locale && *locale)
            return !strcasestr(locale, "utf-8") && !strcasestr(locale, "utf8");
    }
    return isatty(fileno(stream));
}

HlPage *hl_cli_new_page(const HlCli *cli, FILE *stream)
{
    const char *no_colour = g_getenv("NO_COLOR");
    gboolean suits =
        isatty(fileno(stream)) && !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    guint width = size_of(stream).ws_col;
    HlPage *page = hl_page_new(cli->colour == HL_COLOUR_AUTO ? suits : cli->colour == HL_COLOUR_ALWAYS,
                               width ? MAX(width, NARROWEST) : WIDTH_OF_FILES);
    page->is_endless = width == 0;
    page->is_ascii = has_ascii_locale(stream);
    return page;
}

void hl_cli_complain(const HlCli *cli, const char *label, HlStyle style, const char *text)
{
    g_autoptr(HlPage) page = hl_cli_new_page(cli, stderr);
    hl_putf(page, style, "hotloupe: %s", label);
    hl_put_lines(page, HL_PLAIN, text, 2);
    (void)fputs(page->text->str, stderr);
}

static gboolean fits_screen(const GString *text)
{
    guint rows = size_of(stdout).ws_row;
    guint lines = 0;
    for (const char *at = text->str; lines < rows && (at = strchr(at, '\n')); at++)
        lines++;
    return rows == 0 || lines < rows;
}

/* FALSE if there is no pager to be had. */
static gboolean page_through(const GString *text)
{
    const char *pager = g_getenv("PAGER");
    g_auto(GStrv) argv = NULL;
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", "FRX", FALSE);
    GPid pid;
    int input;
    if (!g_shell_parse_argv(pager ? pager : "less", NULL, &argv, NULL) ||
        !g_spawn_async_with_pipes(NULL, argv, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                  NULL, NULL, &pid, &input, NULL, NULL, NULL))
        return FALSE;
    /* Leaving the pager early, and Ctrl-C inside it, are no concern of ours. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGINT, SIG_IGN);
    for (gssize done = 0, more = 0; more >= 0 && done < (gssize)text->len; done += more)
        more = write(input, text->str + done, text->len - (gsize)done);
    close(input);
    waitpid(pid, NULL, 0);
    return TRUE;
}

/* A page has the text output too, so that it can say all that this says. */
static gboolean write_html(HlCli *cli, GError **error)
{
    g_autofree char *text = hl_plain_text(cli->page->text->str);
    hl_json_text(cli->json, "text", text);
    g_autoptr(GString) page = hl_html_page(cli->command->name, json_object_to_json_string(cli->json));
    if (!hl_write_file(cli->html_file, page->str, page->len, error))
        return FALSE;
    hl_say(cli->context.sink, HL_SAY_STATUS, "wrote %s", cli->html_file);
    return TRUE;
}

gboolean hl_cli_show(HlCli *cli, GError **error)
{
    gboolean is_shown = TRUE;
    if (cli->json) {
        g_autofree char *text = hl_json_finish(cli->json, cli->context.sink);
        is_shown = !cli->html_file || write_html(cli, error);
        g_clear_pointer(&cli->json, json_object_put);
        if (is_shown && (cli->wants_json || cli->json_file))
            is_shown = hl_write_file(cli->json_file ? cli->json_file : "-", text, strlen(text), error);
    }
    GString *text = cli->page->text;
    if (cli->command && cli->command->runs_program)
        (void)fputs(text->str, stderr);
    else if (is_shown && !cli->wants_json && (cli->shuns_pager || fits_screen(text) || !page_through(text)))
        is_shown = hl_write_file("-", text->str, text->len, error);
    g_string_truncate(text, 0);
    return is_shown;
}
