core_sources += files(
  'allocator_time.c',
  'costs.c',
  'diff.c',
  'doubts.c',
  'findings.c',
  'heap.c',
  'merge.c',
  'profile.c',
  'reading.c',
  'sites.c',
  'table.c',
  'tree.c',
)
