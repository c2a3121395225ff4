/* Folded stacks: a line for each stack, "outer;inner weight". */
#include "base/limits.h"
#include "formats/calls.h"
#include "formats/formats.h"
#include "formats/import.h"
#include "module/kernel/kernel.h"

#include <math.h>

#define LINES_EXAMINED 50
#define STRIDE 16

static gboolean is_comment(const char *line)
{
    return !*line || line[0] == '#' || g_str_has_prefix(line, "//");
}

/* Cuts the weight off the line. */
static gboolean split_weight(char *line, double *weight)
{
    char *space = line + strlen(line);
    while (space > line && !g_ascii_isspace(space[-1]))
        space--;
    char *end;
    *weight = g_ascii_strtod(space, &end);
    if (space == line || *end || !(g_ascii_isdigit(*space) || *space == '.') || *weight > HL_MAX_VALUE)
        return FALSE;
    *space = '\0';
    return *g_strchomp(line) != '\0';
}

/* Whether the text is all digits and the punctuation of numbers, dates and times. */
static gboolean is_numeric(const char *text, gsize length)
{
    return strspn(text, G_CSET_DIGITS "+-.,:/% ") >= length;
}

/* Whether the text could be a function's name, rather than a sentence or a row of a table. Outside brackets,
 * a name has at most two words, as in `operator new`; neither is a number, or a label such as `total:`. */
static gboolean is_like_name(const char *text)
{
    guint words = 0;
    int depth = 0;
    const char *word = text;
    for (const char *at = text;; at++) {
        depth += *at && strchr("(<[{", *at);
        depth -= *at && strchr(")>]}", *at);
        if (*at && (*at != ' ' || depth > 0))
            continue;
        gboolean is_label = at > word && strchr(":,=", at[-1]) && !strstr(word, "operator");
        if (at > word && (is_label || is_numeric(word, (gsize)(at - word)) || ++words > 2))
            return FALSE;
        if (!*at)
            return TRUE;
        word = at + 1;
    }
}

/* As a log's lines do: "2024-05-01 ...", "[12:30:01] ...". */
static gboolean starts_with_time(const char *text)
{
    static const char *const patterns[] = {"dddd-dd-dd", "dddd/dd/dd", "dd:dd:dd"};
    text += *text == '[';
    for (guint i = 0; i < G_N_ELEMENTS(patterns); i++) {
        gsize at = 0;
        while (patterns[i][at] == (g_ascii_isdigit(text[at]) ? 'd' : text[at]) && text[at])
            at++;
        if (!patterns[i][at])
            return TRUE;
    }
    return FALSE;
}

/* Whether what stands before a line's weight could be a stack. Tools write no space after a semicolon, and
 * that is evidence enough. A lone frame, or frames with spaces between them, must also look like names. */
static gboolean is_like_stack(const char *text)
{
    const char *last = strrchr(text, ';');
    /* `perf report` marks each symbol as the user's or the kernel's. */
    if (g_str_has_prefix(text, "[.] ") || g_str_has_prefix(text, "[k] "))
        return FALSE;
    if (strchr(text, '\t') || starts_with_time(text) ||
        (last && last[1] && is_numeric(last + 1, strlen(last + 1))))
        return FALSE;
    for (const char *at = text; (at = strchr(at, ';')); at++)
        if (at[1] && at[1] != ' ')
            return TRUE;
    g_auto(GStrv) frames = g_strsplit(text, ";", -1);
    for (char **frame = frames; *frame; frame++)
        if (!is_like_name(*frame))
            return FALSE;
    return TRUE;
}

/* Logs, tables and prose also end lines with numbers. So each line votes, and a stack of several frames
 * outweighs a few lines of something else. */
static gboolean recognises(HlCursor bytes)
{
    g_autoptr(GString) line = g_string_new(NULL);
    int votes = 0;
    guint seen = 0;
    double weight;
    while (seen < LINES_EXAMINED && hl_take_line(&bytes, line)) {
        if (strlen(line->str) < line->len)
            return FALSE;
        if (is_comment(g_strchug(line->str)))
            continue;
        seen++;
        if (!split_weight(line->str, &weight) || !is_like_stack(line->str))
            votes--;
        else
            votes += strchr(line->str, ';') ? 3 : 1;
    }
    return votes > 0;
}

/* difffolded.pl writes two weights on every line, of which the first would be read as part of a name. */
static gboolean has_two_weights(HlCursor bytes)
{
    g_autoptr(GString) line = g_string_new(NULL);
    guint seen = 0;
    double weight;
    while (hl_take_line(&bytes, line)) {
        if (is_comment(g_strchug(line->str)))
            continue;
        if (!split_weight(line->str, &weight))
            return FALSE;
        if (!split_weight(line->str, &weight))
            return FALSE;
        seen++;
    }
    return seen > 0;
}

