/* Checks of the tools that build a TARGET. */
#include "base/spawn.h"
#include "base/units.h"
#include "doctor/checks.h"

#define PATIENCE (20 * HL_NS_PER_SECOND)

/* The first line that the tool prints for --version. */
static char *version_of(const char *variable, const char *usual, const HlContext *context, GError **error)
{
    const char *named = g_getenv(variable);
    g_autofree char *command = g_strconcat(named && *named ? named : usual, " --version", NULL);
    g_auto(GStrv) argv = NULL;
    if (!g_shell_parse_argv(command, NULL, &argv, error))
        return NULL;
    g_autoptr(HlSpawned) answer =
        hl_spawn_checked(&(HlSpawn){(const char *const *)argv, .timeout = PATIENCE}, context->sink, error);
    return answer ? g_strndup(answer->out->str, strcspn(answer->out->str, "\n")) : NULL;
}

static char *check_cargo(const HlContext *context, GError **error)
{
    char *version = version_of("CARGO", "cargo", context, error);
    if (!version)
        hl_add_fix(error, HL_ERROR_FAILED,
                   "Cargo projects and .rs files need Rust; https://rustup.rs installs it");
    return version;
}

static char *check_cc(const HlContext *context, GError **error)
{
    char *version = version_of("CC", "cc", context, error);
    if (!version)
        hl_add_fix(error, HL_ERROR_FAILED, ".c files need one; on Debian and Ubuntu: sudo apt install gcc");
    return version;
}

static char *check_cxx(const HlContext *context, GError **error)
{
    char *version = version_of("CXX", "c++", context, error);
    if (!version)
        hl_add_fix(error, HL_ERROR_FAILED, ".cpp files need one; on Debian and Ubuntu: sudo apt install g++");
    return version;
}

const HlCheck hl_cargo_check = {"Cargo", FALSE, check_cargo};
const HlCheck hl_cc_check = {"C compiler", FALSE, check_cc};
const HlCheck hl_cxx_check = {"C++ compiler", FALSE, check_cxx};
