core_sources += files(
  'arrays.c',
  'cache.c',
  'compressed.c',
  'error.c',
  'files.c',
  'ids.c',
  'library.c',
  'settings.c',
  'settings_file.c',
  'sink.c',
  'spawn.c',
  'units.c',
)