/* A semicolon inside brackets that close, as in Rust's `[u8; 32]`, is part of the name. */
static char *end_of_frame(char *frame)
{
    char *end = strchrnul(frame, ';');
    int depth = 0;
    for (const char *at = frame; *end && end[1] == ' ';) {
        for (; at < end; at++)
            depth += (*at == '[') - (*at == ']');
        if (depth <= 0 || end[1 + strcspn(end + 1, "];")] != ']')
            break;
        end = strchrnul(end + 1, ';');
    }
    return end;
}

/* flamegraph.pl's suffixes: _[k] kernel, _[i] inlined, _[j] JIT, _[w] waker, and so on. */
static guint32 locate(HlImport *import, char *name, gsize length)
{
    HlNamedFrame frame = {name};
    if (length > 4 && name[length - 1] == ']' && name[length - 3] == '[' && name[length - 4] == '_' &&
        g_ascii_isalnum(name[length - 2])) {
        frame.module = name[length - 2] == 'k' ? HL_KERNEL_PATH : NULL;
        name[length - 4] = '\0';
    }
    return hl_import_location(import, &frame, 1);
}

/* Lines are usually sorted, so the frames that one shares with the line before are not looked up again. */
typedef struct {
    GString *text;
    GArray *ends;   /* gsize: where each of its frames ends */
    GArray *stacks; /* guint32: the stack up to each */
} Previous;

static guint32 read_stack(HlImport *import, char *line, Previous *previous)
{
    gsize same = 0;
    for (gsize both = MIN(strlen(line), previous->text->len); same + STRIDE <= both; same += STRIDE)
        if (memcmp(line + same, previous->text->str + same, STRIDE) != 0)
            break;
    while (line[same] && line[same] == previous->text->str[same])
        same++;
    guint kept = previous->ends->len;
    while (kept > 0 && *hl_at(previous->ends, gsize, kept - 1) + 1 >= same)
        kept--;
    g_string_append(g_string_truncate(previous->text, same), line + same);
    g_array_set_size(previous->ends, kept);
    g_array_set_size(previous->stacks, kept);
    guint32 stack = kept ? *hl_last(previous->stacks, guint32) : HL_NO_ID;
    for (char *frame = kept ? line + *hl_last(previous->ends, gsize) + 1 : line; frame;) {
        char *end = end_of_frame(frame);
        char *next = *end ? end + 1 : NULL;
        *end = '\0';
        if (*frame) {
            stack =
                hl_profile_intern_stack(import->profile, stack, locate(import, frame, (gsize)(end - frame)));
            hl_push(previous->ends, gsize, (gsize)(end - line));
            g_array_append_val(previous->stacks, stack);
        }
        frame = next;
    }
    return stack;
}

static gboolean read_folded(HlImport *import, GError **error)
{
    if (has_two_weights(import->bytes))
        return hl_fail(error, HL_ERROR_FAILED,
                       "every line has two weights, as difffolded.pl writes them\n"
                       "give the two original files to `hotloupe diff`");
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) ends = hl_array_new(gsize);
    g_autoptr(GArray) stacks = hl_array_new(guint32);
    Previous previous = {text, ends, stacks};
    hl_profile_add_metric(import->profile, hl_samples_metric);
    for (char *line; (line = hl_import_line(import));) {
        double weight = 0;
        line += strspn(line, " \t");
        if (is_comment(line))
            continue;
        guint32 stack = split_weight(line, &weight) ? read_stack(import, line, &previous) : HL_NO_ID;
        if (stack == HL_NO_ID)
            hl_import_reject_line(import);
        else
            hl_import_sample(import, (HlSample){0, stack, HL_NO_ID}, 0, weight);
    }
    return TRUE;
}

/* The format has no escapes, so what would split a frame or a line, or start a comment, is replaced. */
static void append_name(GString *out, const char *name, gboolean is_first)
{
    if (is_first && is_comment(name + strspn(name, " \t")))
        g_string_append_c(out, '_');
    for (const char *at = name; *at; at++)
        g_string_append_c(out, *at == ';' ? ':' : g_ascii_iscntrl(*at) ? ' ' : *at);
}

static gboolean write_folded(const HlReading *reading, GString *out, HlSink *sink, GError **error)
{
    g_auto(HlCalls) calls = hl_calls_new(HL_CALLS_BY_FUNCTION);
    g_autoptr(GArray) values = hl_calls_sum(&calls, reading);
    g_autoptr(GArray) frames = hl_array_new(guint32);
    for (guint32 node = 0; node < values->len; node++) {
        if (*hl_at(values, double, node) == 0)
            continue;
        hl_calls_frames(&calls, node, frames);
        for (guint i = frames->len; i-- > 0;) {
            append_name(out,
                        hl_reading_name(
                            reading, hl_at(calls.frames, HlPathNode, *hl_at(frames, guint32, i))->function),
                        i + 1 == frames->len);
            g_string_append_c(out, i ? ';' : ' ');
        }
        double value = *hl_at(values, double, node);
        g_string_append_printf(out, value == floor(value) ? "%.0f\n" : "%.15g\n", value);
    }
    return TRUE;
}

const HlImporter hl_folded_importer = {"folded stacks", recognises, read_folded};
const HlExport hl_folded_export = {"folded", ".folded", FALSE, write_folded};
