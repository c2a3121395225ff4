freestanding_sources += files(
  'aarch64.c',
  'arch.c',
  'x86.c',
)
