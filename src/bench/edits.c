/* Debug info says where a function starts, but not where it ends. Its text is taken to run up to the last
 * closing brace before the next function of its file. */
#include "bench/edits.h"

#include "module/elf/elf.h"
#include "module/find.h"

static int by_place(gconstpointer a, gconstpointer b)
{
    const HlFunction *left = *(const HlFunction *const *)a;
    const HlFunction *right = *(const HlFunction *const *)b;
    int order = strcmp(left->file, right->file);
    return order ? order : HL_COMPARE(left->line, right->line);
}

/* The line at which the next function starts. A closure is a part of the function around it. */
static guint32 next_start(GPtrArray *functions, guint index)
{
    const HlFunction *function = functions->pdata[index];
    for (guint i = index + 1; i < functions->len; i++) {
        const HlFunction *next = functions->pdata[i];
        if (strcmp(next->file, function->file) != 0)
            break;
        if (next->line > function->line && next->closure_depth == 0)
            return next->line;
    }
    return G_MAXUINT32;
}

static guint32 digest_text(HlSource *source, guint32 first, guint32 end)
{
    guint32 running = 0;
    guint32 digest = 0;
    const char *line;
    for (guint32 number = first; number < end && (line = hl_source_line(source, number)); number++) {
        running = 31 * running + g_str_hash(line + strspn(line, " \t"));
        if (strchr(line, '}'))
            digest = running;
    }
    return digest;
}

void hl_add_source_digests(json_object *digests, HlModule *module)
{
    g_autoptr(GPtrArray) matches = hl_module_list_own(module);
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (guint i = 0; i < matches->len; i++) {
        const HlFunction *function = ((const HlMatch *)matches->pdata[i])->function;
        if (function->file && function->line && function->closure_depth == 0)
            g_ptr_array_add(functions, (gpointer)function);
    }
    g_ptr_array_sort(functions, by_place);
    for (guint i = 0; i < functions->len; i++) {
        const HlFunction *function = functions->pdata[i];
        HlSource *source = hl_module_source(module, function->file);
        if (!source || source->modified > hl_elf_module_file(module)->modified)
            continue;
        /* Overloads share a name, and so a sum. */
        g_autofree char *name = hl_function_lasting_name(function);
        gint64 others = json_object_get_int64(json_object_object_get(digests, name));
        gint64 digest = digest_text(source, function->line, next_start(functions, i));
        json_object_object_add(digests, name, json_object_new_int64(others + digest));
    }
}

gboolean hl_was_edited(json_object *old_digests, json_object *new_digests, const char *name)
{
    json_object *old = json_object_object_get(old_digests, name);
    json_object *new = json_object_object_get(new_digests, name);
    return old && new && !json_object_equal(old, new);
}
