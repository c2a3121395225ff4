core_sources += files(
  'calls.c',
  'compare.c',
  'cross_check.c',
  'excerpts.c',
  'flow.c',
  'history.c',
  'layout.c',
  'lines.c',
  'listing.c',
  'notes.c',
  'operands.c',
  'rust_format.c',
)
