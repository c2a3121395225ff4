core_sources += files(
  'bypass.c',
  'callees.c',
  'decode.c',
  'dominators.c',
  'flow.c',
  'regions.c',
  'tables.c',
)
