/* A TARGET that is a file, or a program on PATH. */
#include "target/target.h"

#include "base/files.h"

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
    if (g_file_test(name, G_FILE_TEST_IS_DIR))
        hl_fail(error, HL_ERROR_CANNOT_RUN, "%s is a folder\nname a compiled program", name);
    else if (g_file_test(name, G_FILE_TEST_EXISTS))
        return g_strdup(name);
    else if (strchr(name, '/'))
        hl_fail(error, HL_ERROR_NOT_FOUND, "%s does not exist\ncheck the path, or build the program first",
                name);
    else
        hl_fail(error, HL_ERROR_NOT_FOUND,
                "there is no program '%s', here or on PATH\ncheck its name, or give its path", name);
    return NULL;
}

HlProgram *hl_target_resolve(const HlTargetRequest *request, const HlContext *context, GError **error)
{
    char *path = find_file(request, error);
    if (!path)
        return NULL;
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, request->name);
    if (request->arguments)
        g_strv_builder_addv(argv, (const char **)request->arguments);
    HlProgram *program = g_new0(HlProgram, 1);
    program->path = path;
    program->argv = g_strv_builder_end(argv);
    program->command = hl_shell_command(program->argv);
    return program;
}

void hl_program_free(HlProgram *program)
{
    g_free(program->path);
    g_strfreev(program->argv);
    g_strfreev(program->environment);
    g_free(program->folder);
    g_free(program->command);
    g_free(program);
}
