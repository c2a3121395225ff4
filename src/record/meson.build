core_sources += files(
  'agent/agents.c',
  'agent/preload.c',
  'heap/allocator.c',
  'heap/blocks.c',
  'heap/collector.c',
  'heap/ledger.c',
  'heap/timeline.c',
  'perf/events.c',
  'perf/ring.c',
  'perf/sampler.c',
  'recorder.c',
  'subject.c',
)
