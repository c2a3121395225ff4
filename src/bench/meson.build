core_sources += files(
  'child.c',
  'criterion.c',
  'engine.c',
  'google.c',
  'harness.c',
  'measurement.c',
  'runner.c',
  'stats.c',
)
