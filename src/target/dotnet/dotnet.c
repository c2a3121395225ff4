/* C# as a kind of target: a source file, a project or a built assembly. Its variants are runtimes. */
#include "base/files.h"
#include "module/clr/names.h"
#include "target/dotnet/private.h"

/* Files that come from Windows may have it in capitals. */
static gboolean has_extension(const char *name, const char *extension)
{
    const char *dot = strrchr(name, '.');
    return dot && g_ascii_strcasecmp(dot, extension) == 0;
}

/* The project in a folder; NULL unless there is exactly one. */
static char *project_in(const char *folder, guint *count)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autofree char *project = NULL;
    *count = 0;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (has_extension(name, ".csproj") && ++*count == 1)
            project = g_build_filename(folder, name, NULL);
    return *count == 1 ? g_steal_pointer(&project) : NULL;
}

static gboolean is_assembly(const char *name)
{
    g_autoptr(GBytes) bytes = has_extension(name, ".dll") || has_extension(name, ".exe")
                                  ? hl_map_file(name, G_MAXUINT32, NULL, NULL)
                                  : NULL;
    return bytes && g_bytes_get_size(bytes) > 2 && memcmp(g_bytes_get_data(bytes, NULL), "MZ", 2) == 0;
}

static gboolean claims(const HlTargetRequest *request)
{
    guint projects;
    g_free(project_in(request->name, &projects));
    return projects > 0 || is_assembly(request->name) ||
           (!g_file_test(request->name, G_FILE_TEST_IS_DIR) &&
            (has_extension(request->name, ".cs") || has_extension(request->name, ".csproj")));
}

