#!/usr/bin/env sh
# The package's command, which starts the binary without Node. Where install scripts are allowed,
# preinstall.mjs puts the binary itself in its place. The first line names `sh` through `env`, so
# that on Windows npm looks for it on PATH, where Git Bash has it.
own=$(readlink -f "$0")
for binary in "${own%/*}"/../node_modules/@retry-breaker/*/retry-breaker* \
    "${own%/*}"/../../@retry-breaker/*/retry-breaker*; do
    [ -x "$binary" ] && exec "$binary" "$@"
done
echo "retry-breaker: the package with its binary is missing: install it again, with optional" \
    "dependencies" >&2
# To the client, 2 would be a hook's refusal of the call.
exit 1
