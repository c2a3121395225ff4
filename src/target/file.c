/* A TARGET that is a compiled file, or a program on PATH. */
#include "base/files.h"
#include "target/kind.h"

#include <ar.h>
#include <elf.h>
#include <unistd.h>

/* A shell would not run `app` from the current folder; someone who names it means it. */
static char *find_file(const HlTargetRequest *request, GError **error)
{
    const char *name = request->name;
    gboolean is_here = g_file_test(name, G_FILE_TEST_IS_REGULAR) &&
                       (request->purpose == HL_PURPOSE_LIST || access(name, X_OK) == 0);
    char *path = is_here || strchr(name, '/') ? NULL : g_find_program_in_path(name);
    if (path)
        return path;
    g_autofree char *word = hl_shell_word(name);
    if (g_file_test(name, G_FILE_TEST_IS_DIR))
        hl_fail(
            error, HL_ERROR_CANNOT_RUN,
            "%s is a folder with no project in it\nname a compiled program, a source file, or a folder with "
            "Cargo.toml, CMakeLists.txt or meson.build",
            name);
    else if (g_file_test(name, G_FILE_TEST_EXISTS))
        return g_strdup(name);
    else if (strchr(name, '/'))
        hl_fail(error, HL_ERROR_NOT_FOUND, "%s does not exist\ncheck the path, or build the program first",
                name);
    else if (request->purpose == HL_PURPOSE_RUN && hl_target_is_built("."))
        hl_fail(error, HL_ERROR_NOT_FOUND,
                "there is no program '%s', here or on PATH\nto pass it to this project's program, put a dot "
                "first, as in `hotloupe cpu . %s`",
                name, word);
    else
        hl_fail(error, HL_ERROR_NOT_FOUND,
                "there is no program '%s', here or on PATH\ncheck its name, or give its path", name);
    return NULL;
}

static gboolean is_compiled(const char *path)
{
    g_autoptr(GBytes) bytes = hl_map_file(path, G_MAXUINT64, NULL, NULL);
    const char *start = bytes && g_bytes_get_size(bytes) >= SARMAG ? g_bytes_get_data(bytes, NULL) : NULL;
    return start && (memcmp(start, ELFMAG, SELFMAG) == 0 || memcmp(start, ARMAG, SARMAG) == 0);
}

gboolean hl_target_is_named_by(const char *name)
{
    if (hl_target_is_built(name) || g_file_test(name, G_FILE_TEST_IS_DIR))
        return TRUE;
    if (g_file_test(name, G_FILE_TEST_EXISTS))
        return g_file_test(name, G_FILE_TEST_IS_REGULAR) && is_compiled(name);
    g_autofree char *on_path = g_find_program_in_path(name);
    return on_path != NULL;
}

static gboolean claims(const HlTargetRequest *request)
{
    return TRUE;
}

static gboolean open_file(HlTarget *target, GError **error)
{
    const HlBuildOptions *build = &target->request.build;
    if (!(target->state = find_file(&target->request, error)))
        return FALSE;
    if (hl_build_options_name_cargo(build) || build->triple || build->cpu || build->flags || build->with)
        return hl_fail(error, HL_ERROR_USAGE,
                       "%s is already compiled, so build options do not apply\n"
                       "name its source file or its project instead",
                       target->request.name);
    hl_push(target->units, HlUnit, g_strdup(target->request.name));
    return TRUE;
}

static HlProgram *build(HlTarget *target, const HlUnit *unit, HlRecipe recipe, GError **error)
{
    if (recipe.emit != HL_EMIT_CODE)
        hl_fail(error, HL_ERROR_USAGE, "--emit needs a source file or a project, and %s is already compiled",
                unit->label);
    if (recipe.emit != HL_EMIT_CODE || recipe.keep != HL_KEEP_NOTHING)
        return NULL;
    HlProgram *program = hl_program_new(target, target->state, NULL, NULL);
    g_free(program->argv[0]);
    program->argv[0] = g_strdup(target->request.name);
    return program;
}

static void inputs(const HlTarget *target, GPtrArray *paths)
{
    g_ptr_array_add(paths, g_strdup(target->state));
}

const HlTargetKind hl_file_target = {claims, open_file, build, inputs, g_free};
