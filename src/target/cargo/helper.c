/* Flags reach rustc through a wrapper because Cargo takes rustflags from only one of four places: whichever
 * we set could hide the user's own, or be hidden by them. */
#include "target/cargo/helper.h"

#include "base/error.h"
#include "base/files.h"
#include "base/spawn.h"
#include "target/rustc.h"

#include <unistd.h>

#define FLAGS_VARIABLE "HOTLOUPE_RUSTC_FLAGS"
#define MEMBERS_VARIABLE "HOTLOUPE_RUSTC_MEMBERS"
#define MEMBER_FLAGS_VARIABLE "HOTLOUPE_RUSTC_MEMBER_FLAGS"
#define NEXT_VARIABLE "HOTLOUPE_RUSTC_WRAPPER"
#define RUNNER_WORD "--as-cargo-runner"

void hl_member_flags_clear(HlMemberFlags *members)
{
    g_strfreev(members->folders);
    g_strfreev(members->flags);
}

static GStrv set_list(GStrv environment, const char *variable, char *const *list)
{
    g_autofree char *quoted = hl_shell_command(list);
    return g_environ_setenv(environment, variable, quoted, TRUE);
}

/* Empty if the variable is not set. */
static GStrv get_list(const char *variable)
{
    const char *quoted = g_getenv(variable);
    GStrv list = NULL;
    return quoted && g_shell_parse_argv(quoted, NULL, &list, NULL) ? list : g_new0(char *, 1);
}

GStrv hl_cargo_helper_as_wrapper(GStrv environment, char *const *rustc_flags, const HlMemberFlags *members)
{
    if (!*rustc_flags && !members)
        return environment;
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    const char *next = g_getenv("RUSTC_WRAPPER");
    environment = set_list(environment, FLAGS_VARIABLE, rustc_flags);
    if (members) {
        environment = set_list(environment, MEMBERS_VARIABLE, members->folders);
        environment = set_list(environment, MEMBER_FLAGS_VARIABLE, members->flags);
    }
    environment = g_environ_setenv(environment, NEXT_VARIABLE, next ? next : "", TRUE);
    return g_environ_setenv(environment, "RUSTC_WRAPPER", self ? self : "hotloupe", TRUE);
}

static char *runner_variable(const char *triple)
{
    g_autofree char *name = g_strdup_printf("CARGO_TARGET_%s_RUNNER", triple);
    return g_strdelimit(g_ascii_strup(name, -1), "-.", '_');
}

GStrv hl_cargo_helper_as_runner(GStrv environment, const char *triple)
{
    g_autofree char *variable = runner_variable(triple);
    /* Cargo splits this at spaces, which our real path may have. */
    g_autofree char *runner = g_strdup_printf("/proc/%d/exe " RUNNER_WORD, getpid());
    return g_environ_setenv(environment, variable, runner, TRUE);
}

/* The runner prints a NUL, and then its folder and each variable with a NUL after it. */
static gboolean print_launch(GError **error)
{
    g_autofree char *folder = g_get_current_dir();
    g_autoptr(GString) text = g_string_new_len("", 1);
    g_string_append_len(text, folder, (gssize)strlen(folder) + 1);
    for (char **variable = environ; *variable; variable++)
        g_string_append_len(text, *variable, (gssize)strlen(*variable) + 1);
    return hl_write_file("-", text->str, text->len, error);
}

gboolean hl_cargo_helper_read_launch(const GString *output, const char *triple, char **folder,
                                     GStrv *environment, GError **error)
{
    const char *end = output->str + output->len;
    const char *at = output->str + strlen(output->str) + 1;
    if (at >= end)
        return hl_fail(error, HL_ERROR_FAILED, "Cargo did not say how it starts the program");
    *folder = g_strdup(at);
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    while ((at += strlen(at) + 1) < end)
        g_strv_builder_add(variables, at);
    *environment = g_strv_builder_end(variables);
    g_autofree char *runner = runner_variable(triple);
    const char *const ours[] = {runner,        FLAGS_VARIABLE, MEMBERS_VARIABLE, MEMBER_FLAGS_VARIABLE,
                                NEXT_VARIABLE, "RUSTC_WRAPPER"};
    for (guint i = 0; i < G_N_ELEMENTS(ours); i++)
        *environment = g_getenv(ours[i]) ? g_environ_setenv(*environment, ours[i], g_getenv(ours[i]), TRUE)
                                         : g_environ_unsetenv(*environment, ours[i]);
    return TRUE;
}

/* Build scripts and macros get neither flag. They must run here, whatever processor the program is for. */
static gboolean compiles_for_program(char *const *words)
{
    for (; *words; words++)
        if (g_str_has_prefix(*words, "opt-level=") || g_str_has_prefix(*words, "debuginfo="))
            return TRUE;
    return FALSE;
}

static gboolean compiles_member(void)
{
    const char *folder = g_getenv("CARGO_MANIFEST_DIR");
    g_auto(GStrv) members = get_list(MEMBERS_VARIABLE);
    return folder && g_strv_contains((const char *const *)members, folder);
}

static gboolean become_rustc(char *const *words, GError **error)
{
    const char *next = g_getenv(NEXT_VARIABLE);
    gboolean is_for_program = compiles_for_program(words);
    g_auto(GStrv) flags = is_for_program ? get_list(FLAGS_VARIABLE) : NULL;
    g_auto(GStrv) member_flags = is_for_program && compiles_member() ? get_list(MEMBER_FLAGS_VARIABLE) : NULL;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    if (next && *next)
        g_strv_builder_add(command, next);
    hl_add_words(command, words);
    /* A remark's path is relative to its package, so a dependency's src/lib.rs would pass for the user's. */
    gboolean is_dependency = g_strv_contains((const char *const *)words, "--cap-lints");
    for (char **flag = flags; flag && *flag; flag++)
        if (!is_dependency || !g_str_has_prefix(*flag, HL_RUSTC_REMARKS_PREFIX))
            g_strv_builder_add(command, *flag);
    hl_add_words(command, member_flags);
    g_auto(GStrv) argv = g_strv_builder_end(command);
    execvp(argv[0], argv);
    return hl_fail_errno(error, "cannot run %s", argv[0]);
}

gboolean hl_cargo_helper_is_called(char *const *words)
{
    return *words && (strcmp(*words, RUNNER_WORD) == 0 || g_getenv(FLAGS_VARIABLE));
}

gboolean hl_cargo_helper_run(char *const *words, GError **error)
{
    return strcmp(*words, RUNNER_WORD) == 0 ? print_launch(error) : become_rustc(words, error);
}
