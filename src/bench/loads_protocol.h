/* The environment variables that agents/loads.c reads. */
#pragma once

/* A file that exists. Each file of code that is mapped adds two paths to it, each ended by a NUL: the one
 * that the loader was asked for, and the one that it mapped. */
#define HL_LOADS_LOG "HOTLOUPE_LOADS_LOG"

/* A library NEW_ROOT/x is loaded from OLD_ROOT/x, if that exists. Both are free of links, and "" is the root.
 */
#define HL_LOADS_NEW_ROOT "HOTLOUPE_NEW_ROOT"
#define HL_LOADS_OLD_ROOT "HOTLOUPE_OLD_ROOT"