static gboolean open_dotnet(HlTarget *target, GError **error)
{
    const char *name = target->request.name;
    const HlBuildOptions *build = &target->request.build;
    guint projects;
    g_autofree char *project = project_in(name, &projects);
    if (projects > 1)
        return hl_fail(error, HL_ERROR_FAILED, "%s has %u projects\nname one .csproj file", name, projects);
    if (!project && !g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return hl_fail(error, HL_ERROR_NOT_FOUND, "there is no file %s\ncheck the path", name);
    if (hl_build_options_name_cargo(build) || build->triple || build->cpu || build->with)
        return hl_fail(error, HL_ERROR_USAGE,
                       "%s is for .NET, so the only build options that apply are --runtime and --cflags",
                       name);
    HlDotnet *dotnet = target->state = g_new0(HlDotnet, 1);
    dotnet->path = g_canonicalize_filename(project ? project : name, NULL);
    dotnet->form = has_extension(dotnet->path, ".cs")       ? HL_DOTNET_SOURCE
                   : has_extension(dotnet->path, ".csproj") ? HL_DOTNET_PROJECT
                                                            : HL_DOTNET_ASSEMBLY;
    dotnet->strings = g_string_chunk_new(4096);
    dotnet->runtimes = hl_runtimes_find(target->context);
    target->file = dotnet->form == HL_DOTNET_SOURCE ? g_strdup(dotnet->path) : NULL;
    hl_push(target->units, HlUnit, g_strdup(name));
    if (dotnet->runtimes->all->len == 0)
        return hl_fail(
            error, HL_ERROR_FAILED,
            "%s needs .NET or Mono, and neither is installed\ninstall the .NET SDK and set DOTNET_ROOT, or "
            "on Debian and Ubuntu: sudo apt install mono-runtime mono-mcs",
            name);
    if (dotnet->form != HL_DOTNET_SOURCE)
        dotnet->assembly = dotnet->form == HL_DOTNET_PROJECT ? hl_dotnet_build_project(target, error)
                                                             : g_strdup(dotnet->path);
    return dotnet->form == HL_DOTNET_SOURCE || dotnet->assembly;
}

/* What a built assembly belongs to or was made for, else the newest for which there is a compiler. */
static const HlRuntime *likeliest_runtime(const HlDotnet *dotnet)
{
    const HlRuntime *runtime = NULL;
    for (guint i = 0; dotnet->assembly && i < dotnet->runtimes->all->len; i++)
        if (hl_runtime_has_library(dotnet->runtimes->all->pdata[i], dotnet->assembly))
            return dotnet->runtimes->all->pdata[i];
    if (dotnet->assembly) {
        g_autofree char *path =
            g_strdup_printf("%.*s.runtimeconfig.json", (int)strlen(dotnet->assembly) - 4, dotnet->assembly);
        g_autoptr(HlDocument) configuration = json_object_from_file(path);
        const char *moniker = hl_member_text(json_object_object_get(configuration, "runtimeOptions"), "tfm");
        runtime = hl_runtime_named(
            dotnet->runtimes, !configuration && has_extension(dotnet->assembly, ".exe") ? "mono" : moniker,
            NULL);
    }
    if (!runtime && !dotnet->runtimes->sdk)
        runtime = hl_runtime_named(dotnet->runtimes, "mono", NULL);
    return runtime ? runtime : dotnet->runtimes->all->pdata[0];
}

static void add_once(GPtrArray *names, const char *name)
{
    if (*name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, g_strdup(name));
}

static GStrv finish_names(GPtrArray *names)
{
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

/* The names that --runtime gives; without it, the likeliest runtime's. */
static GStrv named_runtimes(const HlTarget *target)
{
    const HlDotnet *dotnet = target->state;
    g_autofree char *list =
        g_ascii_strdown(target->request.build.runtime ? target->request.build.runtime : "", -1);
    g_auto(GStrv) words = g_strsplit_set(list, ", ", -1);
    GPtrArray *names = g_ptr_array_new();
    for (char **word = words; *word; word++) {
        if (strcmp(*word, "all") != 0)
            add_once(names, *word);
        for (guint i = 0; strcmp(*word, "all") == 0 && i < dotnet->runtimes->all->len; i++)
            add_once(names, ((const HlRuntime *)dotnet->runtimes->all->pdata[i])->name);
    }
    if (names->len == 0)
        add_once(names, likeliest_runtime(dotnet)->name);
    return finish_names(names);
}

/* Those of --runtime, or of the job attributes, or else the likeliest one. They need not be installed. */
static GStrv chosen_runtimes(const HlTarget *target)
{
    const HlDotnet *dotnet = target->state;
    if (target->request.build.runtime || !hl_member_at(dotnet->catalog, "jobs", 0))
        return named_runtimes(target);
    GPtrArray *names = g_ptr_array_new();
    json_object *job;
    for (gsize i = 0; (job = hl_member_at(dotnet->catalog, "jobs", i)); i++) {
        g_autoptr(GError) absence = NULL;
        const HlRuntime *runtime = hl_runtime_named(dotnet->runtimes, hl_text_of(job), &absence);
        if (runtime)
            add_once(names, hl_names_framework(hl_text_of(job)) ? hl_text_of(job) : runtime->name);
        else
            hl_warn(target->context->sink, "runtime-missing", "a job is unavailable: %s", absence->message);
    }
    if (names->len == 0)
        add_once(names, likeliest_runtime(dotnet)->name);
    return finish_names(names);
}

static char *assembly_for(const HlTarget *target, const HlRuntime *runtime, gboolean is_program,
                          GError **error)
{
    const HlDotnet *dotnet = target->state;
    return dotnet->assembly ? g_strdup(dotnet->assembly)
                            : hl_dotnet_build_source(target, runtime, is_program, error);
}

HlProgram *hl_dotnet_harness(HlTarget *target, const HlRuntime *runtime, GError **error)
{
    if (!runtime->is_mono && runtime->major < HL_OLDEST_DOTNET) {
        hl_fail(error, HL_ERROR_FAILED, "%s is too old: hotloupe needs .NET %d or later", runtime->title,
                HL_OLDEST_DOTNET);
        return NULL;
    }
    g_autofree char *assembly = assembly_for(target, runtime, FALSE, error);
    g_autofree char *harness = assembly ? hl_dotnet_build_harness(target, runtime, error) : NULL;
    HlProgram *program =
        harness ? hl_program_new(target, runtime->program, NULL, (char *[]){harness, assembly, NULL}) : NULL;
    if (!program)
        return NULL;
    program->assembly = g_steal_pointer(&assembly);
    /* Methods then move up a tier as soon as they have been called often enough. */
    program->environment =
        g_environ_setenv(hl_dotnet_environment(), "DOTNET_TC_CallCountingDelayMs", "0", TRUE);
    return program;
}

/* A state machine is listed through its method. Only a bench needs its parts too, for their IL. */
static void add_method(HlDotnet *dotnet, json_object *item)
{
    g_auto(HlManagedName) written = hl_managed_name_parse(hl_member_text(item, "compiled"));
    json_object *digest = json_object_object_get(item, "digest");
    json_object *first = json_object_object_get(item, "first");
    gboolean is_compilers = !first && strstr(hl_member_text(item, "compiled"), "+<>c::.");
    if (is_compilers || (written.machine && !digest))
        return;
    HlFunction function = {.name = hl_member_text(item, "name"),
                           .instance = hl_member_text(item, "instance"),
                           .signature = hl_member_text(item, "signature"),
                           .file = first ? hl_member_text(first, "file") : NULL,
                           .line = (guint32)hl_member_number(first, "line"),
                           .language = HL_LANGUAGE_CSHARP,
                           .origin = HL_ORIGIN_OWN};
    if (*written.compiled == '<') {
        g_autofree char *lambda = written.is_lambda ? hl_closure_name(written.name, function.line) : NULL;
        function.name = hl_intern(dotnet->strings, lambda ? lambda : written.name);
        function.closure_depth = (guint8)written.is_lambda;
        function.linkage = function.instance;
        function.instance = function.name;
    }
    hl_push(dotnet->methods, HlDeclaration, function,
            (guint32)hl_member_number(json_object_object_get(item, "last"), "line"),
            json_object_get_boolean(json_object_object_get(item, "benchmark")),
            hl_intern(dotnet->strings, written.name), (guint32)hl_member_number(digest, "instructions"),
            (guint32)hl_member_number(digest, "hash"));
}

static void warn_of_ignored_attributes(const HlTarget *target)
{
    const HlDotnet *dotnet = target->state;
    json_object *item;
    for (gsize i = 0; (item = hl_member_at(dotnet->catalog, "ignored", i)); i++)
        hl_warn(target->context->sink, "attribute-ignored",
                "%s is not supported, so the results may differ from BenchmarkDotNet's", hl_text_of(item));
}

/* Any runtime can tell. The error is that of the first. */
static GArray *list_methods(HlTarget *target, GError **error)
{
    HlDotnet *dotnet = target->state;
    g_auto(GStrv) names = named_runtimes(target);
    gboolean is_for_bench = target->request.purpose == HL_PURPOSE_BENCH;
    g_autoptr(GError) first_error = NULL;
    for (char **name = names; *name && !dotnet->methods; name++) {
        GError **cause = first_error ? NULL : &first_error;
        const HlRuntime *runtime = hl_runtime_named(dotnet->runtimes, *name, cause);
        g_autoptr(HlHarnessRun) run =
            runtime ? hl_harness_run(target, runtime, is_for_bench ? "digest" : "list", NULL, cause) : NULL;
        if (!run)
            continue;
        dotnet->catalog = g_steal_pointer(&run->report);
        dotnet->methods = hl_array_new(HlDeclaration);
        json_object *item;
        for (gsize i = 0; (item = hl_member_at(dotnet->catalog, "methods", i)); i++)
            add_method(dotnet, item);
        if (is_for_bench)
            warn_of_ignored_attributes(target);
    }
    if (!dotnet->methods)
        hl_fail(error, HL_ERROR_FAILED, "%s", first_error ? first_error->message : "no runtime is named");
    return dotnet->methods;
}

static GStrv variants(HlTarget *target, GError **error)
{
    return list_methods(target, error) ? chosen_runtimes(target) : NULL;
}

static HlProgram *build_program(HlTarget *target, const HlRuntime *runtime, GError **error)
{
    g_autofree char *assembly = assembly_for(target, runtime, TRUE, error);
    if (!assembly)
        return NULL;
    char *on_dotnet[] = {"exec", "--fx-version", runtime->version, assembly, NULL};
    HlProgram *program = hl_program_new(target, runtime->program, NULL,
                                        runtime->is_mono ? (char *[]){assembly, NULL} : on_dotnet);
    program->runner = "command";
    program->assembly = g_steal_pointer(&assembly);
    return program;
}

static gboolean has_benchmarks(const HlDotnet *dotnet)
{
    for (guint i = 0; dotnet->methods && i < dotnet->methods->len; i++)
        if (hl_at(dotnet->methods, HlDeclaration, i)->is_benchmark)
            return TRUE;
    return FALSE;
}

static HlProgram *build_benchmarks(HlTarget *target, const HlRuntime *runtime, GError **error)
{
    if (*target->request.arguments) {
        hl_fail(error, HL_ERROR_USAGE,
                "[Benchmark] methods take no arguments after --\nchoose among them with --filter");
        return NULL;
    }
    HlProgram *program = hl_dotnet_harness(target, runtime, error);
    if (!program)
        return NULL;
    program->runner = "dotnet";
    /* .NET leaves its debugger's pipes and its diagnostic socket behind if it crashes or is killed. */
    program->environment = g_environ_setenv(program->environment, "DOTNET_EnableDiagnostics", "0", TRUE);
    return program;
}

static HlProgram *build(HlTarget *target, const HlUnit *unit, HlRecipe recipe, GError **error)
{
    const HlDotnet *dotnet = target->state;
    g_auto(GStrv) named = named_runtimes(target);
    if (!recipe.variant && named[1]) {
        hl_fail(error, HL_ERROR_USAGE, "--runtime: a program runs on one runtime at a time");
        return NULL;
    }
    const char *name = recipe.variant ? recipe.variant : named[0];
    const HlRuntime *runtime = hl_runtime_named(dotnet->runtimes, name, error);
    if (!runtime)
        return NULL;
    gboolean is_for_bench = target->request.purpose == HL_PURPOSE_BENCH;
    if (is_for_bench && hl_names_framework(name))
        hl_warn(target->context->sink, "stand-in", "%s is %s: .NET Framework exists only on Windows", name,
                runtime->title);
    if (!is_for_bench)
        return build_program(target, runtime, error);
    if (!list_methods(target, error))
        return NULL;
    HlProgram *program = has_benchmarks(dotnet) ? build_benchmarks(target, runtime, error)
                                                : build_program(target, runtime, error);
    if (!program)
        return NULL;
    program->parts = hl_dotnet_list_parts(program->assembly, dotnet->form != HL_DOTNET_ASSEMBLY);
    if (!runtime->is_mono && !has_benchmarks(dotnet))
        program->harness = hl_dotnet_build_harness(target, runtime, NULL);
    return program;
}

static void inputs(const HlTarget *target, GPtrArray *paths)
{
    const HlDotnet *dotnet = target->state;
    add_once(paths, dotnet->path);
    for (guint i = 0; dotnet->methods && i < dotnet->methods->len; i++)
        if (hl_at(dotnet->methods, HlDeclaration, i)->function.file)
            add_once(paths, hl_at(dotnet->methods, HlDeclaration, i)->function.file);
}

static void free_dotnet(gpointer state)
{
    HlDotnet *dotnet = state;
    g_clear_pointer(&dotnet->methods, g_array_unref);
    json_object_put(dotnet->catalog);
    g_string_chunk_free(dotnet->strings);
    hl_runtimes_free(dotnet->runtimes);
    g_free(dotnet->assembly);
    g_free(dotnet->path);
    g_free(dotnet);
}

const HlTargetKind hl_dotnet_target = {claims,      open_dotnet, build,        inputs,
                                       free_dotnet, variants,    list_methods, hl_dotnet_generate};
