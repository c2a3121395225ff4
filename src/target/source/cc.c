/* Builds a C or C++ file with GCC or Clang, and has them keep the functions that they would drop. */
#include "base/files.h"
#include "module/names.h"
#include "target/source/private.h"

#define IDENTIFIER G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

/* The words before the first flag, as in `zig cc -O2`. */
static guint compiler_length(char *const *words)
{
    guint length = 0;
    while (words[length] && words[length][0] != '-' && words[length][0] != '@')
        length++;
    return length;
}

static GStrv usual_command(gboolean is_cxx, GError **error)
{
    const char *variable = is_cxx ? "CXX" : "CC";
    const char *named = g_getenv(variable);
    g_auto(GStrv) words = hl_split_flags(variable, named && *named ? named : is_cxx ? "c++" : "cc", error);
    if (!words)
        return NULL;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    hl_add_words(command, words);
    if (!hl_flags_optimise(words))
        g_strv_builder_add(command, "-O2");
    return g_strv_builder_end(command);
}

static gboolean is_clang(const HlTarget *target)
{
    const HlSourceBuild *build = target->state;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (guint i = 0; i < compiler_length(build->command); i++)
        g_strv_builder_add(words, build->command[i]);
    g_strv_builder_add(words, "--version");
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_autoptr(HlSpawned) version =
        hl_spawn(&(HlSpawn){(const char *const *)argv, .folder = target->root}, NULL, NULL);
    return version && strstr(version->out->str, "clang");
}

/* At -O2, only GCC's internal messages tell that its cost model was the obstacle. */
static void ask_for_remarks(HlTarget *target)
{
    HlSourceBuild *build = target->state;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    hl_add_words(words, build->command);
    if (is_clang(target))
        hl_add_words(words,
                     (char *[]){"-Rpass-analysis=loop-vectorize", "-Rpass-missed=^(loop-vectorize|inline)$",
                                "-fno-caret-diagnostics", "-fno-color-diagnostics", NULL});
    else
        g_strv_builder_add(words, "-fopt-info-vec-inline-missed-internals");
    g_strfreev(build->command);
    build->command = g_strv_builder_end(words);
}

gboolean hl_cc_prepare(HlTarget *target, GError **error)
{
    HlSourceBuild *build = target->state;
    const HlBuildOptions *options = &target->request.build;
    char *folder = NULL;
    g_auto(GStrv) base =
        hl_project_command(target->file, options->compiled_in, target->context->sink, &folder);
    if (base) {
        g_free(target->root);
        target->root = folder;
    } else {
        base = usual_command(build->is_cxx, error);
    }
    g_auto(GStrv) flags = base ? hl_split_flags("--cflags", options->flags, error) : NULL;
    g_auto(GStrv) with = flags ? hl_split_flags("--with", options->with, error) : NULL;
    if (!with)
        return FALSE;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    char **compiler = compiler_length(with) ? with : base;
    for (guint i = 0; i < compiler_length(compiler); i++)
        g_strv_builder_add(words, compiler[i]);
    hl_add_words(words, base + compiler_length(base));
    if (options->triple)
        hl_add_word(words, "--target=%s", options->triple);
    if (options->cpu)
        hl_add_word(words, "-march=%s", options->cpu);
    hl_add_words(words, flags);
    hl_add_words(words, with + compiler_length(with));
    g_strv_builder_add(words, "-g");
    build->command = g_strv_builder_end(words);
    if (options->wants_remarks)
        ask_for_remarks(target);
    if (folder && !options->with && !hl_flags_optimise(build->command))
        hl_warn(target->context->sink, "not-optimised",
                "the project builds %s without optimisation\nconfigure a release build, or add --cflags -O2",
                target->request.name);
    return TRUE;
}

/* Compiles with the `more` words, into the cache folder for them and for `text`. That, unless it is NULL,
 * is written to a file with the `suffix` and is the input. */
