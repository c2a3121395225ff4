/* Copies a program out of the kernel at once, as it may be unloaded at any time. */
#include "module/kernel/bpf.h"

#include "module/name_parts.h"

#include <linux/bpf.h>
#include <linux/btf.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_LINE_NUMBER 1000000

typedef struct {
    HlModule base;
    HlModule *kallsyms;
    guint8 *code;      /* of its bodies, one after another */
    GHashTable *texts; /* for each file, a GPtrArray of the lines that BTF has, by number */
} Program;

typedef struct {
    HlCursor types;
    HlCursor strings;
} Btf;

static int call(enum bpf_cmd command, union bpf_attr *attributes)
{
    return (int)syscall(SYS_bpf, command, attributes, sizeof *attributes);
}

static union bpf_attr no_attributes(void)
{
    union bpf_attr attributes;
    memset(&attributes, 0, sizeof attributes);
    return attributes;
}

static int open_by_id(enum bpf_cmd command, guint32 id)
{
    union bpf_attr attributes = no_attributes();
    attributes.start_id = id;
    return call(command, &attributes);
}

static gboolean get_info(int fd, void *info, guint32 size)
{
    union bpf_attr attributes = no_attributes();
    attributes.info.bpf_fd = (guint32)fd;
    attributes.info.info_len = size;
    attributes.info.info = GPOINTER_TO_SIZE(info);
    return fd >= 0 && call(BPF_OBJ_GET_INFO_BY_FD, &attributes) == 0;
}

static GBytes *fetch_btf(guint32 id)
{
    int fd = open_by_id(BPF_BTF_GET_FD_BY_ID, id);
    struct bpf_btf_info info = {0};
    guint32 size = get_info(fd, &info, sizeof info) ? info.btf_size : 0;
    void *bytes = g_malloc0(size + 1);
    info = (struct bpf_btf_info){.btf = GPOINTER_TO_SIZE(bytes), .btf_size = size};
    get_info(fd, &info, sizeof info);
    if (fd >= 0)
        close(fd);
    return g_bytes_new_take(bytes, size);
}

static Btf open_btf(GBytes *bytes)
{
    HlCursor whole = hl_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    HlCursor header = hl_cursor_at(whole, offsetof(struct btf_header, hdr_len));
    guint64 start = hl_cursor_u32(&header);
    HlCursor parts[2];
    for (guint i = 0; i < G_N_ELEMENTS(parts); i++) {
        HlCursor rest = hl_cursor_at(whole, start + hl_cursor_u32(&header));
        parts[i] = hl_cursor_slice(&rest, hl_cursor_u32(&header));
    }
    return (Btf){parts[0], parts[1]};
}

static const char *btf_string(const Btf *btf, guint32 offset)
{
    HlCursor text = hl_cursor_at(btf->strings, offset);
    return hl_cursor_string(&text);
}

/* Empty if there is no such type. */
static const char *btf_type_name(const Btf *btf, guint32 id)
{
    /* The bytes that follow a type of each kind: once, and for each member. */
    static const guint8 tails[][2] = {[BTF_KIND_INT] = {4, 0},
                                      [BTF_KIND_ARRAY] = {12, 0},
                                      [BTF_KIND_STRUCT] = {0, 12},
                                      [BTF_KIND_UNION] = {0, 12},
                                      [BTF_KIND_ENUM] = {0, 8},
                                      [BTF_KIND_FUNC_PROTO] = {0, 8},
                                      [BTF_KIND_VAR] = {4, 0},
                                      [BTF_KIND_DATASEC] = {0, 12},
                                      [BTF_KIND_DECL_TAG] = {4, 0},
                                      [BTF_KIND_ENUM64] = {0, 12},
                                      [31] = {0, 0}};
    HlCursor types = btf->types;
    for (guint32 i = 1; i < id && !types.failed; i++) {
        hl_cursor_u32(&types);
        guint32 info = hl_cursor_u32(&types);
        const guint8 *tail = tails[BTF_INFO_KIND(info)];
        hl_cursor_skip(&types, 4U + tail[0] + (guint64)tail[1] * BTF_INFO_VLEN(info));
    }
    return btf_string(btf, hl_cursor_u32(&types));
}

