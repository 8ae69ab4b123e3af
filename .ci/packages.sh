# shellcheck shell=bash
# The steps that build the crate, the wheel and the npm packages, and install them as a user would.

readonly PYTHON_TOOLS=(maturin==1.16.0 uv==0.13.8)
readonly NPM_CHECKERS=(typescript@7.1.2 @biomejs/biome@2.6.11 @types/node@20.19.43)
readonly RELEASE_TARGETS=({x86_64,aarch64}-{unknown-linux-musl,apple-darwin} x86_64-pc-windows-msvc)

# Builds a wheel of the debug binary into $scratch/wheels, once in a run.
build_wheel() {
    [[ -z ${wheel_is_built:-} ]] || return 0
    wheel_is_built=yes
    if [[ ! -x $scratch/python/bin/uv ]]; then
        need python3
        python3 -m venv "$scratch/python"
        "$scratch/python/bin/pip" install --quiet "${PYTHON_TOOLS[@]}"
    fi
    rm -rf "$scratch/wheels"
    "$scratch/python/bin/maturin" build --profile dev --strip --out "$scratch/wheels"
}

# new_user NAME: a home and a project outside the checkout, for as_user. Of the system's programs,
# that user has only those that the package managers need: no Rust, and no client.
new_user() {
    local program
    user=$(mktemp -d "$scratch/$1.XXXXXX")
    mkdir -p "$user"/{home,project/.git,system}
    for program in sh bash tar gzip readlink node npm npx; do
        need "$program"
        ln -s "$(command -v "$program")" "$user/system"
    done
    ln -s "$scratch"/python/bin/{uv,uvx} "$user/system"
    ln -s "$(python3 -c 'import sys; print(sys.executable)')" "$user/system/python3"
    user_path=$user/home/.local/bin:$user/system
}

as_user() {
    env -i -C "$user/project" PATH="$user_path" HOME="$user/home" \
        CLAUDE_CONFIG_DIR="$user/home/.claude" RETRY_BREAKER_HOME="$user/home/store" \
        UV_OFFLINE=1 npm_config_prefix="$user/home/.local" npm_config_audit=false \
        npm_config_fund=false npm_config_update_notifier=false "$@"
}

# says TEXT COMMAND...
says() {
    local text=$1 said
    shift
    said=$("$@")
    echo "$said"
    [[ $said == *"$text"* ]] || fail "'$*' did not say '$text'"
}

