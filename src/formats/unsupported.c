/* The table of formats that are refused by name, and the marks by which each is recognised. */
#include "formats/unsupported.h"

#include "base/spelling.h"
#include "formats/import.h"

/* Enough to get past the header of `perf report --header`, which grows with the number of processors. */
#define LINES_EXAMINED 200
#define CHARACTERS_EXAMINED 1000 /* of each line */
#define MAX_MARKS 3

#define USE_PERF_DATA "give hotloupe the perf.data file itself"
#define USE_CPU "`hotloupe cpu PROGRAM` records the same program"
#define USE_HEAP "`hotloupe heap PROGRAM` records the same program"
#define USE_OWN_TOOL "open it with the tool that it was made for"

typedef struct {
    HlUnsupportedFormat format;
    /* Wildcard patterns. Each must match a whole line near the start; with ^ in front, the first line. */
    const char *marks[MAX_MARKS];
} Row;

/* The first row that matches wins. */
static const Row rows[] = {
    {{"a report of callgrind_annotate or cg_annotate", "give hotloupe the file that it was made from"},
     {"^--------*", "Events recorded:*"}},
    {{"a report of ms_print", "give hotloupe the massif.out file itself"}, {"ms_print arguments:*"}},
    {{"a log of Valgrind",
      "give hotloupe the callgrind.out, massif.out or dhat.out file that Valgrind wrote"},
     {"^==*== *", "==*== Command: *"}},
    {{"a report of `perf report`", USE_PERF_DATA}, {"# Samples: * of event*"}},
    {{"a report of `perf annotate`", USE_PERF_DATA}, {"*Percent*Source code & Disassembly of *"}},
    {{"a report of `perf stat`", "it has totals, but no samples; " USE_CPU},
     {" Performance counter stats for *"}},
    {{"a trace of ftrace", "open it with KernelShark or Perfetto"}, {"^# tracer: *"}},
    {{"a report of gprof", USE_CPU}, {"^Flat profile:"}},
    {{"a gmon.out file of gprof", "open it with gprof; " USE_CPU}, {"^gmon\x01"}},
    {{"a heaptrack file", "open it with heaptrack_gui; " USE_HEAP}, {"^v *", "X *", "I *"}},
    {{"a heap profile of jemalloc", "convert it with `jeprof --collapsed`"}, {"^heap_v2/*"}},
    {{"a profile in pprof's legacy text form", "convert it with `pprof -proto`"}, {"^* profile: *: * [*"}},
    {{"a profile in pprof's legacy text form", "convert it with `pprof -proto`"}, {"^* profile: total *"}},
    {{"a Java Flight Recorder file", "convert it to folded stacks, for example with jfrconv"}, {"^FLR"}},
    {{"a speedscope file", USE_OWN_TOOL}, {"*\"$schema\":*speedscope.app/*"}},
    {{"a Firefox Profiler file", USE_OWN_TOOL}, {"^{*\"preprocessedProfileVersion\":*"}},
    {{"a V8 CPU profile", USE_OWN_TOOL}, {"^{\"nodes\":*\"callFrame\":*"}},
    {{"a Chrome trace", USE_OWN_TOOL}, {"^{*\"traceEvents\":*"}},
    {{"a table from `hotloupe export --to csv`", "give hotloupe the recording that it was made from"},
     {"^function,module,file,metric,unit,*"}},
};

static gboolean has_mark(const GPtrArray *lines, const char *mark)
{
    if (mark[0] == '^')
        return lines->len > 0 && hl_wildcard_matches(mark + 1, lines->pdata[0]);
    for (guint i = 0; i < lines->len; i++)
        if (hl_wildcard_matches(mark, lines->pdata[i]))
            return TRUE;
    return FALSE;
}

static gboolean has_all_marks(const GPtrArray *lines, const Row *row)
{
    for (guint i = 0; i < MAX_MARKS && row->marks[i]; i++)
        if (!has_mark(lines, row->marks[i]))
            return FALSE;
    return TRUE;
}

const HlUnsupportedFormat *hl_unsupported_format_of(HlCursor bytes)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new(NULL);
    while (lines->len < LINES_EXAMINED && hl_take_line(&bytes, line))
        g_ptr_array_add(lines, g_strndup(line->str, MIN(line->len, CHARACTERS_EXAMINED)));
    for (guint i = 0; i < G_N_ELEMENTS(rows); i++)
        if (has_all_marks(lines, &rows[i]))
            return &rows[i].format;
    return NULL;
}
