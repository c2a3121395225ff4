core_sources += files(
  'perf/events.c',
  'perf/ring.c',
  'perf/sampler.c',
  'recorder.c',
  'subject.c',
)
