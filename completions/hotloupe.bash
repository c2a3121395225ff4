# Completion for bash. hotloupe itself says what fits, from the tables that it parses its options with.
_hotloupe() {
    local words=() word candidate
    # Bash splits --name=value at the sign.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        if ((${#words[@]})) && [[ $word == = || ${words[-1]} == *= ]]; then
            words[-1]+=$word
        else
            words+=("$word")
        fi
    done
    COMPREPLY=()
    while IFS=$'\t' read -r candidate _; do
        COMPREPLY+=("${candidate#*=}")
    done < <("${1/#\~/$HOME}" --complete "${words[@]}" 2>/dev/null)
}
complete -o default -F _hotloupe hotloupe
