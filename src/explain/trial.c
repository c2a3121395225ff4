/* Spells the commands. Every word is quoted anew, as the arguments may come from a stranger's recording. */
#include "explain/trial.h"

#include "base/files.h"
#include "base/spawn.h"
#include "target/remembered.h"

static void append_bench(GString *command, const HlTrial *trial, const HlBuildOptions *build)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    hl_add_words(words, (char *[]){"hotloupe", "bench", NULL});
    hl_build_options_spell(build, words);
    /* It must not pass for an option. */
    hl_add_word(words, "%s%s", trial->name[0] == '-' ? "./" : "", trial->name);
    if (trial->arguments && *trial->arguments)
        g_strv_builder_add(words, "--");
    hl_add_words(words, trial->arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_autofree char *text = hl_shell_command(argv);
    g_string_append(command, text);
}

gboolean hl_trial_makes_change(const HlTrial *trial, const HlAdvice *advice)
{
    return advice && trial->is_built && (advice->cflags || advice->target_cpu);
}

char *hl_trial_command(const HlTrial *trial, const HlAdvice *advice)
{
    GString *command = g_string_new(NULL);
    if (trial->folder) {
        g_autofree char *folder = hl_shell_word(trial->folder);
        g_string_printf(command, "cd %s && ", folder);
    }
    append_bench(command, trial, &trial->build);
    if (!hl_trial_makes_change(trial, advice))
        return g_string_free(command, FALSE);
    HlBuildOptions changed = trial->build;
    g_autofree char *flags =
        changed.flags && advice->cflags ? g_strjoin(" ", changed.flags, advice->cflags, NULL) : NULL;
    if (advice->cflags)
        changed.flags = flags ? flags : advice->cflags;
    if (advice->target_cpu)
        changed.cpu = advice->target_cpu;
    g_string_append(command, " && ");
    append_bench(command, trial, &changed);
    return g_string_free(command, FALSE);
}
