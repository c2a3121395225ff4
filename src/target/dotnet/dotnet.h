/* A TARGET in C#: a source file, a project or a built assembly, and the harness that runs inside a runtime.
 */
#pragma once

#include "base/spawn.h"
#include "module/jit/jit.h"
#include "target/dotnet/runtimes.h"
#include "target/target.h"

gboolean hl_target_is_dotnet(const HlTarget *target);
const HlRuntimes *hl_dotnet_runtimes(const HlTarget *target);

typedef struct {
    HlFunction function; /* its instance identifies it to the harness */
    guint32 last_line;
    gboolean is_benchmark;
} HlMethod;

/* HlMethod, in the order of the source; the target owns them. This builds it. */
GArray *hl_dotnet_methods(HlTarget *target, GError **error);

/* The names of the runtimes to use: those of --runtime, or of the job attributes, or else the likeliest one.
 * They need not be installed. After hl_dotnet_methods. */
GStrv hl_dotnet_chosen_runtimes(const HlTarget *target);

/* These build the target for the runtime: to run by itself, or under the harness, as `bench` needs it. */
HlProgram *hl_dotnet_program(HlTarget *target, const HlRuntime *runtime, GError **error);
HlProgram *hl_dotnet_harness(HlTarget *target, const HlRuntime *runtime, GError **error);

/* A method's code, in a runtime that lives as long as this does. */
typedef struct {
    GPtrArray *bodies; /* HlBody: one for each tier, the last being the one that stays */
    char *remark;      /* how it came to be compiled, if that may have shaped it; or NULL */
    gpointer state;
} HlJitted;

/* `types` are those of a generic, separated by commas. A method that does not run well, and any unless
 * `runs`, is compiled without tiers instead. */
HlJitted *hl_dotnet_jit(HlTarget *target, const HlRuntime *runtime, const HlMethod *method, const char *types,
                        gboolean runs, GError **error);
void hl_jitted_free(HlJitted *jitted);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlJitted, hl_jitted_free)
