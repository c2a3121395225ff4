/* The table of targets. Those that share a function differ in their seeds. */
#include "fuzz.h"

static const struct {
    const char *name;
    void (*run)(GBytes *input, const HlContext *context);
} targets[] = {
    {"call-frames", fuzz_call_frames}, {"debug-info", fuzz_debug_info}, {"dotnet", fuzz_dotnet},
    {"jitdump", fuzz_jit_log},         {"loupe", fuzz_profile},         {"perf-data", fuzz_profile},
    {"pprof", fuzz_profile},           {"text", fuzz_profile},
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    guint i = 0;
    while (g_strcmp0(targets[i].name, g_getenv("HOTLOUPE_FUZZ_TARGET")) != 0)
        if (++i == G_N_ELEMENTS(targets))
            g_error("HOTLOUPE_FUZZ_TARGET names no target");
    g_autoptr(HlSink) sink = hl_sink_new(NULL, NULL);
    g_autoptr(HlSettings) settings = hl_settings_new();
    hl_settings_set(settings, "annotate.disassemblers", "zydis", NULL, NULL);
    HlContext context = {sink, settings};
    g_autoptr(GBytes) input = g_bytes_new(bytes, size);
    targets[i].run(input, &context);
    return 0;
}
