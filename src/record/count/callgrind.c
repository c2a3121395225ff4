/* The format is a state machine. Lines such as `fn=` set the context of the lines of costs that follow, a
 * name may be a number that an earlier line has defined, and a position may be relative to the one before. */
#include "record/count/callgrind.h"

#include "base/limits.h"

#define UNKNOWN "???"
#define MAX_POSITIONS 3

typedef enum { OBJECT_NAMES, FILE_NAMES, FUNCTION_NAMES, NAME_KINDS } NameKind;
typedef enum { POSITION_LINE, POSITION_ADDRESS, POSITION_OTHER } PositionKind;

/* What starts anew in each file. */
typedef struct {
    GHashTable *names[NAME_KINDS]; /* by their numbers, as text */
    PositionKind kinds[MAX_POSITIONS];
    guint position_count;
    guint64 positions[MAX_POSITIONS];
    const char *object;
    const char *file;
    const char *function_file;
    guint32 function;
    const char *callee_object;
    gboolean has_callee_object;
    guint32 callee;
    gboolean is_after_call; /* so the next costs are the call's */
    const char *total_key;  /* of the line that must end each part, if its writer is known to have one */
    gboolean is_in_part;
    double sum;
    double stated_sum;
} FileState;

struct HlCallgrindParser {
    FileState state;
    GHashTable *function_ids; /* plus one, by the addresses of the interned object and name */
};

