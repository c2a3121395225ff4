/* Lays a listing out in rows, for any view that shows source and instructions in one column. */
#pragma once

#include "listing/listing.h"

#define HL_MAX_LANES 3

typedef enum {
    HL_ROW_SOURCE, /* the line of `instruction` */
    HL_ROW_LABEL,  /* starts a block; `label` is 0 if nothing jumps there */
    HL_ROW_INSTRUCTION,
    HL_ROW_GAP,  /* `count` instructions of the host */
    HL_ROW_FOLD, /* `count` cold instructions */
    HL_ROW_COLD_PART,
    HL_ROW_ANNOTATION, /* of the instruction before it */
} HlRowKind;

typedef enum { HL_LANE_EMPTY, HL_LANE_HEAD, HL_LANE_BODY, HL_LANE_TAIL } HlLane;

typedef struct {
    HlRowKind kind;
    const HlInstruction *instruction; /* that it shows, or stands before */
    const HlListedLine *line;         /* of a source row */
    const HlAnnotation *annotation;
    guint32 label;
    guint count;
    HlCost cost;                /* of the line, block, instruction or fold */
    gboolean names_function;    /* a source row that enters another function than the one before */
    gboolean repeats_line;      /* an instruction that goes back to a line shown earlier */
    gboolean names_library;     /* the first of a run of instructions from one library function */
    guint8 lanes[HL_MAX_LANES]; /* HlLane: the loop arrows, innermost first */
} HlRow;

typedef struct {
    gboolean with_source;
    gboolean with_padding;
    gboolean folds_cold;
} HlLayoutOptions;

/* HlRow. `lane_count` gets how many lanes the arrows take. */
GArray *hl_listing_lay_out(const HlListing *listing, HlLayoutOptions options, guint *lane_count);
