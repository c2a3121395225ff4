/* frames FILE: for each hex address on standard input, prints its inline chain, innermost first, as lines
 * of "linker's name or name <tab> file <tab> line", and then an empty line. */
#include "module/elf/elf.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    g_autoptr(HlSink) sink = hl_sink_new(NULL, NULL);
    g_autoptr(HlSettings) settings = hl_settings_new();
    g_autoptr(GError) error = NULL;
    HlContext context = {sink, settings};
    g_autoptr(HlModule) module = hl_elf_module_open(argc > 1 ? argv[1] : "", &context, &error);
    if (!module) {
        g_printerr("%s\n", error->message);
        return 1;
    }
    g_autoptr(GArray) frames = hl_array_new(HlFrame);
    for (char line[64]; fgets(line, sizeof line, stdin); putchar('\n')) {
        hl_module_frames(module, g_ascii_strtoull(line, NULL, 16), frames);
        for (guint i = 0; i < frames->len; i++) {
            const HlFrame *frame = hl_at(frames, HlFrame, i);
            const HlFunction *function = frame->function;
            printf("%s\t%s\t%u\n", function->linkage ? function->linkage : function->name,
                   frame->file ? frame->file : "", frame->line);
        }
    }
    return 0;
}
