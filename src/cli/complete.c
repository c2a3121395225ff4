/* hotloupe --complete WORD...: what the last word could become, for the scripts in completions/.
 * Each line is a word, a tab and its meaning. Where there are none, the shell offers files. */
#include "base/arrays.h"
#include "cli/options.h"

static void offer(HlCli *cli, const char *typed, const char *before, const char *word, const char *meaning)
{
    g_autofree char *whole = g_strconcat(before, word, NULL);
    g_autofree char *line = g_strdelimit(g_strdup(meaning ? meaning : ""), "\n", ' ');
    if (g_str_has_prefix(whole, typed))
        g_string_append_printf(cli->page->text, "%s\t%s\n", whole, line);
}

static const HlOption *find_option(const HlCli *cli, const char *word)
{
    for (guint i = 0; word[0] == '-' && word[1] && i < cli->options->len; i++) {
        const HlOption *option = hl_at(cli->options, HlOption, i);
        if (word[1] == '-'
                ? strcspn(word + 2, "=") == strlen(option->name) && g_str_has_prefix(word + 2, option->name)
                : word[1] == option->letter && !word[2])
            return option;
    }
    return NULL;
}

static void offer_values(HlCli *cli, const HlOption *option, const char *typed, const char *before)
{
    if (!option || !option->value || !strchr(option->value, '|') || !g_ascii_islower(option->value[0]))
        return;
    g_auto(GStrv) choices = g_strsplit(option->value, "|", -1);
    for (char **choice = choices; *choice; choice++)
        offer(cli, typed, before, *choice, NULL);
}

void hl_complete_command(HlCli *cli, const char *typed)
{
    for (const HlCommand *const *command = hl_commands; *command; command++)
        offer(cli, typed, "", (*command)->name, (*command)->summary);
}

void hl_complete_word(HlCli *cli)
{
    const HlOption *awaited = NULL;
    char **word = cli->words + 1;
    for (; word[1]; word++) {
        if (!awaited && (strcmp(*word, "--") == 0 || (cli->command->runs_program && **word != '-')))
            return;
        const HlOption *option = awaited || strchr(*word, '=') ? NULL : find_option(cli, *word);
        awaited = option && option->value && option->kind != HL_OPTION_ATTACHED ? option : NULL;
    }
    const char *typed = *word;
    if (awaited) {
        offer_values(cli, awaited, typed, "");
    } else if (typed[0] == '-' && strchr(typed, '=')) {
        g_autofree char *before = g_strndup(typed, strcspn(typed, "=") + 1);
        offer_values(cli, find_option(cli, typed), typed, before);
    } else if (typed[0] == '-') {
        for (guint i = 0; i < cli->options->len; i++)
            offer(cli, typed, "--", hl_at(cli->options, HlOption, i)->name,
                  hl_at(cli->options, HlOption, i)->help);
    } else if (cli->command == &hl_config_command) {
        for (const HlSetting *setting = hl_known_settings; setting->key; setting++)
            offer(cli, typed, "", setting->key, setting->meaning);
    }
}
