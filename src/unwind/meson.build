freestanding_sources += files(
  'cfi.c',
  'expression.c',
  'walk.c',
)
