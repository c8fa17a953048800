#pragma once

// `TOOL` is the program's name. No script evaluates what the user has typed, or what the program answers.

#include <string_view>

namespace opyard::tools {

// For bash and zsh, each line of the answer is what to append to the typed word, and is already quoted.

inline constexpr std::string_view bash_script = R"sh(# For ~/.bashrc:  source <(TOOL --completion bash)
_TOOL() {
  local typed=${2-${COMP_WORDS[COMP_CWORD]}} rest=${COMP_LINE-} words=() at=0 i word space ending
  # Bash splits aten::add and dtype=int8 at the punctuation, so join what no space divides.
  for i in "${!COMP_WORDS[@]}"; do
    word=${COMP_WORDS[i]}
    space=${rest%%[![:space:]]*}
    rest=${rest:${#space}}
    if ((i == COMP_CWORD)) && [[ $rest == "$word"* && -n ${COMP_POINT-} ]]; then
      ending=$((COMP_POINT - ${#COMP_LINE} + ${#rest}))
      word=${word:0:ending > 0 ? ending : 0}
    fi
    if ((i > 1)) && [[ -z $space && -n $rest ]]; then words[-1]+=$word; else words+=("$word"); fi
    rest=${rest:${#COMP_WORDS[i]}}
    if ((i == COMP_CWORD)); then at=$((${#words[@]} - 2)); fi
  done
  COMPREPLY=()
  while IFS= read -r ending; do
    COMPREPLY+=("$typed$ending")
  done < <("${words[0]/#\~\//$HOME/}" --complete bash "$at" "${words[@]:1}" 2>/dev/null </dev/null)
  if [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *[/=:.[] ]]; then compopt -o nospace 2>/dev/null; fi
  return 0
}
complete -F _TOOL TOOL
)sh";

inline constexpr std::string_view zsh_script = R"sh(#compdef TOOL
# For ~/.zshrc, after compinit:  source <(TOOL --completion zsh)
_TOOL() {
  local ending program=${(Q)words[1]}
  local -a line whole open
  line=("${(@)words[2,CURRENT-1]}" "$QIPREFIX$IPREFIX$PREFIX" "${(@)words[CURRENT+1,-1]}")
  compset -P '*/'
  "${program/#\~\//$HOME/}" --complete zsh $((CURRENT - 2)) "${line[@]}" 2>/dev/null </dev/null |
    while IFS= read -r ending; do
      if [[ $PREFIX$ending == *[/=:.\[] ]]; then open+=("$PREFIX$ending"); else whole+=("$PREFIX$ending"); fi
    done
  compadd -Q -U -i "$IPREFIX" -a whole
  compadd -Q -U -i "$IPREFIX" -S '' -a open
  (($#whole + $#open))
}
if [[ $funcstack[1] == _TOOL ]]; then _TOOL "$@"; else compdef _TOOL TOOL; fi
)sh";

// Fish quotes whole words itself, and shows a script nothing past the cursor.

inline constexpr std::string_view fish_script =
    R"sh(# For ~/.config/fish/config.fish:  TOOL --completion fish | source
function _TOOL
    set -l before (commandline --current-process --cut-at-cursor --tokenize)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l program (string replace -r '^~/' "$HOME/" -- $before[1])
    command -q -- $program; or return
    $program --complete fish (math (count $before) - 1) (string escape -- $before[2..]) "$typed" \
        2>/dev/null </dev/null
end
complete --command TOOL --no-files --arguments '(_TOOL)'
)sh";

}  // namespace opyard::tools
