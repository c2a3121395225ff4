/* Compiles C# into the cache. One compiler serves all runtimes, each with its own class library. */
#include "base/cache.h"
#include "base/files.h"
#include "target/dotnet/private.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define HARNESS "hotloupe-harness"

/* What a new project has, and what [MethodImpl] needs. */
static const char usings[] =
    "global using System; global using System.Collections.Generic; global using System.IO;\n"
    "global using System.Linq; global using System.Runtime.CompilerServices; global using System.Threading;\n"
    "global using System.Threading.Tasks;\n";

typedef struct {
    const HlTarget *target;
    const HlRuntime *runtime;
    const char *name; /* of the assembly */
    GPtrArray *sources;
    const char *harness; /* to refer to; NULL for the harness itself */
    GStrv flags;
} Job;

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *files_in(const char *folder, const char *suffix)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, suffix))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

/* Roslyn splits a path at commas unless it stands in quotes. */
static void add_references(GStrvBuilder *words, const Job *job, const char *quote)
{
    static const char *const of_mono[] = {"mscorlib.dll", "System.dll", "System.Core.dll",
                                          "System.Numerics.dll", NULL};
    g_autoptr(GPtrArray) libraries = files_in(job->runtime->libraries, ".dll");
    for (guint i = 0; i < libraries->len; i++)
        if (!job->runtime->is_mono || g_strv_contains(of_mono, hl_path_base(libraries->pdata[i])))
            hl_add_word(words, "-r:%s%s%s", quote, (const char *)libraries->pdata[i], quote);
    if (job->harness)
        hl_add_word(words, "-r:%s%s%s", quote, job->harness, quote);
}

/* It writes to the current folder. */
static GStrv command_for(const Job *job, gboolean is_program, GError **error)
{
    const HlRuntimes *runtimes = ((const HlDotnet *)job->target->state)->runtimes;
    const HlRuntime *runtime = job->runtime;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (runtimes->sdk) {
        g_strv_builder_add(words, runtimes->sdk_host);
        hl_add_word(words, "%s/Roslyn/bincore/csc.dll", runtimes->sdk);
        hl_add_words(words,
                     (char *[]){"-nologo", "-debug:portable", "-langversion:latest", "usings.cs", NULL});
    } else if (runtimes->mcs && runtime->is_mono) {
        hl_add_words(words, (char *[]){runtimes->mcs, "-debug", "-langversion:latest", NULL});
    } else {
        hl_fail(error, HL_ERROR_FAILED, "there is no C# compiler for %s\ninstall the .NET SDK%s",
                runtime->name, runtime->is_mono ? ", or Mono's (sudo apt install mono-mcs)" : "");
        return NULL;
    }
    hl_add_words(words, (char *[]){"-noconfig", "-nostdlib", "-optimize", "-unsafe", "-warn:0",
                                   is_program ? "-target:exe" : "-target:library",
                                   runtime->is_mono ? "-d:MONO" : "-d:NET;NETCOREAPP", NULL});
    for (guint major = 5; !runtime->is_mono && major <= runtime->major; major++)
        hl_add_word(words, "-d:NET%u_0_OR_GREATER", major);
    hl_add_word(words, "-out:%s.dll", job->name);
    const char *quote = runtimes->sdk ? "\"" : "";
    add_references(words, job, quote);
    hl_add_words(words, job->flags);
    for (guint i = 0; i < job->sources->len; i++)
        hl_add_word(words, "%s%s%s", quote, (const char *)job->sources->pdata[i], quote);
    return g_strv_builder_end(words);
}

static gboolean write_beside(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return hl_write_file(path, text, strlen(text), error);
}

static gboolean furnish(const Job *job, const char *folder, GError **error)
{
    g_autofree char *name = g_strconcat(job->name, ".runtimeconfig.json", NULL);
    g_autofree char *configuration =
        g_strdup_printf("{\"runtimeOptions\": {\"rollForward\": \"Disable\", \"framework\": "
                        "{\"name\": \"Microsoft.NETCore.App\", \"version\": \"%s\"}}}\n",
                        job->runtime->version);
    g_autofree char *link = g_build_filename(folder, HARNESS ".dll", NULL);
    if (job->harness && symlink(job->harness, link) != 0)
        return hl_fail_errno(error, "cannot make %s", link);
    return write_beside(folder, "usings.cs", job->harness ? usings : "", error) &&
           (job->runtime->is_mono || write_beside(folder, name, configuration, error));
}

static gboolean run_compiler(const Job *job, const char *folder, gboolean is_program, GError **error)
{
    for (;; is_program = TRUE) {
        g_auto(GStrv) argv = command_for(job, is_program, error);
        g_auto(GStrv) environment = hl_dotnet_environment();
        g_autoptr(HlSpawned) spawned =
            argv ? hl_spawn(&(HlSpawn){(const char *const *)argv, environment, folder},
                            job->target->context->sink, error)
                 : NULL;
        if (!spawned || spawned->status == 0)
            return spawned != NULL;
        if (strstr(spawned->out->str, "CS5001"))
            return hl_fail(error, HL_ERROR_FAILED,
                           "%s has no Main method, so it cannot be run\nadd one, or time its [Benchmark] "
                           "methods with `hotloupe bench`",
                           job->target->request.name);
        /* Statements outside any class are allowed only in a program. */
        if (is_program || !strstr(spawned->out->str, "CS8805"))
            return hl_fail(error, HL_ERROR_FAILED, "cannot build %s:\n%s",
                           job->harness ? job->target->request.name : "hotloupe's harness",
                           g_strstrip(g_string_append(spawned->out, spawned->err->str)->str));
    }
}

static char *cache_folder(const char *key)
{
    g_autofree char *digest = hl_digest_words((char *[]){(char *)key, NULL});
    return hl_cache_entry("dotnet", digest);
}

