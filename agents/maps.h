/* Reads the mappings of this process that hold code. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Sends the recorder the line of /proc/self/maps of each executable mapping that `is_new` accepts. Once it is
 * sent, `remember` is called with the same range. */
void hl_maps_send(bool (*is_new)(uint64_t start), void (*remember)(uint64_t start, uint64_t end));
