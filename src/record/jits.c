/* The table of runtimes, and what switches on the log of each. */
#include "record/jits.h"

#include "base/files.h"
#include "base/spawn.h"
#include "base/spelling.h"
#include "target/dotnet/runtimes.h"

#include <unistd.h>

struct HlJitLaunch {
    HlProgram program; /* owns its argv and environment */
    char *folder;
    HlJitSearch search;
};

typedef struct {
    HlJitRuntime id;
    const char *names[3];
    const char *own_choice; /* the option by which a user asks for a jitdump, which then stays */
    gboolean (*prepare)(HlJitLaunch *launch, GStrvBuilder *options, GError **error);
} Runtime;

static void prepend(HlProgram *program, const char *variable, const char *separator, const char *value)
{
    const char *old = g_environ_getenv(program->environment, variable);
    g_autofree char *list = g_strjoin(separator, value, old && *old ? old : NULL, NULL);
    program->environment = g_environ_setenv(program->environment, variable, list, TRUE);
}

/* Through a link, as LD_PRELOAD has no quoting for the folder in which we are installed. */
static gboolean preload_agent(HlJitLaunch *launch, GError **error)
{
    g_autofree char *agent = hl_find_agent("libhotloupe-jit.so", error);
    if (!agent)
        return FALSE;
    g_autofree char *link = g_build_filename(launch->folder, hl_path_base(agent), NULL);
    if (symlink(agent, link) != 0)
        return hl_fail_errno(error, "cannot make %s", link);
    prepend(&launch->program, "LD_PRELOAD", ":", strpbrk(agent, " :$") ? link : agent);
    return TRUE;
}

static gboolean prepare_dotnet(HlJitLaunch *launch, GStrvBuilder *options, GError **error)
{
    HlProgram *program = &launch->program;
    program->environment = hl_dotnet_log_code(program->environment, launch->folder);
    if (g_environ_getenv(program->environment, "DOTNET_EnableEventPipe")) {
        hl_warn(launch->search.context->sink, "jit-log",
                "DOTNET_EnableEventPipe is set, so hotloupe gets none of .NET's events, and no source lines");
        return TRUE;
    }
    program->environment = hl_dotnet_log_events(program->environment, launch->folder, 0);
    launch->search.events_folder = launch->folder;
    return TRUE;
}

static gboolean prepare_mono(HlJitLaunch *launch, GStrvBuilder *options, GError **error)
{
    if (!preload_agent(launch, error))
        return FALSE;
    prepend(&launch->program, "MONO_DEBUG", ",", "disable_omit_fp");
    hl_add_words(options, (char *[]){"--debug", "-O=-aot", NULL});
    hl_add_word(options, "--profile=hotloupe:%s", launch->folder);
    return TRUE;
}

static gboolean prepare_node(HlJitLaunch *launch, GStrvBuilder *options, GError **error)
{
    hl_add_words(options, (char *[]){"--perf-prof", "--interpreted-frames-native-stack",
                                     "--no-logfile-per-isolate", NULL});
    hl_add_word(options, "--logfile=%s/v8.log", launch->folder);
    return preload_agent(launch, error);
}

static gboolean has_argument(const HlProgram *program, const char *word)
{
    return g_strv_contains((const char *const *)program->argv, word);
}

/* Before 3.12, CPython ignores this option. */
static gboolean prepare_python(HlJitLaunch *launch, GStrvBuilder *options, GError **error)
{
    const HlProgram *program = &launch->program;
    gboolean has_dump = has_argument(program, "perf_jit") || has_argument(program, "-Xperf_jit") ||
                        g_environ_getenv(program->environment, "PYTHON_PERF_JIT_SUPPORT");
    gboolean has_map = has_argument(program, "perf") || has_argument(program, "-Xperf") ||
                       g_environ_getenv(program->environment, "PYTHONPERFSUPPORT");
    launch->search.removes_dumps = FALSE;
    launch->search.removes_maps = !has_dump && !has_map;
    if (!has_dump)
        hl_add_words(options, (char *[]){"-X", "perf", NULL});
    return !has_dump || preload_agent(launch, error);
}

static gboolean prepare_java(HlJitLaunch *launch, GStrvBuilder *options, GError **error)
{
    g_autofree char *agent = hl_find_agent("libhotloupe-jit.so", error);
    if (!agent)
        return FALSE;
    hl_add_word(options, "-agentpath:%s=%s", agent, launch->folder);
    g_strv_builder_add(options, "-XX:+PreserveFramePointer");
    return TRUE;
}

