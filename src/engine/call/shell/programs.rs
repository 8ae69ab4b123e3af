//! What is known about programs, as data.

/// Shell grammar in front of a command.
pub const KEYWORDS: &[&str] =
    &["if", "then", "else", "elif", "do", "while", "until", "!", "{", "time"];
/// Shell grammar, and commands that do nothing.
pub const NO_OPS: &[&str] = &[
    "true", "false", ":", "echo", "printf", "exit", "return", "fi", "done", "}", "for", "esac",
    "case", "break", "continue", "Write-Host", "Write-Output",
];
/// Commands that set up the shell for the ones after them.
pub const SETUP: &[&str] = &[
    "cd", "pushd", "popd", "export", "unset", "set", "source", ".", "shopt", "ulimit", "nvm",
    "conda", "Set-Location", "Push-Location", "Pop-Location",
];
pub const WAITS: &[&str] = &["sleep", "wait", "Start-Sleep"];

/// Programs that run the rest of their arguments as a command.
pub const WRAPPERS: &[&str] = &[
    "sudo", "env", "timeout", "gtimeout", "nice", "nohup", "exec", "xargs", "npx", "bunx", "uvx",
    "stdbuf", "xvfb-run", "cross-env", "caffeinate",
];
/// Wrappers' flags that take a value.
pub const WRAPPER_VALUE_FLAGS: &[&str] = &[
    "-u", "-n", "-k", "-s", "-I", "-P", "--with", "--python", "--package", "--project", "--group",
    "--extra",
];
/// Programs that do the same after `run` or `exec`.
pub const RUN_WRAPPERS: &[&str] = &[
    "uv", "poetry", "pipenv", "pdm", "hatch", "rye", "bundle", "coverage", "conda", "mamba",
    "micromamba", "pixi",
];

/// Programs that only read.
pub const LOOKS: &[&str] = &[
    "cat", "head", "tail", "less", "more", "bat", "ls", "ll", "tree", "grep", "egrep", "fgrep",
    "rg", "ag", "ack", "ugrep", "wc", "sort", "uniq", "cut", "tr", "awk", "sed", "nl", "jq", "yq",
    "diff", "cmp", "comm", "stat", "file", "du", "df", "pwd", "whoami", "id", "hostname", "uname",
    "date", "which", "whereis", "type", "command", "printenv", "env", "ps", "pgrep", "top", "lsof",
    "ss", "netstat", "test", "[", "[[", "basename", "dirname", "realpath", "readlink", "xxd", "od",
    "hexdump", "strings", "column", "md5sum", "sha1sum", "sha256sum", "shasum", "tee", "zcat",
    "tac", "rev", "seq", "journalctl", "dmesg", "free", "uptime", "man", "locate", "jobs",
    "Get-Content", "Get-ChildItem", "Get-Process", "Select-String", "Select-Object", "Test-Path",
    "findstr", "dir",
];
/// Of those, the ones that print what a file or a log holds.
pub const READERS: &[&str] =
    &["cat", "head", "tail", "grep", "rg", "sed", "less", "journalctl", "logs"];
/// Those that print a stretch of a file as it stands.
pub const PAGERS: &[&str] = &["cat", "head", "tail", "sed", "nl", "awk", "bat", "Get-Content"];
/// Those that, after a pipe, only cut an output to length.
pub const TRIMMERS: &[&str] = &["head", "tail", "cat"];
/// Programs whose silent exit 1 means "no", not trouble.
pub const QUESTIONS: &[&str] = &[
    "grep", "egrep", "fgrep", "rg", "ag", "ack", "ugrep", "diff", "cmp", "test", "[", "[[",
    "which", "type", "command", "pgrep", "lsof", "pkill", "findstr",
];

/// Programs that write the files which they name.
pub const FILE_WRITERS: &[&str] = &[
    "rm", "rmdir", "unlink", "mv", "cp", "touch", "mkdir", "ln", "chmod", "chown", "truncate",
    "shred",
];
/// PowerShell's commands that do the same.
pub const CMDLETS: &[&str] = &[
    "Remove-Item", "Set-Content", "Add-Content", "Out-File", "New-Item", "Copy-Item", "Move-Item",
];
pub const OTHER_CHANGES: &[&str] = &[
    "patch", "tar", "unzip", "rsync", "install", "dd", "kill", "killall", "pkill", "systemctl",
    "service", "mount", "umount",
];
/// Programs that rewrite source files, unless they are asked only to report.
pub const FORMATTERS: &[&str] =
    &["black", "isort", "gofmt", "goimports", "rustfmt", "clang-format", "autopep8"];
pub const REPORT_FLAGS: &[&str] = &["--check", "--check-only", "--diff", "--dry-run"];
/// Checkers that leave a program behind.
pub const COMPILERS: &[&str] = &[
    "gcc", "g++", "cc", "c++", "clang", "clang++", "javac", "kotlinc", "rustc", "tsc", "ninja",
    "msbuild", "xcodebuild",
];
/// Words in the name of a task that does the same.
pub const BUILD_WORDS: &[&str] = &["build", "compile", "assemble", "all", "package", "install"];

