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
    /* rustc's own -Cremark leaves out the vectoriser's reasons, so LLVM is asked directly. */
    if (options->wants_remarks)
        hl_add_words(words, (char *[]){HL_RUSTC_REMARKS_PREFIX "-analysis=loop-vectorize",
                                       HL_RUSTC_REMARKS_PREFIX "-missed=^(loop-vectorize|inline)$", NULL});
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

char *hl_rustc_inlining_flags(HlRecipe recipe)
{
    if (recipe.inlining == HL_INLINE_AS_USUAL)
        return NULL;
    /* -Copt-level=0 would change the linkage names of generic instances. The next build shows the warnings.
     */
    if (recipe.inlining == HL_INLINE_NOTHING)
        return g_strdup("-Cno-prepopulate-passes\n-Awarnings\n");
    /* An incremental build has 256 units by default, and LLVM inlines less between units. */
    GString *flags = g_string_new("-Ccodegen-units=1\n");
    for (char *const *name = recipe.real_calls; *name; name++) {
        g_string_append_printf(flags, "-Cllvm-args=-force-attribute=%s:noinline\n", *name);
        g_string_append_printf(flags, "-Cllvm-args=-force-remove-attribute=%s:alwaysinline\n", *name);
    }
    return g_string_free(flags, FALSE);
}

void hl_rustc_add_inlining(GStrvBuilder *words, const char *flag_file)
{
    hl_add_word(words, "@%s", flag_file);
    /* Unless a build is incremental, rustc inlines small functions itself, before LLVM sees them. */
    hl_add_word(words, "-Cincremental=%s.incremental", flag_file);
}
