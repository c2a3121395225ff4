core_sources += files(
  'error.c',
  'files.c',
  'ids.c',
  'settings.c',
  'sink.c',
  'spawn.c',
  'units.c',
)