/* A build's folder is named for all that goes into it, and gets that name only when it is whole. */
static char *compile(const Job *job, gboolean is_program, GError **error)
{
    g_auto(GStrv) argv = command_for(job, is_program, error);
    if (!argv)
        return NULL;
    g_autofree char *command = hl_shell_command(argv);
    g_autoptr(GString) key = g_string_new(command);
    g_string_append(key, job->runtime->version);
    for (guint i = 0; i < job->sources->len; i++)
        hl_append_file_stamp(key, job->sources->pdata[i]);
    g_autofree char *folder = cache_folder(key->str);
    g_autofree char *assembly = g_strdup_printf("%s/%s.dll", folder, job->name);
    if (g_file_test(assembly, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&assembly);
    g_autofree char *draft = g_strdup_printf("%s.%08x", folder, g_random_int());
    if (g_mkdir_with_parents(draft, 0700) != 0) {
        hl_fail_errno(error, "cannot make %s", draft);
        hl_add_fix(error, HL_ERROR_FAILED, "set XDG_CACHE_HOME to a folder that you may write to");
        return NULL;
    }
    gboolean is_built = furnish(job, draft, error) && run_compiler(job, draft, is_program, error);
    if (!is_built || g_rename(draft, folder) != 0)
        hl_remove_tree(draft);
    return is_built ? g_steal_pointer(&assembly) : NULL;
}

char *hl_dotnet_build_harness(const HlTarget *target, const HlRuntime *runtime, GError **error)
{
    g_autofree char *entry = hl_find_agent("dotnet/Harness.cs", error);
    if (!entry)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(entry);
    g_autoptr(GPtrArray) sources = files_in(folder, ".cs");
    return compile(&(Job){target, runtime, HARNESS, sources}, TRUE, error);
}

char *hl_dotnet_build_source(const HlTarget *target, const HlRuntime *runtime, gboolean is_program,
                             GError **error)
{
    g_auto(GStrv) flags = hl_split_flags("--cflags", target->request.build.flags, error);
    g_autofree char *harness = flags ? hl_dotnet_build_harness(target, runtime, error) : NULL;
    if (!harness)
        return NULL;
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_ptr_array_add(sources, target->file);
    const char *base = hl_path_base(target->file);
    g_autofree char *name = g_strcanon(g_strndup(base, strlen(base) - strlen(".cs")),
                                       G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    /* A System.cs or netstandard.cs must not take the place of that library. */
    g_autofree char *own_name = g_strconcat(name, ".app", NULL);
    return compile(&(Job){target, runtime, own_name, sources, harness, flags}, is_program, error);
}

char *hl_dotnet_build_project(const HlTarget *target, GError **error)
{
    const HlDotnet *dotnet = target->state;
    if (!dotnet->runtimes->sdk) {
        hl_fail(error, HL_ERROR_FAILED,
                "%s needs the .NET SDK\ninstall it, or set DOTNET_ROOT to where it is", target->request.name);
        return NULL;
    }
    g_auto(GStrv) flags = hl_split_flags("--cflags", target->request.build.flags, error);
    if (!flags)
        return NULL;
    g_autofree char *folder = cache_folder(dotnet->path);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    hl_add_words(words, (char *[]){dotnet->runtimes->sdk_host, "build", dotnet->path, "-c", "Release",
                                   "--artifacts-path", folder, "--disable-build-servers", "-t:Build",
                                   "-getProperty:TargetPath", "-p:DebugType=portable", "-p:UseAppHost=false",
                                   "-p:CopyLocalLockFileAssemblies=true", "-p:NuGetAudit=false", NULL});
    hl_add_words(words, flags);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(GStrv) environment = hl_dotnet_environment();
    g_autofree char *home = g_path_get_dirname(dotnet->path);
    hl_say(target->context->sink, HL_SAY_STATUS, "building %s", hl_path_base(dotnet->path));
    g_autoptr(HlSpawned) spawned =
        hl_spawn(&(HlSpawn){(const char *const *)argv, environment, home}, target->context->sink, error);
    if (!spawned)
        return NULL;
    const char *path = g_strstrip(spawned->out->str);
    if (spawned->status == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_strdup(path);
    hl_fail(error, HL_ERROR_FAILED, "cannot build %s:\n%s", hl_path_base(dotnet->path),
            spawned->status ? g_strstrip(g_string_append(g_string_append_c(spawned->err, '\n'), path)->str)
                            : "it has several target frameworks; choose one, as in --cflags '-f net8.0'");
    return NULL;
}

static gboolean looks_like_part(const char *name)
{
    static const char *const extensions[] = {".dll", ".exe", ".DLL",    ".EXE", ".pdb",
                                             ".mdb", ".so",  ".config", NULL};
    const char *dot = strrchr(name, '.');
    return (dot && g_strv_contains(extensions, dot)) || g_str_has_suffix(name, ".runtimeconfig.json") ||
           g_str_has_suffix(name, ".deps.json") || strcmp(name, "runtimes") == 0;
}

static void add_parts(GStrvBuilder *parts, const char *folder, gsize prefix_length, gboolean takes_all)
{
    g_autoptr(GPtrArray) paths = files_in(folder, "");
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (!takes_all && !looks_like_part(hl_path_base(path)))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_strv_builder_add(parts, path + prefix_length);
        else if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            add_parts(parts, path, prefix_length, TRUE);
    }
}

GStrv hl_dotnet_list_parts(const char *assembly, gboolean is_ours)
{
    g_autofree char *folder = g_path_get_dirname(assembly);
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    add_parts(parts, folder, (gsize)(hl_path_base(assembly) - assembly), is_ours);
    return g_strv_builder_end(parts);
}
