/* Finds an identifier in a unit's files. */
#include "target/mentions.h"

#include "base/files.h"
#include "module/source.h"

void hl_mention_clear(HlMention *mention)
{
    g_clear_pointer(&mention->file, g_free);
}

static gboolean is_build_folder(const char *folder)
{
    static const char *const signs[] = {"CACHEDIR.TAG", "CMakeCache.txt", "meson-info"};
    for (guint i = 0; i < G_N_ELEMENTS(signs); i++) {
        g_autofree char *sign = g_build_filename(folder, signs[i], NULL);
        if (g_file_test(sign, G_FILE_TEST_EXISTS))
            return TRUE;
    }
    return FALSE;
}

static gboolean ends_in_any(const char *name, const char *const *endings)
{
    for (; *endings; endings++)
        if (g_str_has_suffix(name, *endings))
            return TRUE;
    return FALSE;
}

static void list_files(const char *folder, const char *const *endings, GPtrArray *paths)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (name[0] == '.')
            continue;
        if (ends_in_any(name, endings))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK) && !is_build_folder(path))
            list_files(path, endings, paths);
    }
}

void hl_list_rust_files(const char *folder, GPtrArray *paths)
{
    list_files(folder, (const char *[]){".rs", "Cargo.toml", NULL}, paths);
}

void hl_list_native_files(const char *folder, GPtrArray *paths)
{
    list_files(folder,
               (const char *[]){".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inl", NULL},
               paths);
}

/* benches/a.rs and benches/b.rs are two programs, which may share modules in subfolders; the neighbours of
 * a main.rs or lib.rs are its own modules. */
static GPtrArray *files_of(const HlUnit *unit)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (char *const *file = unit->files; file && *file; file++)
        g_ptr_array_add(paths, g_strdup(*file));
    if (unit->files)
        return paths;
    const char *base = hl_path_base(unit->source);
    g_autofree char *folder = g_path_get_dirname(unit->source);
    gboolean owns_folder = strcmp(base, "main.rs") == 0 || strcmp(base, "lib.rs") == 0;
    if (unit->detail)
        hl_list_rust_files(folder, paths);
    for (guint i = paths->len; i-- > 0 && !owns_folder;)
        if (!strchr((char *)paths->pdata[i] + strlen(folder) + 1, '/'))
            g_ptr_array_remove_index_fast(paths, i);
    g_ptr_array_add(paths, g_strdup(unit->source));
    return paths;
}

static gboolean is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static HlMentionKind mention_at(const char *line, const char *at, const char *word, gboolean is_rust)
{
    const char *after = at + strlen(word);
    if ((at > line && is_word_character(at[-1])) || is_word_character(*after))
        return HL_MENTION_NONE;
    if (!is_rust)
        return after[strspn(after, " \t")] == '(' ? HL_MENTION_DEFINITION : HL_MENTION_USE;
    if (at - line < 3 || strncmp(at - 3, "fn ", 3) != 0)
        return HL_MENTION_USE;
    gboolean is_generic = (after[0] == '<' && after[1] != '\'') || strstr(after, ": impl ");
    return is_generic ? HL_MENTION_GENERIC : HL_MENTION_DEFINITION;
}

static void search_file(const char *path, const char *word, HlMention *best)
{
    g_autoptr(HlSource) source = hl_source_read(path);
    const char *line;
    for (guint number = 1; (line = hl_source_line(source, number)); number++) {
        const char *comment = strstr(line, "//");
        for (const char *at = line; (at = strstr(at, word)) && (!comment || at < comment); at++) {
            HlMentionKind kind = mention_at(line, at, word, g_str_has_suffix(path, ".rs"));
            if (kind > best->kind) {
                hl_mention_clear(best);
                *best = (HlMention){kind, g_strdup(path), number};
            }
        }
    }
}

HlMention hl_unit_mention(const HlUnit *unit, const char *word)
{
    HlMention best = {0};
    g_autoptr(GPtrArray) paths = unit->source && word ? files_of(unit) : NULL;
    for (guint i = 0; paths && i < paths->len; i++)
        search_file(paths->pdata[i], word, &best);
    return best;
}
