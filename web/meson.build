page_scripts = [
  'dom.js', 'state.js', 'place.js', 'table.js', 'model.js', 'filters.js', 'label.js', 'flame.js', 'chart.js',
  'listing.js', 'lanes.js', 'waits.js', 'managed.js', 'calls.js', 'flame_chart.js', 'rankings.js', 'function.js',
  'profile.js', 'changes.js', 'diff.js', 'bench.js', 'main.js',
]

core_sources += custom_target('assets',
  output: 'assets.c',
  command: [find_program('python3'), files('embed.py'), '@OUTPUT@',
    'page_script=' + ','.join(page_scripts), 'page_style=page.css', 'svg_script=label.js,svg.js'],
  depend_files: files(page_scripts, 'page.css', 'svg.js'),
)
