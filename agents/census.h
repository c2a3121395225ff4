/* The agent's entries in the HlAgentCensus, from which the recorder learns of processes that it did not see.
 */
#pragma once

/* Maps the census, and removes the entry that was made when this program was executed. */
void hl_census_join(int fd);

/* For a process that cannot make or send its events. */
void hl_census_enter_unconnected(void);
