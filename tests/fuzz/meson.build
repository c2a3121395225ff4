executable('fuzz', 'code.c', 'profile.c', 'targets.c', get_option('fuzz') ? [] : 'replay.c',
  link_args: get_option('fuzz') ? ['-fsanitize=fuzzer'] : [],
  dependencies: core,
)
