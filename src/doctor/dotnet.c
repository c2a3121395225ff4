/* Checks of the runtimes and the compiler for C#. */
#include "base/files.h"
#include "doctor/checks.h"
#include "target/dotnet/runtimes.h"

static char *check_runtimes(const HlContext *context, GError **error)
{
    g_autoptr(HlRuntimes) runtimes = hl_runtimes_find(context);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < runtimes->all->len; i++) {
        const HlRuntime *runtime = runtimes->all->pdata[i];
        g_string_append_printf(list, "%s%-9s %s, at %s", i ? "\n" : "", runtime->name, runtime->title,
                               runtime->program);
    }
    if (list->len == 0)
        hl_fail(error, HL_ERROR_FAILED,
                "neither is installed; only C# needs one\nset DOTNET_ROOT, or on Debian and Ubuntu: sudo apt "
                "install mono-runtime");
    return list->len ? g_strdup(list->str) : NULL;
}

static char *check_compiler(const HlContext *context, GError **error)
{
    g_autoptr(HlRuntimes) runtimes = hl_runtimes_find(context);
    if (runtimes->sdk)
        return g_strdup_printf("the compiler of the .NET SDK %s", hl_path_base(runtimes->sdk));
    if (runtimes->mcs)
        return g_strdup("mcs, which knows C# 7 and builds only for Mono; the .NET SDK builds for all");
    hl_fail(error, HL_ERROR_FAILED,
            "there is none\nC# needs the .NET SDK, or on Debian and Ubuntu: sudo apt install mono-mcs");
    return NULL;
}

const HlCheck hl_runtimes_check = {".NET and Mono", FALSE, check_runtimes};
const HlCheck hl_csharp_check = {"C# compiler", FALSE, check_compiler};
