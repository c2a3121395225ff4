/* Looks for runtimes: in the settings, the environment, PATH, and where installers put them. */
#include "target/dotnet/runtimes.h"

#include "base/files.h"
#include "base/spawn.h"
#include "base/units.h"
#include "module/clr/methods.h"

#include <stdlib.h>

#define PATIENCE (10 * HL_NS_PER_SECOND)

static void free_runtime(gpointer data)
{
    HlRuntime *runtime = data;
    g_free(runtime->name);
    g_free(runtime->title);
    g_free(runtime->version);
    g_free(runtime->program);
    g_free(runtime->libraries);
    g_free(runtime);
}

static int compare_runtimes(gconstpointer a, gconstpointer b)
{
    const HlRuntime *left = *(HlRuntime *const *)a;
    const HlRuntime *right = *(HlRuntime *const *)b;
    if (left->is_mono || right->is_mono)
        return left->is_mono == right->is_mono ? strcmp(left->name, right->name)
                                               : left->is_mono - right->is_mono;
    return strverscmp(right->version, left->version);
}

static const HlRuntime *find(const HlRuntimes *runtimes, const char *name)
{
    for (guint i = 0; i < runtimes->all->len; i++) {
        const HlRuntime *runtime = runtimes->all->pdata[i];
        if (strcmp(runtime->name, name) == 0 || (strcmp(name, "net") == 0 && !runtime->is_mono))
            return runtime;
    }
    return NULL;
}

/* Of those with one name, the first found stays. */
static void add(HlRuntimes *runtimes, HlRuntime runtime)
{
    HlRuntime *copy = g_memdup2(&runtime, sizeof runtime);
    if (find(runtimes, runtime.name))
        free_runtime(copy);
    else
        g_ptr_array_add(runtimes->all, copy);
}

static int compare_versions(gconstpointer a, gconstpointer b)
{
    return strverscmp(*(char *const *)b, *(char *const *)a);
}

/* The versions in `folder` that have `file`, the newest first. */
static GPtrArray *versions_in(const char *folder, const char *file)
{
    GPtrArray *versions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, file, NULL);
        if (g_ascii_isdigit(*name) && g_file_test(path, G_FILE_TEST_EXISTS))
            g_ptr_array_add(versions, g_strdup(name));
    }
    g_ptr_array_sort(versions, compare_versions);
    return versions;
}

static void add_root(HlRuntimes *runtimes, const char *named)
{
    g_autofree char *root = g_canonicalize_filename(named, NULL);
    g_autofree char *host = g_build_filename(root, "dotnet", NULL);
    g_autofree char *shared = g_build_filename(root, "shared", "Microsoft.NETCore.App", NULL);
    g_autoptr(GPtrArray) versions = versions_in(shared, "System.Private.CoreLib.dll");
    for (guint i = 0; i < versions->len; i++) {
        const char *version = versions->pdata[i];
        guint major = (guint)strtoul(version, NULL, 10);
        add(runtimes, (HlRuntime){g_strdup_printf("net%u", major), g_strconcat(".NET ", version, NULL),
                                  g_strdup(version), major, FALSE, hl_arch_host(), g_strdup(host),
                                  g_build_filename(shared, version, NULL)});
    }
    g_autofree char *sdks = g_build_filename(root, "sdk", NULL);
    g_autoptr(GPtrArray) kits = versions_in(sdks, "Roslyn/bincore/csc.dll");
    if (kits->len > 0 &&
        (!runtimes->sdk || strverscmp(kits->pdata[0], strrchr(runtimes->sdk, '/') + 1) > 0)) {
        g_free(runtimes->sdk);
        runtimes->sdk = g_build_filename(sdks, kits->pdata[0], NULL);
        g_free(runtimes->sdk_host);
        runtimes->sdk_host = g_strdup(host);
    }
}

/* It may be a script around the real one, so only asking it tells what it is. */
static void add_mono(HlRuntimes *runtimes, const char *named, HlSink *sink)
{
    g_autofree char *program = g_find_program_in_path(named);
    g_autoptr(HlSpawned) answer =
        program ? hl_spawn(&(HlSpawn){(const char *[]){program, "--version", NULL}, .timeout = PATIENCE},
                           sink, NULL)
                : NULL;
    const char *number = answer ? strstr(answer->out->str, " version ") : NULL;
    if (!number)
        return;
    number += strlen(" version ");
    char *version = g_strndup(number, strcspn(number, " \n"));
    gboolean is_x86 = g_regex_match_simple("Architecture:\\s+x86\\s", number, 0, 0);
    g_autofree char *beside = g_build_filename(program, "..", "..", "lib", "mono", "4.5", NULL);
    g_autofree char *libraries = g_canonicalize_filename(beside, NULL);
    add(runtimes,
        (HlRuntime){g_strdup(is_x86 ? "mono-x86" : "mono"),
                    g_strconcat("Mono ", version, is_x86 ? ", 32-bit" : "", NULL), version,
                    (guint)strtoul(version, NULL, 10), TRUE, is_x86 ? &hl_arch_i386 : hl_arch_host(),
                    g_strdup(program),
                    g_strdup(g_file_test(libraries, G_FILE_TEST_IS_DIR) ? libraries : "/usr/lib/mono/4.5")});
}

