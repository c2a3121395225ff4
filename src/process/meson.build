core_sources += files(
  'container.c',
  'frame_pointer.c',
  'jits.c',
  'live.c',
  'machine.c',
  'memory.c',
  'perf_records.c',
  'stack_reader.c',
  'stopping.c',
  'unwinder.c',
)