/// Flags with which a checker or formatter rewrites files.
pub const FIX_FLAGS: &[&str] = &[
    "--fix", "--write", "--apply", "--autocorrect", "--update-snapshots", "--updateSnapshot",
    "--snapshot-update",
];

pub const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash"];
/// Frameworks' own scripts, whose `test` runs the project's tests.
pub const PROJECT_COMMANDS: &[&str] = &["manage.py", "setup.py", "artisan", "rails", "x.py"];
pub const INTERPRETERS: &[&str] = &[
    "python", "pypy", "py", "node", "tsx", "ts-node", "ruby", "perl", "php", "lua", "java", "sh",
    "bash", "zsh", "dash", "pwsh", "Rscript", "julia", "elixir",
];

/// Programs whose arguments name tasks.
pub const TASK_RUNNERS: &[&str] = &[
    "make", "gmake", "just", "task", "rake", "mise", "mvn", "mvnw", "gradle", "gradlew", "sbt",
    "npm", "pnpm", "yarn", "bun", "composer", "turbo", "nx",
];
/// Of those, the ones that take one task and hand it the other arguments.
pub const ONE_TASK_RUNNERS: &[&str] = &["npm", "pnpm", "yarn", "bun", "composer"];
/// Of those, the ones that build when given no task.
pub const BUILDS_BY_DEFAULT: &[&str] = &["make", "gmake", "rake"];
/// Build tools whose `install` and `package` only build.
pub const JVM_BUILDS: &[&str] = &["mvn", "mvnw", "gradle", "gradlew", "sbt"];
/// Flags that take a value, in front of a subcommand or task.
pub const VALUE_FLAGS: &[&str] = &[
    "-C", "-c", "-f", "-R", "-n", "-w", "-pl", "--prefix", "--filter", "--cwd", "--dir", "--repo",
    "--workspace", "--namespace", "--context", "--manifest-path", "--tests",
];
/// Words in the name of a task or subcommand that checks.
pub const CHECK_WORDS: &[&str] = &[
    "test", "tests", "t", "spec", "check", "checks", "lint", "typecheck", "tsc", "build",
    "compile", "verify", "vet", "clippy", "nextest", "ci", "e2e", "unit", "integration", "all",
    "assemble", "validate", "analyze", "coverage",
];
/// Words in the name of a script that is written to show a fault.
pub const REPRODUCTION_WORDS: &[&str] = &[
    "repro", "reproduce", "reproduction", "test", "check", "verify", "debug", "bug", "issue",
    "error",
];
/// Programs that run a command somewhere else.
pub const REMOTE_RUNNERS: &[&str] = &["docker", "docker-compose", "podman", "kubectl", "ssh"];
/// Words in the name of a task or subcommand that changes things.
pub const CHANGE_WORDS: &[&str] = &[
    "install", "i", "add", "remove", "uninstall", "update", "upgrade", "sync", "get", "mod",
    "tidy", "fmt", "format", "fix", "generate", "gen", "init", "new", "clean", "link", "rebuild",
    "migrate", "purge", "restore",
];
/// Subcommands that only read, whichever tool they belong to.
pub const LOOK_WORDS: &[&str] = &[
    "status", "list", "ls", "ps", "logs", "log", "show", "view", "describe", "inspect", "info",
    "version", "help", "diff", "checks", "search", "freeze", "outdated", "tree", "why", "top",
    "images", "doc", "env", "policy", "watch",
];
/// What is done to a container that is named next.
pub const LIFE_VERBS: &[&str] = &["start", "stop", "restart", "kill", "rm"];
/// Tools with subcommands.
pub const SUBCOMMAND_TOOLS: &[&str] = &[
    "cargo", "go", "dotnet", "swift", "zig", "mix", "deno", "flutter", "dart", "bazel", "cmake",
    "pip", "pip3", "uv", "poetry", "pipenv", "gem", "bundle", "apt", "apt-get", "apt-cache",
    "brew", "dnf", "yum", "apk", "pacman", "rustup", "gh", "glab", "docker", "podman", "kubectl",
    "helm", "terraform", "tofu", "aws", "gcloud", "az",
];
/// Of those, the ones that work on source code, so that their `build` and `test` are checks.
pub const TOOLCHAINS: &[&str] =
    &["cargo", "go", "dotnet", "swift", "zig", "mix", "deno", "flutter", "dart", "bazel", "cmake"];

pub const GIT_LOOKS: &[&str] = &[
    "status", "diff", "log", "show", "blame", "grep", "ls-files", "ls-tree", "ls-remote",
    "rev-parse", "rev-list", "cat-file", "describe", "shortlog", "reflog", "merge-base",
    "check-ignore", "for-each-ref", "show-ref", "diff-tree", "name-rev",
];
/// Git subcommands that only list when they have no operand.
pub const GIT_LISTS: &[&str] = &["branch", "tag", "remote", "submodule"];
/// Flags with which `git branch` and `git tag` list whatever their operands.
pub const GIT_LIST_FLAGS: &[&str] =
    &["-l", "--list", "--contains", "--merged", "--no-merged", "--points-at"];
/// Git subcommands that leave the working tree as it is.
pub const GIT_RECORDS: &[&str] = &["add", "commit", "push", "fetch", "tag", "remote"];