static char *compile(const HlTarget *target, char *const *more, const char *text, const char *suffix,
                     gboolean is_quiet, GError **error)
{
    const HlSourceBuild *build = target->state;
    g_autofree char *words = hl_shell_command(more);
    g_autofree char *folder = hl_cache_folder(target, (char *[]){words, (char *)text, NULL}, error);
    if (!folder)
        return NULL;
    const char *base = hl_path_base(target->file);
    g_autofree char *output = g_strdup_printf("%s/%.*s%s", folder, (int)(strrchr(base, '.') - base), base,
                                              target->request.purpose == HL_PURPOSE_LIST ? ".o" : "");
    g_autofree char *input = text ? g_strconcat(folder, "/keep", suffix, NULL) : g_strdup(target->file);
    if (text && !g_file_test(input, G_FILE_TEST_EXISTS) && !hl_write_file(input, text, strlen(text), error))
        return NULL;
    g_autofree char *rule_file = g_build_filename(folder, "inputs.d", NULL);
    /* IR includes nothing, and the folder is named after its text. */
    if (g_strcmp0(suffix, ".ll") == 0 && g_file_test(output, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&output);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    guint length = compiler_length(build->command);
    for (guint i = 0; i < length; i++)
        g_strv_builder_add(command, build->command[i]);
    /* The input goes first, so that the user's -l flags follow it. */
    g_strv_builder_add(command, input);
    hl_add_words(command, build->command + length);
    hl_add_words(command, more);
    hl_add_words(command, (char *[]){"-MD", "-MF", rule_file, "-o", output, NULL});
    HlCompilation compilation = {command, folder, output, is_quiet};
    return hl_cache_compile(target, &compilation, error) ? g_steal_pointer(&output) : NULL;
}

/* The words that make an object, or IR, that holds code and its own debug info; then `more`. */
static GStrv listing_words(HlEmit emit, char *const *more)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    hl_add_words(words, emit == HL_EMIT_CODE ? (char *[]){"-c", NULL} : (char *[]){"-S", "-emit-llvm", NULL});
    hl_add_words(words, (char *[]){"-fno-lto", "-gno-split-dwarf", "-Wno-unused-function", NULL});
    hl_add_words(words, more);
    return g_strv_builder_end(words);
}

/* Whether the function that a line of IR defines is one that the file or the user names. */
static gboolean is_wanted(const HlTarget *target, const char *line, const char *source)
{
    const char *symbol = strchr(line, '@');
    g_autofree char *linkage = symbol ? g_strndup(symbol + 1, strcspn(symbol + 1, "(")) : g_strdup("");
    g_autofree char *name = hl_symbol_name(g_strstrip(g_strdelimit(linkage, "\"", ' ')));
    const char *last = g_strrstr(name, "::") ? g_strrstr(name, "::") + 2 : name;
    const char *function = target->request.function;
    return !g_str_has_prefix(name, "std::") && (strstr(source, last) || (function && strstr(function, last)));
}

/* Clang has no flag to keep what nothing calls. So its IR is taken before optimisation, and the functions
 * are given a linkage that may not be dropped. */
static char *keep_with_clang(const HlTarget *target, HlEmit emit, GError **error)
{
    static const char *const droppable[] = {"define internal ", "define linkonce_odr ",
                                            "define available_externally "};
    g_auto(GStrv) front = listing_words(
        HL_EMIT_LLVM_IR, (char *[]){"-w", "-femit-all-decls", "-Xclang", "-disable-llvm-passes", NULL});
    g_autofree char *path = compile(target, front, NULL, NULL, TRUE, error);
    g_autofree char *ir = NULL;
    g_autofree char *source = NULL;
    if (!path || !g_file_get_contents(path, &ir, NULL, error) ||
        !g_file_get_contents(target->file, &source, NULL, error))
        return NULL;
    g_autoptr(GString) kept = g_string_new(NULL);
    for (char *rest = ir, *line; (line = strsep(&rest, "\n"));) {
        for (guint i = 0; i < G_N_ELEMENTS(droppable); i++) {
            if (g_str_has_prefix(line, droppable[i]) && is_wanted(target, line, source)) {
                g_string_append(kept, "define weak_odr ");
                line += strlen(droppable[i]);
            }
        }
        g_string_append_printf(kept, "%s\n", line);
    }
    g_auto(GStrv) back = listing_words(emit, (char *[]){"-w", NULL});
    return compile(target, back, kept->str, ".ll", TRUE, error);
}

static char *keep_with_gcc(const HlTarget *target, GError **error)
{
    const HlSourceBuild *build = target->state;
    /* In C99, an `inline` function has no code of its own. */
    g_auto(GStrv) words =
        listing_words(HL_EMIT_CODE, (char *[]){"-w", "-fkeep-inline-functions", "-fkeep-static-functions",
                                               build->is_cxx ? NULL : "-fgnu89-inline", NULL});
    return compile(target, words, NULL, NULL, TRUE, error);
}

/* Taking its address keeps a function that must always be inlined, and instantiates `twice<int>`. It does
 * not compile if FUNCTION names no single function. */
