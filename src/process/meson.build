core_sources += files(
  'jits.c',
  'live.c',
  'machine.c',
  'perf_records.c',
  'unwinder.c',
)
