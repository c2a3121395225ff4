core_sources += files(
  'hits.c',
  'padding.c',
  'placement.c',
  'planner.c',
  'references.c',
  'stubs.c',
  'x86.c',
)