HlRuntimes *hl_runtimes_find(const HlContext *context)
{
    HlRuntimes *runtimes = g_new(HlRuntimes, 1);
    *runtimes =
        (HlRuntimes){g_ptr_array_new_with_free_func(free_runtime), .mcs = g_find_program_in_path("mcs")};
    g_auto(GStrv) roots = hl_settings_get_list(context->settings, "dotnet.roots");
    for (char **root = roots; *root; root++)
        add_root(runtimes, *root);
    g_autofree char *on_path = g_find_program_in_path("dotnet");
    g_autofree char *real = on_path ? realpath(on_path, NULL) : NULL;
    g_autofree char *of_path = real ? g_path_get_dirname(real) : NULL;
    g_autofree char *at_home = g_build_filename(g_get_home_dir(), ".dotnet", NULL);
    const char *const usual[] = {g_getenv("DOTNET_ROOT"),   of_path,           at_home,
                                 "/usr/share/dotnet",       "/usr/lib/dotnet", "/usr/lib64/dotnet",
                                 "/usr/local/share/dotnet", "/opt/dotnet"};
    for (guint i = 0; i < G_N_ELEMENTS(usual); i++)
        if (usual[i] && *usual[i])
            add_root(runtimes, usual[i]);

    g_auto(GStrv) monos = hl_settings_get_list(context->settings, "dotnet.monos");
    for (char **mono = monos; *mono; mono++)
        add_mono(runtimes, *mono, context->sink);
    static const char *const names[] = {"mono", "mono-x86", "mono32"};
    for (guint i = 0; i < G_N_ELEMENTS(names); i++)
        add_mono(runtimes, names[i], context->sink);
    g_ptr_array_sort(runtimes->all, compare_runtimes);
    return runtimes;
}

void hl_runtimes_free(HlRuntimes *runtimes)
{
    g_ptr_array_unref(runtimes->all);
    g_free(runtimes->sdk_host);
    g_free(runtimes->sdk);
    g_free(runtimes->mcs);
    g_free(runtimes);
}

const HlRuntime *hl_runtime_named(const HlRuntimes *runtimes, const char *name, GError **error)
{
    gboolean is_framework = g_str_has_prefix(name, "framework");
    g_autofree char *meant =
        is_framework ? g_strconcat("mono", name + strlen("framework"), NULL) : g_strdup(name);
    if (g_str_has_suffix(meant, ".0"))
        meant[strlen(meant) - 2] = '\0';
    const HlRuntime *runtime = find(runtimes, meant);
    if (runtime)
        return runtime;
    g_autoptr(GString) known = g_string_new(NULL);
    for (guint i = 0; i < runtimes->all->len; i++)
        g_string_append_printf(known, "%s%s", i ? ", " : "",
                               ((const HlRuntime *)runtimes->all->pdata[i])->name);
    hl_fail(error, HL_ERROR_NOT_FOUND,
            "%s%s is not installed; the runtimes here are: %s\n"
            "the settings dotnet.roots and dotnet.monos say where others are",
            is_framework ? ".NET Framework exists only on Windows, and its stand-in " : "", meant,
            known->len ? known->str : "none");
    return NULL;
}

gboolean hl_runtime_has_library(const HlRuntime *runtime, const char *assembly)
{
    g_autofree char *own = g_build_filename(runtime->libraries, hl_path_base(assembly), NULL);
    return hl_is_same_file(own, assembly);
}

GStrv hl_dotnet_environment(void)
{
    static const char *const switches[] = {"DOTNET_CLI_TELEMETRY_OPTOUT", "DOTNET_NOLOGO",
                                           "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE",
                                           "DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK"};
    GStrv environment =
        g_environ_setenv(g_get_environ(), "DOTNET_GENERATE_ASPNET_CERTIFICATE", "false", TRUE);
    for (guint i = 0; i < G_N_ELEMENTS(switches); i++)
        environment = g_environ_setenv(environment, switches[i], "true", TRUE);
    return environment;
}

GStrv hl_dotnet_log_code(GStrv environment, const char *folder)
{
    environment = g_environ_setenv(environment, "DOTNET_PerfMapEnabled", "1", TRUE);
    environment = g_environ_setenv(environment, "DOTNET_PerfMapJitDumpPath", folder, TRUE);
    /* A signal that ends .NET leaves these sockets and pipes in TMPDIR. */
    environment = g_environ_setenv(environment, "DOTNET_EnableDiagnostics_IPC", "0", FALSE);
    environment = g_environ_setenv(environment, "DOTNET_EnableDiagnostics_Debugger", "0", FALSE);
    /* With stubs logged by the block, .NET 10 writes records whose size is wrong. */
    environment = g_environ_setenv(environment, "DOTNET_PerfMapStubGranularity", "2", TRUE);
    return g_environ_unsetenv(environment, "JITDUMP_USE_ARCH_TIMESTAMP");
}

GStrv hl_dotnet_log_events(GStrv environment, const char *folder, guint64 more_keywords)
{
    g_autofree char *path = hl_nettrace_path(folder, 0);
    /* Level 5 is "verbose". */
    g_autofree char *providers =
        g_strdup_printf("Microsoft-Windows-DotNETRuntime:0x%" G_GINT64_MODIFIER "x:5",
                        HL_CLR_METHOD_KEYWORDS | more_keywords);
    environment = g_environ_setenv(environment, "DOTNET_EnableEventPipe", "1", TRUE);
    environment = g_environ_setenv(environment, "DOTNET_EventPipeConfig", providers, TRUE);
    environment = g_environ_setenv(environment, "DOTNET_EventPipeOutputPath", path, TRUE);
    environment = g_environ_setenv(environment, "DOTNET_EventPipeOutputStreaming", "1", TRUE);
    environment =
        g_environ_setenv(environment, "DOTNET_EventPipeEnableStackwalk", more_keywords ? "1" : "0", TRUE);
    /* That would list all methods once more, when the program exits. */
    return g_environ_setenv(environment, "DOTNET_EventPipeRundown", "0", TRUE);
}
