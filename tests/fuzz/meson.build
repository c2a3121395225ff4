executable('fuzz', 'code.c', 'dotnet.c', 'profile.c', 'remarks.c', 'targets.c',
  get_option('fuzz') ? [] : 'replay.c',
  link_args: get_option('fuzz') ? ['-fsanitize=fuzzer'] : [],
  dependencies: core,
)