static const Runtime runtimes[] = {
    {HL_ON_DOTNET, {"dotnet"}, NULL, prepare_dotnet},
    {HL_ON_MONO, {"mono", "mono-sgen"}, NULL, prepare_mono},
    {HL_ON_NODE, {"node", "nodejs"}, "--perf-prof", prepare_node},
    {HL_NO_JIT, {"python", "python3*"}, NULL, prepare_python},
    {HL_ON_JVM, {"java"}, NULL, prepare_java},
};

static const Runtime *runtime_of(const HlProgram *program)
{
    /* A published .NET program has a launcher of its own. */
    g_autofree char *configuration = g_strconcat(program->path, ".runtimeconfig.json", NULL);
    const char *name =
        g_file_test(configuration, G_FILE_TEST_EXISTS) ? "dotnet" : hl_path_base(program->path);
    for (guint i = 0; i < G_N_ELEMENTS(runtimes); i++)
        for (const char *const *pattern = runtimes[i].names; *pattern; pattern++)
            if (hl_wildcard_matches(*pattern, name) && !strstr(name, "-config"))
                return &runtimes[i];
    return NULL;
}

HlJitRuntime hl_jit_runtime_of_program(const HlProgram *program)
{
    const Runtime *runtime = runtime_of(program);
    return runtime ? runtime->id : HL_NO_JIT;
}

void hl_warn_of_unseen_jit(const HlProgram *program, const char *command, HlSink *sink)
{
    const Runtime *runtime = runtime_of(program);
    if (runtime && runtime->id != HL_NO_JIT)
        hl_warn(
            sink, "jit-unseen",
            "`%s` does not see JIT code: it shows only the runtime's native code, and none of the functions "
            "that %s compiles\n`hotloupe cpu` and `hotloupe wall` see those functions",
            command, runtime->names[0]);
}

void hl_warn_of_unseen_managed_heap(const HlProgram *program, HlSink *sink)
{
    HlJitRuntime runtime = hl_jit_runtime_of_program(program);
    if (runtime == HL_ON_DOTNET || runtime == HL_ON_MONO)
        hl_warn(
            sink, "managed-unseen",
            "the managed heap was not seen, so these figures are only of what the runtime takes from malloc\n"
            "%s; if these figures are what you want, pass --native",
            runtime == HL_ON_MONO ? "run the program on .NET, where it can be seen"
                                  : "leave out --unused, --sample and --push to see it");
}

static void prepare(HlJitLaunch *launch, const Runtime *runtime, const HlProgram *program)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, program->argv[0]);
    launch->program = *program;
    launch->program.environment = program->environment ? g_strdupv(program->environment) : g_get_environ();
    launch->search.removes_dumps = !runtime->own_choice || !has_argument(program, runtime->own_choice);
    launch->folder = g_dir_make_tmp("hotloupe-XXXXXX", &cause);
    if (!launch->folder || !runtime->prepare(launch, argv, &cause))
        hl_warn(launch->search.context->sink, "jit-log", "the code that %s generates will have no names: %s",
                runtime->names[0], cause ? cause->message : "");
    hl_add_words(argv, program->argv + 1);
    launch->program.argv = g_strv_builder_end(argv);
}

HlJitLaunch *hl_jit_launch_new(const HlProgram **program, HlMachine *machine, const HlContext *context)
{
    HlJitLaunch *launch = g_new0(HlJitLaunch, 1);
    /* Files are stamped by a coarser clock, which may still show the second before. */
    launch->search = (HlJitSearch){context, *program ? g_get_real_time() / G_USEC_PER_SEC - 1 : 0};
    const Runtime *runtime = *program ? runtime_of(*program) : NULL;
    if (runtime) {
        prepare(launch, runtime, *program);
        *program = &launch->program;
    }
    hl_machine_follow_jits(machine, &launch->search);
    return launch;
}

const char *hl_jit_launch_events_folder(const HlJitLaunch *launch)
{
    return launch->search.events_folder;
}

void hl_jit_launch_free(HlJitLaunch *launch)
{
    if (launch->folder)
        hl_remove_tree(launch->folder);
    g_free(launch->folder);
    g_strfreev(launch->program.argv);
    g_strfreev(launch->program.environment);
    g_free(launch);
}
