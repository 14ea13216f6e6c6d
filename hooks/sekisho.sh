#!/bin/sh
# Starts the binary for the Claude Code plugin, which cannot know where it was installed.
for binary in "${HOME-}/.local/bin/sekisho" "${HOME-}/.cargo/bin/sekisho" "$(command -v sekisho)" \
  "${0%/*}/../target/release/sekisho"; do
  [ -x "$binary" ] && exec "$binary" "$@"
done
echo "sekisho: the plugin cannot find the sekisho binary. Ask the user to run 'cargo install --path .' in its" \
  "repository, or 'claude plugin disable sekisho'." >&2
# Not 2, which would block the person's prompts too. The hook's onFailure blocks the tools.
exit 1
