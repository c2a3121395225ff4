core_sources += files(
  'costs.c',
  'doubts.c',
  'merge.c',
  'profile.c',
  'reading.c',
  'table.c',
  'tree.c',
)