# wired_hook_warns FILE: starts the hook in that settings file as the client would, with neither
# Node nor Python to be found, and shows it one failure three times.
wired_hook_warns() {
    local hook attempt said
    mapfile -t hook < <(node --print '
        const settings = require(process.argv[1]);
        const { command, args } = settings.hooks.PostToolUseFailure[0].hooks[0];
        (args ? [command, ...args] : ["sh", "-c", command]).join("\n")' "$user/project/.claude/$1")
    ((${#hook[@]})) || fail "$1 has no hook"
    rm "$user"/system/{node,python3}
    for attempt in 1 2 3; do
        said=$(as_user "${hook[@]}" <<<'{"hook_event_name": "PostToolUseFailure",
            "session_id": "ci", "tool_use_id": "call-'$attempt'", "tool_name": "Bash",
            "tool_input": {"command": "make"}, "error": "Exit code 2\nerror: no rule"}')
    done
    [[ $said == *"failed 3 times in a row"* ]] || fail "$user: it did not warn, but said: $said"
}

is_native() {
    cmp --quiet --bytes 4 "$1" <(printf '\177ELF') || fail "$1 is not the binary itself"
}

# The user has the binary itself on PATH, and so gets the wiring that can be shared.
installed_binary_warns() {
    is_native "$user/home/.local/bin/retry-breaker"
    as_user retry-breaker install
    wired_hook_warns settings.json
}

# cargo_installs SOURCE...
cargo_installs() {
    new_user cargo
    # It reuses the checkout's builds of the dependencies. The crate's own build is cleaned before
    # and after, or cargo would take one copy's binary for the other's.
    cargo clean --quiet --package retry-breaker
    env -C "$user" cargo install --debug --locked --root home/.local --target-dir "$target_dir" "$@"
    cargo clean --quiet --package retry-breaker
    installed_binary_warns
}

step_package() {
    local user user_path crate work
    crate=retry-breaker-$(manifest_field version)
    work=$(mktemp -d "$scratch/package.XXXXXX")
    cargo package --locked --allow-dirty --no-verify --target-dir "$work"
    tar -xzmf "$work/package/$crate.crate" -C "$work"
    cargo_installs --path "$work/$crate"

    # A repository of its own, since cargo cannot fetch from a shallow checkout.
    mkdir "$work/repository"
    git ls-files -z | xargs -0 cp --parents -t "$work/repository"
    git -C "$work/repository" init --quiet
    git -C "$work/repository" add --all
    git -C "$work/repository" -c user.name=ci -c user.email=ci@example.invalid \
        commit --quiet --message "Add all"
    cargo_installs --git "file://$work/repository" retry-breaker
}

step_wheel() {
    local user user_path wheel
    build_wheel
    wheel=$(echo "$scratch"/wheels/*.whl)

    new_user pip
    "$scratch/python/bin/pip" install --quiet --no-index --prefix "$user/home/.local" "$wheel"
    installed_binary_warns

    new_user uv-tool
    as_user uv tool install --quiet "$wheel"
    installed_binary_warns

    new_user uvx
    says "Copied" as_user uvx --quiet --from "$wheel" retry-breaker install
    as_user uv cache clean --quiet
    wired_hook_warns settings.json

    # From the checkout, which does need Rust.
    local -x MATURIN_PEP517_ARGS="--profile dev --strip"
    new_user pip-checkout
    "$scratch/python/bin/pip" install --quiet --prefix "$user/home/.local" .
    installed_binary_warns

    new_user uv-checkout
    UV_TOOL_DIR=$user/home/tools UV_TOOL_BIN_DIR=$user/home/.local/bin UV_CACHE_DIR=$user/cache \
        "$scratch/python/bin/uv" tool install --quiet --python "$user/system/python3" .
    installed_binary_warns
}

# The band starts the binary with no shell. It answers this command itself, so no model is asked.
band_answers() {
    install_client
    cp -R plugin "$user/plugin"
    # The hooks would answer the command too, so the plugin keeps only its band.
    echo '{"hooks": {}, "modules": ["./band.tsx"]}' >"$user/plugin/hooks/hooks.json"
    says "threshold 3" as_user ANTHROPIC_API_KEY=not-a-key ANTHROPIC_BASE_URL=http://127.0.0.1:0 \
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 \
        "$client" --plugin-dir "$user/plugin" --print "/retry-breaker status" </dev/null
}

check_npm_scripts() (
    local modules=$scratch/npm-checkers/node_modules
    need npm
    [[ -d $modules ]] ||
        npm install --prefix "${modules%/*}" --no-audit --no-fund "${NPM_CHECKERS[@]}"
    cd packaging/npm
    "$modules/.bin/tsc" --typeRoots "$modules/@types"
    "$modules/.bin/biome" ci --error-on-warnings
)

step_npm() {
    local user user_path target work folder package client
    check_npm_scripts
    build_wheel
    work=$(mktemp -d "$scratch/npm.XXXXXX")
    # Only this machine's package gets a real binary, so no other can be installed unnoticed.
    for target in "${RELEASE_TARGETS[@]}"; do
        folder=$work/binaries/retry-breaker-$target
        mkdir -p "$folder"
        echo "exit 1" | tee "$folder/retry-breaker" >"$folder/retry-breaker.exe"
    done
    python3 -m zipfile --extract "$scratch"/wheels/*.whl "$work/wheel"
    cp "$work"/wheel/*.data/scripts/retry-breaker "$work"/binaries/*-x86_64-unknown-linux-musl
    GITHUB_SERVER_URL=https://example.invalid GITHUB_REPOSITORY=owner/name \
        node packaging/npm/pack.mjs "$work/binaries" "$work/packages"
    for package in "$work"/packages/*.tgz; do
        says "example.invalid/owner/name.git" tar -xzOf "$package" package/package.json >/dev/null
    done
    local with_registry=(node "$PWD/packaging/npm/test-registry.mjs" "$work/packages")

    new_user npm-global
    as_user "${with_registry[@]}" npm install --global --allow-scripts=retry-breaker retry-breaker
    installed_binary_warns

    # npm 12 runs no install script, so the stand-in is the usual command.
    new_user npm-without-scripts
    as_user "${with_registry[@]}" npm install --global --ignore-scripts retry-breaker
    band_answers
    as_user retry-breaker install
    wired_hook_warns settings.json

    new_user npx
    user_path=$user/system
    says "Copied" as_user "${with_registry[@]}" npx --yes retry-breaker install
    rm -r "$user/home/.npm"
    wired_hook_warns settings.local.json

    # npm can also install for another platform.
    new_user npm-windows
    as_user "${with_registry[@]}" npm install --ignore-scripts --os win32 --prefix . retry-breaker
    [[ $(ls "$user/project/node_modules/@retry-breaker") == win32-x64 ]] ||
        fail "Windows did not get its package alone"
}
