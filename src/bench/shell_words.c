/* Finds what a shell would have done to a command, by a scan that follows only quotes and backslashes. */
#include "bench/shell_words.h"

#include "base/spawn.h"
#include "bench/runner.h"

#define OPERATORS "|&;<>$`*"

static gboolean matches_at(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_ANCHORED, 0);
}

/* Whether a shell would expand what starts at `at`, inside `quote` or with 0 outside any. */
static gboolean is_expansion(const char *command, const char *at, char quote)
{
    if (quote)
        return quote == '"' && (*at == '`' || (*at == '$' && matches_at("\\$[A-Za-z_{(]", at)));
    if (*at == '~')
        return at == command || g_ascii_isspace(at[-1]) || at[-1] == '=';
    return *at == '?' || (*at == '{' && matches_at("\\{[^\\s{}]*(\\.\\.|,)[^\\s{}]*\\}", at));
}

static gboolean check_syntax(const char *command, HlSink *sink, GError **error)
{
    const char *expansion = NULL;
    char quote = 0;
    for (const char *at = command; *at; at++) {
        if (*at == '\\' && at[1] && quote != '\'')
            at++;
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? 0 : *at;
        else if (!quote && strchr(OPERATORS, *at))
            return hl_fail(error, HL_ERROR_USAGE,
                           "`%s` has a %c, but commands run without a shell\nadd --shell sh, or quote it",
                           command, *at);
        else if (!expansion && is_expansion(command, at, quote))
            expansion = at;
    }
    if (expansion)
        hl_warn(sink, "not-expanded",
                "in `%s`, %.*s is not expanded, as commands run without a shell\n"
                "add --shell bash, or put it in single quotes if you mean it literally",
                command, (int)strcspn(expansion, " \t\"'/"), expansion);
    return TRUE;
}

gboolean hl_command_line_parse(HlCommandLine *line, const char *command, const char *shell, HlSink *sink,
                               GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) parsed = NULL;
    if (!shell && !check_syntax(command, sink, error))
        return FALSE;
    if (!g_shell_parse_argv(shell ? shell : command, NULL, &parsed, &cause))
        return hl_fail(error, HL_ERROR_USAGE, "`%s` is not a command: %s", command, cause->message);
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    char **word = parsed;
    while (*word && matches_at("[A-Za-z_][A-Za-z0-9_]*=", *word))
        g_strv_builder_add(variables, *word++);
    if (!*word)
        return hl_fail(error, HL_ERROR_USAGE, "`%s` is not a command: it only sets variables", command);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    hl_add_words(words, word);
    hl_add_words(words, shell ? (char *[]){"-c", (char *)command, NULL} : NULL);
    *line = (HlCommandLine){g_strv_builder_end(variables), g_strv_builder_end(words)};
    return TRUE;
}

void hl_command_line_clear(HlCommandLine *line)
{
    g_clear_pointer(&line->variables, g_strfreev);
    g_clear_pointer(&line->words, g_strfreev);
}

void hl_program_assign(HlProgram *program, char *const *variables)
{
    for (char *const *variable = variables; variable && *variable; variable++) {
        g_autofree char *name = g_strndup(*variable, strcspn(*variable, "="));
        hl_program_set_variable(program, name, *variable + strlen(name) + 1);
    }
}
