/* The table of functions, for spreadsheets. */
#include "formats/formats.h"
#include "profile/table.h"

/* A cell that starts like a formula gets an apostrophe, which spreadsheets take to mean text. */
static void append_text(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    g_autoptr(GString) cell = g_string_new(valid);
    char first = valid[strspn(valid, " ")];
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(out, "\"%s%s\",", first && strchr("=+-@\t\r\n", first) ? "'" : "", cell->str);
}

static gboolean write_csv(const HlReading *reading, GString *out, HlSink *sink, GError **error)
{
    g_autoptr(GArray) rows = hl_table_of_functions(reading);
    g_string_append(out, "function,module,file,metric,unit,line,self,total,inlined,own\r\n");
    for (guint i = 0; i < rows->len; i++) {
        const HlTableRow *row = hl_at(rows, HlTableRow, i);
        const HlModule *module = hl_profile_function_module(reading->profile, row->function);
        append_text(out, hl_reading_name(reading, row->function));
        append_text(out, module ? module->name : NULL);
        append_text(out, row->file);
        append_text(out, reading->metric->name);
        append_text(out, hl_value_unit_name(reading->metric->unit));
        g_string_append_printf(out, "%.0u,%.15g,%.15g,%s,%s\r\n", row->line, row->self, row->total,
                               row->is_inlined ? "true" : "false",
                               hl_profile_is_own(reading->profile, row->function) ? "true" : "false");
    }
    return TRUE;
}

const HlExport hl_csv_export = {"csv", ".csv", FALSE, write_csv};
