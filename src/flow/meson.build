core_sources += files(
  'callees.c',
  'decode.c',
  'dominators.c',
  'flow.c',
  'regions.c',
  'tables.c',
)
