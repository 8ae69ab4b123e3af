//! The checks that are known to leave a project's files alone, as data. A tool's own cache and
//! build folder do not count. Whatever is missing here is skipped, so an omission does no harm.

pub struct Checker {
    pub programs: &'static [&'static str],
    /// One of these must be its first operand, if there are any.
    pub verbs: &'static [&'static str],
    /// One of these must be given, if there are any.
    pub needs: &'static [&'static str],
    /// The one-letter flags that it may be given.
    pub letters: &'static str,
    /// Its flags beyond [`COMMON_FLAGS`].
    pub flags: &'static [&'static str],
}

const PLAIN: Checker = Checker { programs: &[], verbs: &[], needs: &[], letters: "", flags: &[] };

/// Flags that only select what runs or shape what is printed, whichever tool takes them.
pub const COMMON_FLAGS: &[&str] = &[
    "--", "--quiet", "--silent", "--verbose", "--verbosity", "--color", "--colors", "--no-color",
    "--all", "--filter", "--exclude", "--include", "--ignore", "--grep", "--config", "--project",
    "--timeout", "--bail", "--fail-fast", "--no-fail-fast", "--jobs", "--parallel", "--workers",
    "--strict", "--offline", "--no-cache", "--seed", "--reporter", "--workspace",
];

const JS_TEST_FLAGS: &[&str] = &[
    "--run", "--ci", "--runInBand", "--testNamePattern", "--testPathPattern", "--testPathPatterns",
    "--testTimeout", "--no-coverage", "--passWithNoTests", "--maxWorkers", "--forceExit",
    "--detectOpenHandles", "--watchAll=false", "--watch=false", "--retries", "--repeat-each",
    "--recursive", "--exit", "--prefix", "--cwd", "--dir", "--workspaces", "--if-present",
    "--max-warnings", "--noEmit",
];

const CARGO_FLAGS: &[&str] = &[
    "--package", "--lib", "--bin", "--bins", "--test", "--tests", "--doc", "--all-targets",
    "--features", "--all-features", "--no-default-features", "--release", "--locked",
    "--manifest-path", "--message-format", "--no-run", "--nocapture", "--no-capture", "--exact",
    "--test-threads", "--skip", "--show-output",
];

pub const CHECKERS: &[Checker] = &[
    Checker {
        programs: &["pytest", "py.test"],
        letters: "qvxsklmnrfEaAWp",
        flags: &[
            "--tb", "--maxfail", "--lf", "--last-failed", "--ff", "--no-header", "--deselect",
            "--disable-warnings", "--durations", "--co", "--collect-only", "--no-cov", "--capture",
            "--showlocals", "--import-mode", "--log-cli-level", "--doctest-modules",
        ],
        ..PLAIN
    },
    Checker { programs: &["unittest", "nose2"], letters: "vqfbkspt", ..PLAIN },
    Checker { programs: &["tox"], needs: &["-e"], letters: "eqv", ..PLAIN },
    Checker {
        programs: &["jest", "vitest", "mocha", "ava"],
        letters: "tigcb",
        flags: JS_TEST_FLAGS,
        ..PLAIN
    },
    Checker {
        programs: &["playwright"],
        verbs: &["test"],
        letters: "gcxj",
        flags: JS_TEST_FLAGS,
        ..PLAIN
    },
    Checker {
        programs: &["node", "tsx"],
        needs: &["--test"],
        flags: &["--test", "--test-name-pattern", "--test-reporter", "--experimental-strip-types"],
        ..PLAIN
    },
    Checker {
        programs: &["rspec"],
        letters: "etb",
        flags: &["--example", "--tag", "--format"],
        ..PLAIN
    },
    Checker {
        programs: &["phpunit", "pest"],
        letters: "c",
        flags: &["--testsuite", "--testdox"],
        ..PLAIN
    },
    Checker { programs: &["bats"], letters: "frt", ..PLAIN },
    Checker {
        programs: &["ctest"],
        letters: "RELCVj",
        flags: &["--output-on-failure", "--test-dir"],
        ..PLAIN
    },
    Checker {
        programs: &["cargo"],
        verbs: &["test", "t", "check", "clippy", "build"],
        letters: "pqvjDWAE",
        flags: CARGO_FLAGS,
        ..PLAIN
    },
    Checker {
        programs: &["cargo"],
        verbs: &["nextest"],
        needs: &["run"],
        letters: "pqvjE",
        flags: CARGO_FLAGS,
    },
    Checker { programs: &["cargo"], verbs: &["fmt"], needs: &["--check"], letters: "p", ..PLAIN },
    Checker {
        programs: &["go"],
        verbs: &["test", "vet"],
        letters: "vp",
        flags: &[
            "-run", "-count", "-race", "-short", "-timeout", "-tags", "-failfast", "-json",
            "-cover",
        ],
        ..PLAIN
    },
    // Given one package, it leaves a program in the working folder.
    Checker { programs: &["go"], verbs: &["build"], needs: &["./..."], flags: &["-tags"], ..PLAIN },
    Checker {
        programs: &["dotnet", "swift", "zig", "mix", "deno", "flutter", "dart", "bazel"],
        verbs: &["test", "check", "lint", "analyze"],
        letters: "vc",
        flags: &["--no-build", "--no-restore", "--nologo", "--configuration"],
        ..PLAIN
    },
    Checker {
        programs: &["dotnet", "swift"],
        verbs: &["build"],
        letters: "vc",
        flags: &["--no-restore", "--nologo", "--configuration"],
        ..PLAIN
    },
    Checker {
        programs: &["terraform", "tofu"],
        verbs: &["validate"],
        flags: &["-no-color"],
        ..PLAIN
    },
    Checker {
        programs: &["tsc", "vue-tsc"],
        needs: &["--noEmit"],
        letters: "p",
        flags: &["--pretty", "--skipLibCheck"],
        ..PLAIN
    },
    Checker {
        programs: &["gcc", "g++", "cc", "c++", "clang", "clang++"],
        needs: &["-fsyntax-only"],
        flags: &["-Wall", "-Wextra", "-Werror", "-std"],
        ..PLAIN
    },
    Checker {
        programs: &[
            "eslint", "oxlint", "stylelint", "flake8", "pylint", "mypy", "pyright", "rubocop",
            "staticcheck", "shellcheck",
        ],
        letters: "cpq",
        flags: &[
            "--max-warnings", "--ext", "--select", "--disable", "--ignore-missing-imports",
            "--only",
        ],
        ..PLAIN
    },
    Checker {
        programs: &["ruff", "biome", "ty", "golangci-lint", "phpstan"],
        verbs: &["check", "lint", "ci", "run", "analyse", "analyze"],
        letters: "qc",
        flags: &["--select", "--output-format", "--statistics", "--no-fix", "--level"],
        ..PLAIN
    },
    Checker { programs: &["ruff"], verbs: &["format"], needs: &["--check", "--diff"], ..PLAIN },
    Checker {
        programs: &["black", "isort", "rustfmt", "prettier"],
        needs: &["--check", "--check-only"],
        letters: "lq",
        flags: &["--diff", "--line-length", "--edition"],
        ..PLAIN
    },
    Checker { programs: &["gofmt", "goimports"], needs: &["-l", "-d"], letters: "s", ..PLAIN },
    Checker {
        programs: &["npm", "pnpm", "yarn", "bun", "composer", "turbo", "nx"],
        letters: "tgsrwC",
        flags: JS_TEST_FLAGS,
        ..PLAIN
    },
    Checker {
        programs: &["make", "gmake", "just", "task", "rake", "mise"],
        letters: "Cjks",
        flags: &["--no-print-directory"],
        ..PLAIN
    },
    Checker {
        programs: &["mvn", "mvnw", "gradle", "gradlew", "sbt"],
        letters: "qBoe",
        flags: &[
            "-Dtest", "-pl", "-am", "--tests", "--info", "--stacktrace", "--no-daemon",
            "--console", "--continue",
        ],
        ..PLAIN
    },
];