static void begin_file(FileState *state)
{
    *state = (FileState){.position_count = 1, .function = HL_NO_ID, .callee = HL_NO_ID};
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        state->names[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void clear_file(FileState *state)
{
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        g_hash_table_unref(state->names[kind]);
}

HlCallgrind *hl_callgrind_new(void)
{
    HlCallgrind *data = g_new(HlCallgrind, 1);
    *data = (HlCallgrind){.events = g_ptr_array_new(),
                          .functions = hl_array_new(HlCallgrindFunction),
                          .costs = hl_array_new(HlCallgrindCost),
                          .values = hl_array_new(double),
                          .calls = hl_array_new(HlCallgrindCall),
                          .strings = g_string_chunk_new(65536),
                          .parser = g_new(HlCallgrindParser, 1)};
    data->parser->function_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    begin_file(&data->parser->state);
    return data;
}

void hl_callgrind_free(HlCallgrind *data)
{
    clear_file(&data->parser->state);
    g_hash_table_unref(data->parser->function_ids);
    g_free(data->parser);
    g_ptr_array_unref(data->events);
    g_array_unref(data->functions);
    g_array_unref(data->costs);
    g_array_unref(data->values);
    g_array_unref(data->calls);
    g_string_chunk_free(data->strings);
    g_free(data);
}

gboolean hl_callgrind_end_file(HlCallgrind *data)
{
    FileState *state = &data->parser->state;
    gboolean is_whole = !state->total_key || (!state->is_in_part && state->sum == state->stated_sum);
    clear_file(state);
    begin_file(state);
    return is_whole;
}

/* Reads "name", "(12) name" or "(12)". NULL for a number that was never defined. */
static const char *read_name(HlCallgrind *data, NameKind kind, const char *text)
{
    GHashTable *names = data->parser->state.names[kind];
    gsize digits = *text == '(' ? strspn(text + 1, G_CSET_DIGITS) : 0;
    if (digits == 0 || text[digits + 1] != ')')
        return g_string_chunk_insert_const(data->strings, text);
    g_autofree char *number = g_strndup(text + 1, digits);
    const char *rest = text + digits + strlen("()");
    rest += strspn(rest, " \t");
    if (!*rest)
        return g_hash_table_lookup(names, number);
    char *name = g_string_chunk_insert_const(data->strings, rest);
    g_hash_table_insert(names, g_steal_pointer(&number), name);
    return name;
}

static const char *unless_unknown(const char *name)
{
    return name && *name && strcmp(name, UNKNOWN) != 0 ? name : NULL;
}

static guint32 intern_function(HlCallgrind *data, const char *object, const char *name)
{
    if (!name)
        return HL_NO_ID;
    g_autofree char *key = g_strdup_printf("%p %p", (const void *)object, (const void *)name);
    guint32 id = GPOINTER_TO_UINT(g_hash_table_lookup(data->parser->function_ids, key));
    if (!id) {
        id = hl_push(data->functions, HlCallgrindFunction, object, name)->len;
        g_hash_table_insert(data->parser->function_ids, g_steal_pointer(&key), GUINT_TO_POINTER(id));
    }
    return id - 1;
}

static gboolean is_one_of(const char *key, const char *const *keys)
{
    return g_strv_contains(keys, key);
}

/* A line "key=value". */
static gboolean read_context(HlCallgrind *data, const char *key, const char *value)
{
    FileState *state = &data->parser->state;
    if (strcmp(key, "calls") == 0) {
        state->is_after_call = TRUE;
        return state->callee != HL_NO_ID;
    }
    if (is_one_of(key, (const char *[]){"jump", "jcnd", "rec", "frfn", NULL}))
        return TRUE;
    NameKind kind = g_str_has_suffix(key, "ob")   ? OBJECT_NAMES
                    : g_str_has_suffix(key, "fn") ? FUNCTION_NAMES
                                                  : FILE_NAMES;
    const char *name = read_name(data, kind, value);
    if (strcmp(key, "ob") == 0) {
        state->object = unless_unknown(name);
    } else if (strcmp(key, "fl") == 0) {
        state->file = state->function_file = unless_unknown(name);
    } else if (strcmp(key, "fi") == 0 || strcmp(key, "fe") == 0) {
        state->file = unless_unknown(name);
    } else if (strcmp(key, "fn") == 0) {
        state->function = intern_function(data, state->object, name);
        state->file = state->function_file;
    } else if (strcmp(key, "cob") == 0) {
        state->callee_object = unless_unknown(name);
        state->has_callee_object = TRUE;
    } else if (strcmp(key, "cfn") == 0) {
        state->callee =
            intern_function(data, state->has_callee_object ? state->callee_object : state->object, name);
        state->has_callee_object = FALSE;
    } else if (!is_one_of(key, (const char *[]){"cfi", "cfl", "jfi", "jfn", NULL})) {
        return FALSE;
    }
    return name != NULL;
}

static GPtrArray *split_words(char *text)
{
    GPtrArray *words = g_ptr_array_new();
    char *rest = NULL;
    for (char *word = strtok_r(text, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        g_ptr_array_add(words, word);
    return words;
}

/* Each part has such a line. */
static gboolean read_events(HlCallgrind *data, char *text, GError **error)
{
    g_autoptr(GPtrArray) names = split_words(text);
    if (names->len == 0 || names->len > HL_MAX_METRICS)
        return hl_fail(error, HL_ERROR_FAILED, "it must have from 1 to %d events", HL_MAX_METRICS);
    for (guint i = 0; data->parts == 0 && i < names->len; i++)
        g_ptr_array_add(data->events, g_string_chunk_insert_const(data->strings, names->pdata[i]));
    gboolean are_same = names->len == data->events->len;
    for (guint i = 0; are_same && i < names->len; i++)
        are_same = strcmp(names->pdata[i], data->events->pdata[i]) == 0;
    data->parts++;
    data->parser->state.is_in_part = TRUE;
    return are_same || hl_fail(error, HL_ERROR_FAILED, "its parts have different events");
}

static gboolean read_position_kinds(FileState *state, char *text, GError **error)
{
    g_autoptr(GPtrArray) names = split_words(text);
    if (names->len > MAX_POSITIONS)
        return hl_fail(error, HL_ERROR_FAILED, "it has more than %d kinds of position", MAX_POSITIONS);
    state->position_count = names->len;
    for (guint i = 0; i < names->len; i++)
        state->kinds[i] = strcmp(names->pdata[i], "line") == 0    ? POSITION_LINE
                          : strcmp(names->pdata[i], "instr") == 0 ? POSITION_ADDRESS
                                                                  : POSITION_OTHER;
    return TRUE;
}

/* A line "key: value". The specification has unknown keys ignored. */
static gboolean read_header(HlCallgrind *data, const char *key, char *value, GError **error)
{
    FileState *state = &data->parser->state;
    if (strcmp(key, "events") == 0)
        return read_events(data, value, error);
    if (strcmp(key, "positions") == 0)
        return read_position_kinds(state, value, error);
    gboolean is_callgrind = strcmp(key, "creator") == 0 && g_str_has_prefix(value, "callgrind");
    gboolean is_cachegrind =
        strcmp(key, "desc") == 0 && g_str_has_prefix(value, "I1 cache") && !state->total_key;
    if (is_callgrind || is_cachegrind) {
        data->is_from_valgrind = TRUE;
        state->total_key = is_callgrind ? "totals" : "summary";
    } else if (g_strcmp0(key, state->total_key) == 0) {
        state->stated_sum += (double)g_ascii_strtoull(value, NULL, 10);
        state->is_in_part = FALSE;
    } else if (strcmp(key, "cmd") == 0 && !data->command) {
        data->command = g_string_chunk_insert(data->strings, value);
    }
    return TRUE;
}

/* Reads a decimal or hexadecimal number, and the spaces after it. */
static gboolean read_number(char **text, guint64 *number)
{
    char *start = *text;
    if (!g_ascii_isdigit(*start))
        return FALSE;
    *number = g_ascii_strtoull(start, text, g_str_has_prefix(start, "0x") ? 16 : 10);
    gsize spaces = strspn(*text, " \t");
    *text += spaces;
    return spaces > 0 || !**text;
}

static gboolean read_position(char **text, guint64 *position)
{
    char sign = **text;
    if (sign == '*') {
        *text += 1 + strspn(*text + 1, " \t");
        return TRUE;
    }
    *text += sign == '+' || sign == '-';
    guint64 number;
    if (!read_number(text, &number))
        return FALSE;
    *position = sign == '+' ? *position + number : sign == '-' ? *position - number : number;
    return TRUE;
}

static gboolean read_costs(HlCallgrind *data, char *text)
{
    FileState *state = &data->parser->state;
    gboolean is_call = state->is_after_call;
    state->is_after_call = FALSE;
    HlCallgrindPlace place = {
        .file = state->file, .function_file = state->function_file, .function = state->function};
    for (guint i = 0; i < state->position_count; i++) {
        if (!read_position(&text, &state->positions[i]))
            return FALSE;
        if (state->kinds[i] == POSITION_ADDRESS)
            place.address = state->positions[i];
        else if (state->kinds[i] == POSITION_LINE)
            place.line = (guint32)state->positions[i];
    }
    double values[HL_MAX_METRICS];
    guint count = 0;
    for (guint64 number; *text; count++) {
        if (count == data->events->len || !read_number(&text, &number))
            return FALSE;
        values[count] = (double)number;
    }
    if (place.function == HL_NO_ID || (is_call && state->callee == HL_NO_ID))
        return FALSE;
    if (count > 0 && is_call) {
        hl_push(data->calls, HlCallgrindCall, place, state->callee, values[0]);
    } else if (count > 0) {
        hl_push(data->costs, HlCallgrindCost, place, data->parts - 1, data->values->len, count);
        g_array_append_vals(data->values, values, count);
        state->sum += values[0];
    }
    return TRUE;
}

gboolean hl_callgrind_add_line(HlCallgrind *data, char *line, GError **error)
{
    line += strspn(line, " \t");
    if (!*line || *line == '#')
        return TRUE;
    if (strchr("+-*" G_CSET_DIGITS, *line))
        return read_costs(data, line);
    char *end = line + strspn(line, G_CSET_a_2_z);
    char separator = *end;
    if (end == line || (separator != '=' && separator != ':'))
        return FALSE;
    *end = '\0';
    char *value = g_strchug(end + 1);
    return separator == '=' ? read_context(data, line, value) : read_header(data, line, value, error);
}