static char *keep_by_address(const HlTarget *target, HlEmit emit, GError **error)
{
    const HlSourceBuild *build = target->state;
    const char *function = target->request.function;
    if (!function || function[strspn(function, IDENTIFIER ":<>,* ")])
        return NULL;
    g_autofree char *text = g_strdup_printf("__attribute__((used)) static %s hotloupe_kept = &%s;\n",
                                            build->is_cxx ? "auto" : "void *", function);
    g_auto(GStrv) words = listing_words(emit, (char *[]){"-w", "-include", target->file, NULL});
    return compile(target, words, text, build->is_cxx ? ".cpp" : ".c", TRUE, error);
}

/* The flags may be too many for a command line, so they go to a file. Gives the argument that names it. */
static char *write_clang_attributes(const HlTarget *target, char *const *real_calls, GError **error)
{
    g_autoptr(GString) flags = g_string_new(NULL);
    for (char *const *name = real_calls; *name; name++) {
        g_string_append_printf(flags, "-mllvm -force-attribute=%s:noinline\n", *name);
        g_string_append_printf(flags, "-mllvm -force-remove-attribute=%s:alwaysinline\n", *name);
    }
    g_autofree char *folder = hl_cache_folder(target, (char *[]){flags->str, NULL}, error);
    if (!folder)
        return NULL;
    g_autofree char *path = g_build_filename(folder, "inlining.args", NULL);
    return hl_write_file(path, flags->str, flags->len, error) ? g_strconcat("@", path, NULL) : NULL;
}

static gboolean add_inlining(const HlTarget *target, HlRecipe recipe, GStrvBuilder *words, GError **error)
{
    if (recipe.inlining == HL_INLINE_AS_USUAL)
        return TRUE;
    if (recipe.inlining == HL_INLINE_NOTHING) {
        /* The next build shows the warnings. */
        hl_add_words(words, (char *[]){"-fno-inline", "-w", NULL});
        /* Or a small `always_inline` function may leave no name. Before Clang 18 these do nothing. */
        if (is_clang(target))
            hl_add_words(words, (char *[]){"-mllvm", "-force-remove-attribute=alwaysinline", "-mllvm",
                                           "-force-attribute=noinline", NULL});
        return TRUE;
    }
    if (!is_clang(target)) {
        /* GCC takes no names. These flags leave it to inline only what is declared `inline`, such as most of
         * the standard library. */
        hl_add_words(words, (char *[]){"-fno-inline-functions", "-fno-inline-small-functions",
                                       "-fno-inline-functions-called-once", "-fno-partial-inlining", NULL});
        return TRUE;
    }
    g_autofree char *flag_file = write_clang_attributes(target, recipe.real_calls, error);
    if (flag_file)
        g_strv_builder_add(words, flag_file);
    return flag_file != NULL;
}

static char *build_program(const HlTarget *target, HlRecipe recipe, GError **error)
{
    const HlSourceBuild *build = target->state;
    g_autoptr(GStrvBuilder) more = g_strv_builder_new();
    if (!add_inlining(target, recipe, more, error))
        return NULL;
    hl_add_words(more, (char *[]){"-pthread", "-lm", build->is_cxx ? "-lstdc++" : NULL, NULL});
    g_auto(GStrv) words = g_strv_builder_end(more);
    return compile(target, words, NULL, NULL, FALSE, error);
}

char *hl_cc_build(const HlTarget *target, HlRecipe recipe, GError **error)
{
    if (recipe.emit == HL_EMIT_MIR || (recipe.emit == HL_EMIT_LLVM_IR && !is_clang(target))) {
        hl_fail(error, HL_ERROR_FAILED, "%s",
                recipe.emit == HL_EMIT_MIR ? "only Rust has MIR\nfor C and C++ there is --emit llvm-ir"
                                           : "only Clang makes LLVM IR\nadd --with clang, or set CC or CXX");
        return NULL;
    }
    if (target->request.purpose != HL_PURPOSE_LIST)
        return build_program(target, recipe, error);
    if (recipe.keep == HL_KEEP_INSTANCES)
        return keep_by_address(target, recipe.emit, error);
    if (recipe.keep == HL_KEEP_FUNCTIONS)
        return is_clang(target) ? keep_with_clang(target, recipe.emit, error) : keep_with_gcc(target, error);
    g_auto(GStrv) words = listing_words(recipe.emit, NULL);
    return compile(target, words, NULL, NULL, FALSE, error);
}
