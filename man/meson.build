pages = ['hotloupe.1']
foreach command : ['annotate', 'asm', 'bench', 'config', 'count', 'cpu', 'diff', 'doctor', 'explain', 'export', 'flame', 'heap',
  'html', 'push', 'report', 'trace', 'view', 'wall']
  pages += 'hotloupe-' + command + '.1'
endforeach

custom_target('man',
  input: ['pages.py', 'sections.roff'],
  output: pages,
  command: [find_program('python3'), '@INPUT@', hotloupe, manual_folder, '@OUTPUT@'],
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
