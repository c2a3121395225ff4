/* What rustc is told. */
#include "target/rustc.h"

#include "base/spawn.h"
#include "target/kind.h"

GStrv hl_rustc_user_flags(const HlBuildOptions *options, char **toolchain, GError **error)
{
    g_auto(GStrv) flags = hl_split_flags("--cflags", options->flags, error);
    g_auto(GStrv) with = flags ? hl_split_flags("--with", options->with, error) : NULL;
    if (!with)
        return NULL;
    char **rest = with + (g_strcmp0(*with, "rustc") == 0);
    if (*rest && **rest == '+')
        *toolchain = g_strdup(*rest++);
    if (*rest && **rest != '-') {
        hl_fail(error, HL_ERROR_USAGE,
                "--with: for Rust, give rustc's flags, such as '-C opt-level=s' or '+nightly', not '%s'",
                *rest);
        return NULL;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (options->cpu)
        hl_add_word(words, "-Ctarget-cpu=%s", options->cpu);
    hl_add_words(words, flags);
    hl_add_words(words, rest);
    return g_strv_builder_end(words);
}

char *hl_rustc_add_recipe(GStrvBuilder *words, HlRecipe recipe, const char *stem)
{
    /* The real build has shown the warnings. */
    if (recipe.keep != HL_KEEP_NOTHING)
        hl_add_words(words, (char *[]){"-Clink-dead-code", "-Awarnings", NULL});
    /* An incremental build puts generic instances in units of their own, and so cannot drop them. */
    if (recipe.keep == HL_KEEP_INSTANCES)
        hl_add_word(words, "-Cincremental=%s.incremental", stem);
    if (recipe.keep != HL_KEEP_NOTHING || recipe.emit != HL_EMIT_CODE)
        g_strv_builder_add(words, "-Ccodegen-units=1");
    if (recipe.emit == HL_EMIT_CODE)
        return NULL;
    const char *format = recipe.emit == HL_EMIT_MIR ? "mir" : "llvm-ir";
    char *path = g_strconcat(stem, ".", format, NULL);
    hl_add_word(words, "--emit=%s=%s", format, path);
    return path;
}
