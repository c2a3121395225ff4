/* The rules that make findings from x86-64 code. Each is a file, and a row of the table in explain.c.
 *
 * A rule looks for suspects, which are instructions of one loop or of no loop, and reports them together.
 * What is at stake is then decided here, in one way for all rules. If a suspect lies on the path of a tight
 * loop, it may hold up the whole loop, and all of the loop's time is at stake. Anywhere else it is only the
 * time of the samples at the suspects themselves. A finding with too little at stake is dropped. */
#pragma once

#include "explain/examined.h"

/* `loop` is NULL for the code outside all loops. */
typedef void HlFindingRule(const HlExamined *examined, const HlExaminedLoop *loop);

HlFindingRule hl_find_bounds_checks;
HlFindingRule hl_find_divisions;
HlFindingRule hl_find_slow_chains;
HlFindingRule hl_find_spills;
HlFindingRule hl_find_hot_calls;
HlFindingRule hl_find_missed_vectors;
HlFindingRule hl_find_narrow_vectors;

/* The ids (guint32) of the profile's locations in the body's own module from which it gets a notable part of
 * its samples. */
GArray *hl_hot_call_sites(const HlExplainOptions *options, HlBody *body);

/* Applies the rule for hot calls to the one call that covers `address`. */
void hl_examine_call_site(const HlExamined *examined, guint64 address);

/* Whether the instruction lies in that loop and in none inside it, and belongs to what is being explained.
 * All of a tight loop does if any of it does, as a small function that is inlined there is as slow as that
 * loop. */
gboolean hl_is_in_question(const HlExamined *examined, const HlExaminedLoop *loop, guint32 instruction);

/* The value of the samples that these instructions (guint32) caused. A sample lands just after a slow
 * instruction. */
double hl_value_near(const HlExamined *examined, GArray *suspects);

double hl_value_at_stake(const HlExamined *examined, const HlExaminedLoop *loop, GArray *suspects);

/* The suspect with the most samples, or else the first. */
guint32 hl_main_suspect(const HlExamined *examined, GArray *suspects);

/* A finding at that instruction, without evidence yet. */
HlCodeFinding hl_finding_at(const HlExamined *examined, HlAdviceId advice, guint32 instruction, double value);

/* Adds it, unless it is cold or lies in code that the user cannot change. */
void hl_report(const HlExamined *examined, const HlCodeFinding *finding);

/* The instructions' mnemonics for a sentence: "4 × addss", or "xor, imul". */
const char *hl_spell_instructions(const HlExamined *examined, GArray *instructions);
