#compdef hotloupe
# Completion for zsh. hotloupe itself says what fits, from the tables that it parses its options with.
local -a candidates
candidates=(${(f)"$(${~words[1]} --complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
if (($#candidates)); then
    candidates=(${candidates%$'\t'})
    candidates=(${candidates/$'\t'/:})
    _describe hotloupe candidates
else
    [[ $PREFIX != -* ]] || compset -P 1 '*='
    _files
fi
