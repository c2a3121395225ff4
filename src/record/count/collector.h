/* The collector of `count`: it runs the program under Callgrind, and reads the counts when that has ended. */
#pragma once

#include "record/count/valgrind.h"
#include "record/recorder.h"

/* The collector's state. All zeros is the start. */
typedef struct {
    HlValgrind *valgrind;
    GError *failure; /* why the counts are not those of the whole program, or NULL */
} HlCounting;

void hl_counting_clear(HlCounting *counting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlCounting, hl_counting_clear)

extern const HlCollector hl_count_collector;
