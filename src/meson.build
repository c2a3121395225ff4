# What uses neither GLib nor malloc, and so may run inside the user's process.
freestanding_sources = []
core_sources = []
cli_sources = []

subdir('arch')
subdir('unwind')
subdir('base')
subdir('disasm')
subdir('module')
subdir('profile')
subdir('flow')
subdir('probe')
subdir('listing')
subdir('process')
subdir('store')
subdir('target')
subdir('record')
subdir('formats')
subdir('bench')
subdir('search')
subdir('explain')
subdir('doctor')
subdir('ui')
subdir('cli')
