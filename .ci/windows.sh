# shellcheck shell=bash
# The steps that run the Windows binary under Wine, and the wiring under PowerShell.

readonly WINDOWS=x86_64-pc-windows-msvc
readonly MINGW=x86_64-w64-mingw32
readonly POWERSHELL_VERSION=7.6.6

# Wine takes a tenth of a second to start a process, too long for every test of the binary.
readonly WINE_TESTS=(windows:: kill_switch:: install:: package_cache:: hook:: config::a_notify)
# There is no Git for Windows here.
readonly WINE_SKIPS=(--skip a_switch_that_git_tracks)

from_debian() {
    local as_root=()
    dpkg --status "$@" &>/dev/null && return
    need apt-get
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update --quiet=2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install --quiet=2 --no-install-recommends "$@" >/dev/null
}

# MinGW's libraries, under the names that the MSVC target asks for.
lay_out_libraries() {
    local folder=$1 library name
    mkdir -p "$folder"
    for library in "/usr/$MINGW"/lib/lib*.a; do
        name=${library##*/lib}
        ln -sf "$library" "$folder/${name%.a}.lib"
    done
    ln -sf "/usr/$MINGW/lib/libucrt.a" "$folder/msvcrt.lib"
    ln -sf "/usr/$MINGW/lib/crt2.o" "$folder"
    ln -sf "$("$MINGW-gcc" -print-libgcc-file-name)" "$folder/gcc.lib"
    printf '!<arch>\n' >"$folder/legacy_stdio_definitions.lib"
    "$MINGW-gcc" -c .ci/wine/runtime.s -o "$folder/runtime.o"
}

# Wine's programs start here, or they would inherit the first test's output and hold it open.
start_wine() {
    mkdir -p "$WINEPREFIX"
    wineserver --persistent=600
    HOME=$scratch/wine wine wineboot --init
    "$MINGW-gcc" -shared .ci/wine/bcryptprimitives.c \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
} </dev/null >"$scratch/wine/start.log" 2>&1

step_wine() (
    # Without the preloader, Linux now and then puts the heap on an address that Wine needs, and
    # the process fails to start.
    from_debian wine wine64 wine64-preloader gcc-mingw-w64-x86-64-win32
    install_cross_rust
    export MSVC_LIBRARIES=$scratch/wine/libraries PATH=$PWD/.ci/wine:$PATH
    export WINEPREFIX=$scratch/wine/prefix WINEDEBUG=-all
    export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUNNER=wine
    # Without these Wine would offer to download .NET and a browser, and write desktop menus.
    export WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=
    local test=(cargo_from cross test --locked --target "$WINDOWS")

    lay_out_libraries "$MSVC_LIBRARIES"
    "${test[@]}" --lib --test binary --no-run
    trap 'wineserver --kill; wineserver --wait' EXIT
    start_wine
    "${test[@]}" --lib --quiet
    "${test[@]}" --test binary -- "${WINE_TESTS[@]}" "${WINE_SKIPS[@]}"
)

step_powershell() {
    local folder=$scratch/powershell
    if [[ ! -x $folder/bin/pwsh ]]; then
        need micromamba
        micromamba create --quiet --yes --override-channels --channel conda-forge \
            --prefix "$folder" "powershell=$POWERSHELL_VERSION"
    fi
    # Not bin/pwsh: that is a script which needs the system's programs on PATH.
    RETRY_BREAKER_TEST_PWSH=$folder/powershell/pwsh DOTNET_ROOT=$folder/lib/dotnet \
        cargo test --locked --test binary -- --ignored powershell::
}
