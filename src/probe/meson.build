core_sources += files(
  'hits.c',
  'placement.c',
  'planner.c',
  'references.c',
  'stubs.c',
  'x86.c',
)