static HlBody *body_at(HlModule *module, guint64 address)
{
    for (guint i = 0; i < module->bodies->len; i++)
        if (hl_array_find_range(((HlBody *)module->bodies->pdata[i])->ranges, address))
            return module->bodies->pdata[i];
    return NULL;
}

static void list_bodies(HlModule *module, const HlWord *word, GPtrArray *bodies)
{
    g_ptr_array_extend(bodies, module->bodies, NULL, NULL);
}

static HlCursor read_bytes(HlModule *module, HlRange range)
{
    const HlBody *body = body_at(module, range.start);
    if (!body)
        return hl_module_no_bytes(module, range);
    const HlRange *whole = hl_at(body->ranges, HlRange, 0);
    HlCursor rest =
        hl_cursor_at(hl_cursor(body->source, whole->end - whole->start), range.start - whole->start);
    return hl_cursor_slice(&rest, range.end - range.start);
}

static gboolean describe(HlModule *module, guint64 address, HlPlace *place)
{
    HlModule *kallsyms = ((Program *)module)->kallsyms;
    const HlBody *body = body_at(module, address);
    if (body)
        *place = (HlPlace){HL_PLACE_CODE, hl_body_scope(body, 0)->function->name,
                           address - hl_at(body->ranges, HlRange, 0)->start};
    return body || kallsyms->ops->describe(kallsyms, address, place);
}

/* A file of just the lines that have code. */
static HlSource *read_source(HlModule *module, const char *path)
{
    const GPtrArray *lines = g_hash_table_lookup(((Program *)module)->texts, path);
    if (!lines)
        return NULL;
    GString *text = g_string_new(NULL);
    for (guint line = 1; line < lines->len; line++)
        g_string_append_printf(text, "%s\n", lines->pdata[line] ? (const char *)lines->pdata[line] : "");
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    return hl_source_new(bytes);
}

static void clear(HlModule *module)
{
    Program *program = (Program *)module;
    g_hash_table_unref(program->texts);
    g_free(program->code);
    hl_module_unref(program->kallsyms);
}

static void add_line(Program *program, const Btf *btf, guint64 address, const struct bpf_line_info *info)
{
    HlModule *module = &program->base;
    HlBody *body = body_at(module, address);
    guint32 line = BPF_LINE_INFO_LINE_NUM(info->line_col);
    HlSpan *last = body ? hl_last(body->spans, HlSpan) : NULL;
    if (!last || address < last->range.start || line > MAX_LINE_NUMBER)
        return;
    HlSpan span = {
        {address, last->range.end}, hl_intern(module->strings, btf_string(btf, info->file_name_off)), line};
    last->range.end = address;
    g_array_set_size(body->spans, body->spans->len - (last->range.start == address));
    g_array_append_val(body->spans, span);

    HlFunction *function = (HlFunction *)hl_body_scope(body, 0)->function;
    if (!function->file) {
        function->file = span.file;
        function->line = line;
    }
    GPtrArray *lines = g_hash_table_lookup(program->texts, span.file);
    if (!lines)
        g_hash_table_insert(program->texts, (gpointer)span.file, lines = g_ptr_array_new());
    g_ptr_array_set_size(lines, (int)MAX(lines->len, line + 1));
    lines->pdata[line] = (gpointer)hl_intern(module->strings, btf_string(btf, info->line_off));
}

static void add_function(Program *program, const char *name, HlRange range, guint8 *code, GArray *regions)
{
    HlModule *module = &program->base;
    HlFunction *function = hl_module_new_function(module);
    function->name = function->instance = hl_intern(module->strings, name);
    function->origin = HL_ORIGIN_LIBRARY;
    HlBody *body = hl_module_new_body(module);
    body->source = code;
    g_array_append_val(body->ranges, range);
    hl_push(body->scopes, HlScope, .function = function, .parent = HL_NO_ID);
    hl_body_spans(body);
    hl_push(regions, HlKernelRegion, range, 0, hl_module_ref(module));
}

