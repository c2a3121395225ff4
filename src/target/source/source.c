/* A TARGET that is one source file. */
#include "base/files.h"
#include "target/mentions.h"
#include "target/rustc.h"
#include "target/source/private.h"

typedef struct {
    const char *suffix;
    gboolean is_cxx;
    gboolean (*prepare)(HlTarget *target, GError **error);
    char *(*build)(const HlTarget *target, HlRecipe recipe, GError **error);
} Language;

static gboolean has_flag(char *const *words, const char *prefix)
{
    for (; *words; words++)
        if (g_str_has_prefix(*words, prefix))
            return TRUE;
    return FALSE;
}

static gboolean prepare_rust(HlTarget *target, GError **error)
{
    HlSourceBuild *build = target->state;
    HlUnit *unit = hl_at(target->units, HlUnit, 0);
    g_autofree char *toolchain = NULL;
    g_auto(GStrv) flags = hl_rustc_user_flags(&target->request.build, &toolchain, error);
    if (!flags)
        return FALSE;
    g_auto(HlMention) entry = hl_unit_mention(unit, "main");
    unit->is_library = entry.kind < HL_MENTION_DEFINITION && target->request.purpose == HL_PURPOSE_LIST;
    const char *base = hl_path_base(target->file);
    g_autofree char *crate = g_strcanon(g_strndup(base, strlen(base) - strlen(".rs")),
                                        G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    hl_add_words(words, (char *[]){g_getenv("RUSTC") ? (char *)g_getenv("RUSTC") : "rustc", toolchain, NULL});
    hl_add_words(words, (char *[]){"-Copt-level=3", "-Cdebuginfo=1", "-Adead_code", NULL});
    /* rustc refuses these twice. */
    if (!has_flag(flags, "--edition"))
        g_strv_builder_add(words, "--edition=2021");
    if (!has_flag(flags, "--crate-name"))
        hl_add_word(words, "--crate-name=%s", crate);
    if (unit->is_library && !has_flag(flags, "--crate-type"))
        g_strv_builder_add(words, "--crate-type=lib");
    if (target->request.build.triple)
        hl_add_word(words, "--target=%s", target->request.build.triple);
    hl_add_words(words, flags);
    build->command = g_strv_builder_end(words);
    return TRUE;
}

static char *build_rust(const HlTarget *target, HlRecipe recipe, GError **error)
{
    const HlSourceBuild *build = target->state;
    g_autofree char *step = g_strdup_printf("%d %d", recipe.keep, recipe.emit);
    g_autofree char *inlining = hl_rustc_inlining_flags(recipe);
    g_autofree char *folder = hl_cache_folder(target, (char *[]){step, inlining, NULL}, error);
    if (!folder)
        return NULL;
    const char *base = hl_path_base(target->file);
    g_autofree char *stem = g_strdup_printf("%s/%.*s", folder, (int)(strlen(base) - strlen(".rs")), base);
    /* rustc splits --emit at commas. */
    g_strdelimit(stem + strlen(folder), ",", '_');
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    hl_add_words(command, build->command);
    if (inlining) {
        g_autofree char *flag_file = g_build_filename(folder, "inlining.args", NULL);
        if (!hl_write_file(flag_file, inlining, strlen(inlining), error))
            return NULL;
        hl_rustc_add_inlining(command, flag_file);
    }
    g_autofree char *output = hl_rustc_add_recipe(command, recipe, stem);
    if (!output) {
        output = g_strconcat(stem, hl_at(target->units, HlUnit, 0)->is_library ? ".rlib" : "", NULL);
        hl_add_word(command, "--emit=link=%s", output);
    }
    hl_add_word(command, "--emit=dep-info=%s/inputs.d", folder);
    hl_add_word(command, "--out-dir=%s", folder);
    g_strv_builder_add(command, target->file);
    return hl_cache_compile(target, &(HlCompilation){command, folder, output}, error)
               ? g_steal_pointer(&output)
               : NULL;
}

static const Language languages[] = {
    {".c", FALSE, hl_cc_prepare, hl_cc_build},  {".cc", TRUE, hl_cc_prepare, hl_cc_build},
    {".cpp", TRUE, hl_cc_prepare, hl_cc_build}, {".cxx", TRUE, hl_cc_prepare, hl_cc_build},
    {".C", TRUE, hl_cc_prepare, hl_cc_build},   {".rs", FALSE, prepare_rust, build_rust},
};

static const Language *language_of(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(languages); i++)
        if (g_str_has_suffix(name, languages[i].suffix))
            return &languages[i];
    return NULL;
}

static gboolean claims(const HlTargetRequest *request)
{
    return language_of(request->name) && !g_file_test(request->name, G_FILE_TEST_IS_DIR);
}

static gboolean open_source(HlTarget *target, GError **error)
{
    const char *name = target->request.name;
    if (!g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return hl_fail(error, HL_ERROR_NOT_FOUND, "there is no source file %s\ncheck the path", name);
    if (hl_build_options_name_cargo(&target->request.build))
        return hl_fail(error, HL_ERROR_USAGE,
                       "%s is not part of a Cargo package, so Cargo's options do not apply\n"
                       "--cflags passes flags to the compiler",
                       name);
    HlSourceBuild *build = target->state = g_new0(HlSourceBuild, 1);
    build->is_cxx = language_of(name)->is_cxx;
    build->inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    target->file = g_canonicalize_filename(name, NULL);
    target->root = g_get_current_dir();
    g_hash_table_add(build->inputs, g_strdup(target->file));
    hl_push(target->units, HlUnit, g_strdup(name), g_strdup(target->file), .is_library = TRUE);
    return language_of(name)->prepare(target, error);
}

static HlProgram *build_source(HlTarget *target, const HlUnit *unit, HlRecipe recipe, GError **error)
{
    g_autofree char *path = language_of(target->file)->build(target, recipe, error);
    return path ? hl_program_new(target, path, NULL, NULL) : NULL;
}

static void inputs(const HlTarget *target, GPtrArray *paths)
{
    const HlSourceBuild *build = target->state;
    g_autoptr(GList) all = g_hash_table_get_keys(build->inputs);
    for (const GList *each = all; each; each = each->next)
        g_ptr_array_add(paths, g_strdup(each->data));
}

static void free_build(gpointer state)
{
    HlSourceBuild *build = state;
    g_strfreev(build->command);
    g_hash_table_unref(build->inputs);
    g_free(build);
}

const HlTargetKind hl_source_target = {claims, open_source, build_source,
                                       inputs, free_build,  .controls_inlining = TRUE};
