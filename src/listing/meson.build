core_sources += files(
  'calls.c',
  'compare.c',
  'excerpts.c',
  'flow.c',
  'history.c',
  'layout.c',
  'lines.c',
  'listing.c',
  'notes.c',
  'operands.c',
)
