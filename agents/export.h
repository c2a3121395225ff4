/* An agent shows the program only what is marked so. */
#pragma once

#define HL_EXPORT __attribute__((visibility("default")))
