/* `bench` on C#: the runtimes race each other. */
#include "cli/bench/private.h"
#include "target/dotnet/dotnet.h"

static HlProgram *program_on(HlTarget *target, const char *name, gboolean has_benchmarks, GError **error)
{
    const HlRuntime *runtime = hl_runtime_named(hl_dotnet_runtimes(target), name, error);
    HlProgram *program = !runtime         ? NULL
                         : has_benchmarks ? hl_dotnet_harness(target, runtime, error)
                                          : hl_dotnet_program(target, runtime, error);
    /* .NET leaves its debugger's pipes and its diagnostic socket behind if it crashes or is killed. */
    if (program && has_benchmarks)
        hl_program_set_variable(program, "DOTNET_EnableDiagnostics", "0");
    if (program && g_str_has_prefix(name, "framework"))
        hl_warn(target->context->sink, "stand-in", "%s is %s: .NET Framework exists only on Windows", name,
                runtime->title);
    return program;
}

/* A runtime that cannot even name the benchmarks would end the race for all. */
static gboolean answers(const HlBench *bench, const HlProgram *program, GError **error)
{
    g_autoptr(GPtrArray) names = hl_harness_runner.list(program, bench->interrupts, error);
    return names != NULL;
}

gboolean hl_bench_enter_managed(HlBench *bench, HlTarget *target, GError **error)
{
    if (bench->save || bench->baseline || bench->against || bench->counts_allocations ||
        bench->diffs_profiles)
        return hl_fail(error, HL_ERROR_USAGE,
                       "--save, --baseline, --against, --heap and --profile-diff are not for C#\n"
                       "its benchmarks are compared across --runtime, and their bytes are always counted");
    GArray *methods = hl_dotnet_methods(target, error);
    if (!methods)
        return FALSE;
    gboolean has_benchmarks = FALSE;
    for (guint i = 0; i < methods->len; i++)
        has_benchmarks |= hl_at(methods, HlMethod, i)->is_benchmark;
    if (has_benchmarks && *target->request.arguments)
        return hl_fail(error, HL_ERROR_USAGE,
                       "[Benchmark] methods take no words after --\nchoose among them with --filter");
    bench->runner = has_benchmarks ? hl_harness_runner.name : hl_command_runner.name;
    g_autoptr(HlProgram) prepare =
        hl_bench_resolve(bench, bench->prepares->len ? bench->prepares->pdata[0] : NULL, error);
    g_auto(GStrv) names = hl_dotnet_chosen_runtimes(target);
    g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func((GDestroyNotify)hl_program_free);
    g_autoptr(GArray) entrants = hl_array_new(HlEntrant);
    for (char **name = names; *name && !*error; name++) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(HlProgram) program = program_on(target, *name, has_benchmarks, names[1] ? &cause : error);
        if (program && (!has_benchmarks || !names[1] || answers(bench, program, &cause))) {
            hl_push(entrants, HlEntrant, program, *name, prepare);
            g_ptr_array_add(programs, g_steal_pointer(&program));
        } else if (cause) {
            hl_warn(target->context->sink, "runtime-failed", "%s: %s", *name, cause->message);
            bench->cli->status = HL_EXIT_FAILED;
        }
    }
    return !*error && (entrants->len == 0 || hl_bench_enter(bench, hl_at(entrants, HlEntrant, 0),
                                                            entrants->len, NULL, NULL, error));
}