/// What a script or its interpreter may be given.
pub const SCRIPT: Checker =
    Checker { letters: "vqxeB", flags: &["--keepdb", "--noinput"], ..PLAIN };

/// A task is a check when its name has one of these words, and else only [`QUALIFIERS`].
pub const TASK_WORDS: &[&str] = &[
    "test", "tests", "t", "spec", "check", "checks", "lint", "typecheck", "verify", "vet",
    "clippy", "validate", "analyze", "unit", "e2e",
];
pub const QUALIFIERS: &[&str] = &[
    "run", "all", "ci", "integration", "smoke", "fast", "quick", "short", "race", "debug", "type",
    "types", "js", "ts", "py", "go", "css", "web", "api", "app", "ui", "core", "frontend",
    "backend", "client", "server", "format", "fmt", "style",
];
/// Tasks of Maven and Gradle, which write to their own build folder only.
pub const JVM_TASKS: &[&str] = &["clean", "compile", "package", "build", "assemble"];

/// A script is a check when its name starts with one of these words.
pub const SCRIPT_WORDS: &[&str] = &[
    "test", "tests", "runtests", "spec", "check", "checks", "lint", "verify", "repro", "reproduce",
    "reproduction",
];
/// Words with which the rest of its name says that it does more.
pub const FURTHER_WORDS: &[&str] = &[
    "and", "then", "deploy", "publish", "release", "push", "upload", "ship", "migrate",
    "migration", "delete", "destroy", "drop", "remove", "rm", "purge", "reset", "wipe", "clean",
    "cleanup", "install", "uninstall", "setup", "prod", "production", "live", "sudo", "seed",
    "apply", "fix", "update", "write", "generate", "generator", "gen", "teardown", "populate",
    "in", "out",
];

/// Programs and verbs that only find the check, limit it or give it an environment.
pub const WRAPPERS: &[&str] = &[
    "env", "time", "timeout", "gtimeout", "nice", "xvfb-run", "cross-env", "command", "npx",
    "bunx", "uvx", "uv", "poetry", "pipenv", "pdm", "hatch", "bundle", "conda", "pixi", "npm",
    "pnpm", "yarn", "bun", "run", "exec", "x", "-m", "--", "--no-sync", "--frozen", "--no-install",
];
/// Their flags that take a value.
pub const WRAPPER_VALUE_FLAGS: &[&str] =
    &["-n", "-k", "--with", "--python", "--project", "--group", "--extra"];

/// Variables that only shape what is printed, or say where code is found.
pub const VARIABLES: &[&str] = &[
    "CI", "TZ", "LANG", "LC_ALL", "TERM", "NO_COLOR", "FORCE_COLOR", "DEBUG", "VERBOSE", "V",
    "PATH", "PYTHONPATH", "PYTHONHASHSEED", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE",
    "PYTHONWARNINGS", "RUST_BACKTRACE", "RUST_LOG", "CGO_ENABLED", "JAVA_HOME", "NODE_PATH",
    "LD_LIBRARY_PATH",
];
/// The values that a variable such as `NODE_ENV` may have.
pub const TEST_ENVIRONMENTS: &[&str] = &["test", "testing", "ci"];
