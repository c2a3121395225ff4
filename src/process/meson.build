core_sources += files(
  'jits.c',
  'live.c',
  'machine.c',
  'perf_records.c',
  'stack_reader.c',
  'unwinder.c',
)
