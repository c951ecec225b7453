# Bash completion for gpula-client and gpulad. Every word comes from the program's own --help.
# shellcheck shell=bash

_gpula() {
    local program=$1 word=$2 previous=$3 help commands earlier words command=()

    help=$("$program" --help 2>/dev/null)
    commands=$(sed -n '/^Commands:/,/^$/s/^  \([a-z0-9]*\) .*/\1/p' <<<"$help")
    for earlier in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $earlier ]] && grep -qxF -e "$earlier" <<<"$commands"; then
            command=("$earlier")
            help=$("$program" "$earlier" --help 2>/dev/null)
            break
        fi
    done

    if [[ $word == -* ]]; then
        words=$(sed -n 's/^ *\(-., \)\?\(--[a-z0-9-]*\) .*/\2/p' <<<"$help")
    elif [[ $previous == -* ]] && grep -qE -e "^ *(-., )?$previous [A-Z]" <<<"$help" 2>/dev/null; then
        # An option's choices are in brackets on the line after it.
        words=$(grep -A1 -F -e " $previous " <<<"$help" | sed -n 's/^ *(\(.*\))$/\1/p' | tr -d ,)
    elif ((${#command[@]} == 0)); then
        words=$commands
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _gpula gpula-client gpulad
