core_sources += files(
  'agents.c',
  'building.c',
  'checks.c',
  'dotnet.c',
  'listing.c',
  'recording.c',
)
