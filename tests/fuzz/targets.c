/* The table of targets. Those that share a function differ in their seeds. */
#include "fuzz.h"

#include <unistd.h>

static const struct {
    const char *name;
    void (*run)(GBytes *input, const HlContext *context);
} targets[] = {
    {"call-frames", fuzz_call_frames}, {"callgrind", fuzz_callgrind}, {"debug-info", fuzz_debug_info},
    {"dotnet", fuzz_dotnet},           {"dwp", fuzz_package},         {"jitdump", fuzz_jit_log},
    {"jump-tables", fuzz_jump_tables}, {"loupe", fuzz_profile},       {"perf-data", fuzz_profile},
    {"pprof", fuzz_profile},           {"remarks", fuzz_remarks},     {"text", fuzz_profile},
};

char *fuzz_write_file(HlCursor contents, const char *suffix)
{
    g_autofree char *pattern = g_strconcat("hotloupe-fuzz-XXXXXX", suffix, NULL);
    char *path = NULL;
    int fd = g_file_open_tmp(pattern, &path, NULL);
    if (write(fd, contents.bytes, contents.size) != (gssize)contents.size)
        g_error("cannot write a temporary file");
    close(fd);
    return path;
}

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
