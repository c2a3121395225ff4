core_sources += files(
  'flow.c',
  'layout.c',
  'lines.c',
  'listing.c',
  'operands.c',
)
