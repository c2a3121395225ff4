/* What the parts of the C# target share. */
#pragma once

#include "base/process.h"
#include "base/spawn.h"
#include "module/jit/jit.h"
#include "target/dotnet/runtimes.h"
#include "target/kind.h"
#include "target/members.h"

/* Earlier ones lack the events from which the harness learns of code. */
#define HL_OLDEST_DOTNET 6

typedef enum { HL_DOTNET_SOURCE, HL_DOTNET_PROJECT, HL_DOTNET_ASSEMBLY } HlDotnetForm;

/* An HlTarget's state. */
typedef struct {
    HlDotnetForm form;
    char *path;
    char *assembly; /* of a project, once it is built */
    HlRuntimes *runtimes;
    HlDocument *catalog; /* the harness's list, which holds the strings of `methods` */
    GArray *methods;
    GStringChunk *strings;
} HlDotnet;

/* These give the path of an assembly, from the cache if it is there. */
char *hl_dotnet_build_harness(const HlTarget *target, const HlRuntime *runtime, GError **error);
char *hl_dotnet_build_source(const HlTarget *target, const HlRuntime *runtime, gboolean is_program,
                             GError **error);
char *hl_dotnet_build_project(const HlTarget *target, GError **error);

/* The files of an assembly's build, relative to its folder and in order. Unless the folder `is_ours`, it may
 * hold anything else too, and only what looks like code or configuration counts. */
GStrv hl_dotnet_list_parts(const char *assembly, gboolean is_ours);

/* Builds the target for the runtime, to run under the harness. */
HlProgram *hl_dotnet_harness(HlTarget *target, const HlRuntime *runtime, GError **error);

/* The `generate` of the kind. A method that does not run well is compiled without tiers instead. */
HlGeneratedCode *hl_dotnet_generate(HlTarget *target, const HlFunction *method, HlRecipe recipe,
                                    GError **error);

/* Whether `name` asks for .NET Framework, for which Mono stands in. */
static inline gboolean hl_names_framework(const char *name)
{
    return g_str_has_prefix(name, "framework");
}

/* A harness that has reported, and waits. */
typedef struct {
    HlProcess process;
    gboolean has_ended;
    gboolean is_mono;
    char *folder;
    HlJit *jit;
    HlDocument *report;
} HlHarnessRun;

/* `words` go after the report's path. An error in the report is given as one; a crash has the code
 * HL_ERROR_CANNOT_RUN. */
HlHarnessRun *hl_harness_run(HlTarget *target, const HlRuntime *runtime, const char *command,
                             char *const *words, GError **error);
void hl_harness_run_free(HlHarnessRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlHarnessRun, hl_harness_run_free)

static inline gint64 hl_member_number(json_object *object, const char *key)
{
    return json_object_get_int64(json_object_object_get(object, key));
}
