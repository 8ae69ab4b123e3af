# shellcheck shell=sh
# The package's command, until postinstall.mjs puts the binary in its place. Where install scripts
# are turned off this stays, and starts the binary without Node. It has no #! line, since npm on
# Windows would go on handing the binary to the shell named there.
own=$(readlink -f "$0")
for binary in "${own%/*}"/../node_modules/@retry-breaker/*/retry-breaker \
    "${own%/*}"/../../@retry-breaker/*/retry-breaker; do
    [ -x "$binary" ] && exec "$binary" "$@"
done
echo "retry-breaker: the package with its binary is missing: install it again, with optional" \
    "dependencies" >&2
# To the client, 2 would be a hook's refusal of the call.
exit 1
