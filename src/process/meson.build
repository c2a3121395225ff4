core_sources += files(
  'live.c',
  'machine.c',
  'perf_records.c',
)
