/* The parts of `bench --export-markdown` that make it a comment for a pull request. */
#pragma once

#include "bench/measurement.h"

/* Appends `code` so that Markdown shows it as it is, also in a table. */
void hl_markdown_code(GString *text, const char *code);

/* Before the table: whether the gate passes, and why not. Nothing if there is no gate. */
void hl_markdown_gate(GString *text, const HlMeasurement *measurement);

/* After the table: what is missing, and what changed. */
void hl_markdown_details(GString *text, const HlMeasurement *measurement);
