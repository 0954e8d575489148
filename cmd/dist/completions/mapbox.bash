# shellcheck shell=bash
# Completion for mapbox. The commands, options and classes are read from mapbox itself.

# Offers what compgen makes of the arguments. Uses the caller's `current`.
_mapbox_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

# Leaves the names to readline, which knows how to unquote them.
_mapbox_files() {
    compopt -o default
}

_mapbox_classes() {
    "$mapbox" classes 2>/dev/null | sed -n 's/^\([a-z]*\)(.*/\1/p'
}

# Prints what the caller's `help` calls the value of an option; nothing if it needs none.
_mapbox_value_name() {
    local pattern='^ +((-[a-z]), )?(--[a-z-]+) ([^ ]+)' line
    while IFS= read -r line; do
        if [[ $line =~ $pattern && ($1 == "${BASH_REMATCH[2]}" || $1 == "${BASH_REMATCH[3]}") ]]
        then
            echo "${BASH_REMATCH[4]}"
        fi
    done <<<"$help"
}

_mapbox_value() {
    case $1 in
    MAPTYPE)
        compopt -o filenames -o nospace
        current=${current#[\'\"]}
        _mapbox_offer -W "$(_mapbox_classes)" -S '('
        ;;
    *'|'*) _mapbox_offer -W "${1//|/ }" ;;
    *) _mapbox_files ;;
    esac
}

# The argument is the index of the first word after the options.
_mapbox_operand() {
    case ${help%%$'\n'*} in
    *PROGRAM*)
        if declare -F _command_offset >/dev/null; then
            _command_offset "$1"
        elif (($1 == COMP_CWORD)); then
            compopt -o filenames
            _mapbox_offer -c
        else
            _mapbox_files
        fi
        ;;
    *'world list'*)
        if (($1 < COMP_CWORD)); then
            _mapbox_offer -W "$("$mapbox" world list)"
        else
            _mapbox_offer -W 'list diff commit discard'
        fi
        ;;
    *CLASS*) _mapbox_offer -W "$(_mapbox_classes)" ;;
    *FILE* | *SCRIPT* | *DIR*) _mapbox_files ;;
    esac
}

# Moves the caller's `at` past one word as it was typed, which bash splits at each = and colon.
_mapbox_skip_word() {
    ((at++))
    while ((at < COMP_CWORD)) && [[ ${COMP_WORDS[at]} == [=:] ]]; do ((at += 2)); done
}

_mapbox() {
    local mapbox=${1/#\~/$HOME} current=$2 help word value at=2
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        help=$("$mapbox" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')
        _mapbox_offer -W "$help --help --version"
        return
    fi
    help=$("$mapbox" "${COMP_WORDS[1]}" --help 2>/dev/null) || return
    if [[ $help =~ ^usage:\ mapbox\ [a-z]+\ ([a-z|]+)\ TARGET ]]; then
        ((COMP_CWORD == 2)) && value=${BASH_REMATCH[1]}
        ((COMP_CWORD > 3)) || { _mapbox_value "$value"; return; }
        at=3
        _mapbox_skip_word
    fi
    while ((at < COMP_CWORD)) && word=${COMP_WORDS[at]} && [[ $word == -?* ]]; do
        [[ $word == -- ]] && { _mapbox_operand $((at + 1)); return; }
        value=$(_mapbox_value_name "$word")
        [[ ${COMP_WORDS[++at]} == = ]] && { value=${value:-FILE}; ((at++)); }
        [[ $value ]] && ((at >= COMP_CWORD)) && { _mapbox_value "$value"; return; }
        [[ $value ]] && _mapbox_skip_word
    done
    if ((at == COMP_CWORD)) && [[ $current == -* ]]; then
        _mapbox_offer -W "--help $(sed -n 's/^  \(-., \)\? *\(--[a-z-]*\).*/\2/p' <<<"$help")"
    elif ((at <= COMP_CWORD)); then
        _mapbox_operand "$at"
    fi
}

complete -F _mapbox mapbox