static void read_program(int fd, const struct bpf_prog_info *sizes, HlModule *kallsyms, GArray *regions)
{
    static const HlModuleOps ops = {body_at, list_bodies,           read_bytes, describe,
                                    clear,   hl_module_plain_spans, read_source};
    g_autofree char *path = g_strdup_printf("[bpf %.16s]", sizes->name);
    g_autoptr(HlModule) module = hl_module_alloc(sizeof(Program), &ops, path, kallsyms->context);
    Program *program = (Program *)module;
    module->arch = hl_arch_host();
    program->kallsyms = hl_module_ref(kallsyms);
    program->code = g_malloc0(sizes->jited_prog_len);
    program->texts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);

    guint32 count = MIN(sizes->nr_jited_ksyms, sizes->nr_jited_func_lens);
    guint32 line_count = MIN(sizes->nr_line_info, sizes->nr_jited_line_info);
    g_autofree guint64 *starts = g_new0(guint64, count);
    g_autofree guint32 *lengths = g_new0(guint32, count);
    g_autofree struct bpf_func_info *functions = g_new0(struct bpf_func_info, count);
    g_autofree struct bpf_line_info *lines = g_new0(struct bpf_line_info, line_count);
    g_autofree guint64 *line_addresses = g_new0(guint64, line_count);
    struct bpf_prog_info info = {.jited_prog_len = sizes->jited_prog_len,
                                 .jited_prog_insns = GPOINTER_TO_SIZE(program->code),
                                 .nr_jited_ksyms = count,
                                 .jited_ksyms = GPOINTER_TO_SIZE(starts),
                                 .nr_jited_func_lens = count,
                                 .jited_func_lens = GPOINTER_TO_SIZE(lengths),
                                 .nr_func_info = MIN(count, sizes->nr_func_info),
                                 .func_info_rec_size = sizeof *functions,
                                 .func_info = GPOINTER_TO_SIZE(functions),
                                 .nr_line_info = line_count,
                                 .line_info_rec_size = sizeof *lines,
                                 .line_info = GPOINTER_TO_SIZE(lines),
                                 .nr_jited_line_info = line_count,
                                 .jited_line_info_rec_size = sizeof *line_addresses,
                                 .jited_line_info = GPOINTER_TO_SIZE(line_addresses)};
    if (!get_info(fd, &info, sizeof info))
        return;
    g_autoptr(GBytes) btf_bytes = fetch_btf(sizes->btf_id);
    Btf btf = open_btf(btf_bytes);
    for (guint32 i = 0, offset = 0; i < count && starts[i] && lengths[i] <= sizes->jited_prog_len - offset;
         offset += lengths[i++]) {
        const char *name = functions[i].type_id ? btf_type_name(&btf, functions[i].type_id) : "";
        add_function(program, *name ? name : module->name, (HlRange){starts[i], starts[i] + lengths[i]},
                     program->code + offset, regions);
    }
    for (guint32 i = 0; i < line_count; i++)
        add_line(program, &btf, line_addresses[i], &lines[i]);
}

void hl_bpf_find_programs(guint32 *last_id, HlModule *kallsyms, GArray *regions)
{
    union bpf_attr search = no_attributes();
    for (search.start_id = *last_id; call(BPF_PROG_GET_NEXT_ID, &search) == 0;
         *last_id = search.start_id = search.next_id) {
        int fd = open_by_id(BPF_PROG_GET_FD_BY_ID, search.next_id);
        struct bpf_prog_info sizes = {0};
        if (get_info(fd, &sizes, sizeof sizes) && sizes.jited_prog_len > 0)
            read_program(fd, &sizes, kallsyms, regions);
        if (fd >= 0)
            close(fd);
    }
}
