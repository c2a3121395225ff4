/* Wrong answers, and benchmarks that measure nothing. */
#include "bench/warnings.h"

#include "base/files.h"
#include "base/units.h"
#include "bench/command.h"
#include "bench/emptied.h"
#include "bench/empty.h"

/* Sizes that span this factor should change the time by at least that one. */
#define LEAST_SPAN 4
#define LEAST_GROWTH 1.2

static gboolean are_equal(HlOutputDigest a, HlOutputDigest b)
{
    return a.size == b.size && a.checksum == b.checksum;
}

gboolean hl_warn_of_other_output(const HlCandidate *old, const HlCandidate *new, HlSink *sink,
                                 GError **old_error, GError **error)
{
    HlOutputDigest after;
    HlOutputDigest before;
    HlOutputDigest again;
    if (!hl_command_digest_output(new, &after, error))
        return FALSE;
    if (!hl_command_digest_output(old, &before, old_error)) {
        g_prefix_error(old_error, "the old build: ");
        return FALSE;
    }
    if (are_equal(before, after))
        return TRUE;
    if (!hl_command_digest_output(old, &again, error))
        return FALSE;
    if (are_equal(before, again))
        hl_warn(
            sink, "output-differs",
            "the two builds of `%s` print different output\ncheck that the new one is right: a faster wrong "
            "answer is no gain",
            new->program->command);
    else
        hl_say(sink, HL_SAY_STATUS,
               "`%s` prints different output in each run, so the builds' output is not compared",
               new->program->command);
    return TRUE;
}

void hl_warn_of_spread(const HlResult *result, HlSink *sink)
{
    HlEstimate count = result->time;
    if (result->timings->len > 0 && !hl_result_repeats(result))
        hl_warn(sink, "count-varies",
                "the count of %s%s%s does not repeat: it ranges from %s to %s (%.2f%%), so a smaller change "
                "cannot be seen\n"
                "the usual causes are threads, timers, and random seeds such as a HashMap's",
                result->title, result->variant ? " in " : "", result->variant ? result->variant : "",
                hl_format_count(count.low).text, hl_format_count(count.high).text,
                100 * (count.high - count.low) / count.value);
}

void hl_warn_of_survivor(const HlCandidate *candidate, HlSink *sink)
{
    if (candidate->survivor)
        hl_warn(
            sink, "left-running",
            "`%s` left a process running in the background (its first was %u)\nthat work is not timed, and "
            "may slow down later runs; make the command wait for it",
            candidate->program->command, candidate->survivor);
}

/* The smallest of its family, if this is the largest and yet takes no longer. */
static const HlResult *flat_from(const HlMeasurement *measurement, const HlResult *result)
{
    const HlResult *smallest = result;
    for (guint i = 0; i < measurement->results->len; i++) {
        const HlResult *other = measurement->results->pdata[i];
        if (!hl_results_are_kin(result, other))
            continue;
        if (other->size > result->size)
            return NULL;
        smallest = other->size < smallest->size ? other : smallest;
    }
    return smallest != result && result->size >= LEAST_SPAN * smallest->size &&
                   result->least < LEAST_GROWTH * smallest->least
               ? smallest
               : NULL;
}

static char *asm_command(const HlCandidate *candidate, const char *target)
{
    const HlRunner *runner = candidate->runner;
    if (!runner->function_prefix)
        return g_strdup_printf("hotloupe asm %s %s --all-copies", target, runner->focus);
    g_autofree char *function = g_strdup_printf(
        "%s%.*s", runner->function_prefix, (int)strcspn(candidate->benchmark, "/"), candidate->benchmark);
    g_autofree char *word = hl_shell_word(function);
    return g_strdup_printf("hotloupe asm %s %s", target, word);
}

void hl_warn_of_no_work(const HlMeasurement *measurement, HlCandidate *candidate, const char *target,
                        const char *variant, const HlContext *context)
{
    HlSink *sink = context->sink;
    const HlResult *result = candidate->result;
    if (!candidate->runner->list || result->timings->len == 0)
        return;
    g_autofree char *command = asm_command(candidate, target);
    const HlResult *smallest = flat_from(measurement, result);
    gboolean is_counted = measurement->clock == HL_CLOCK_INSTRUCTIONS;
    if (candidate->method && hl_method_is_emptied(candidate, variant, context))
        hl_warn(sink, "optimised-away",
                "on %s the JIT has optimised away all the work of %s\n"
                "return its result, and take its input from a field; to see what is left: %s",
                variant, result->name, command);
    else if (!candidate->method && !is_counted && hl_benchmark_is_empty(candidate))
        hl_warn(sink, "optimised-away",
                "%s takes no longer than an empty loop, so its work was probably optimised away\npass its "
                "input and its result through a black_box; to see what is left: %s",
                result->name, command);
    else if (smallest)
        hl_warn(sink, "no-growth",
                "%s takes no longer than %s, so its work may have been optimised away\n"
                "if that is not expected, see what is left: %s",
                result->name, smallest->name, command);
}
