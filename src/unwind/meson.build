freestanding_sources += files(
  'cfi.c',
  'expression.c',
  'policy.c',
  'walk.c',
)
