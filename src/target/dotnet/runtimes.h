/* The .NET and Mono runtimes that are installed. */
#pragma once

#include "arch/arch.h"
#include "base/context.h"

typedef struct {
    char *name;  /* as --runtime takes it: net10, mono, mono-x86 */
    char *title; /* for people: ".NET 10.0.2" */
    char *version;
    guint major;
    gboolean is_mono;
    const HlArch *arch;
    char *program;
    char *libraries; /* the folder of its class library */
} HlRuntime;

typedef struct {
    GPtrArray *all; /* HlRuntime: .NET from the newest down, then Mono */
    char *sdk_host; /* the `dotnet` of the newest SDK, or NULL */
    char *sdk;      /* its folder */
    char *mcs;      /* Mono's compiler, or NULL */
} HlRuntimes;

HlRuntimes *hl_runtimes_find(const HlContext *context);
void hl_runtimes_free(HlRuntimes *runtimes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlRuntimes, hl_runtimes_free)

/* Besides their own names, `net` is the newest .NET, and `framework` and `framework-x86` are Mono. */
const HlRuntime *hl_runtime_named(const HlRuntimes *runtimes, const char *name, GError **error);

/* Whether the assembly is part of the runtime's own class library. */
gboolean hl_runtime_has_library(const HlRuntime *runtime, const char *assembly);

/* Our environment, with the SDK's telemetry and greetings switched off. */
GStrv hl_dotnet_environment(void);

/* Has .NET log its code to a jitdump in `folder`. Takes `environment`, and gives the new one. */
GStrv hl_dotnet_log_code(GStrv environment, const char *folder);

/* The same for its events: those that give source lines, and those of `more_keywords`, which get stacks. */
GStrv hl_dotnet_log_events(GStrv environment, const char *folder, guint64 more_keywords);
