//! Coding agents as the subject of a call. Any agent can start another or edit its settings, so
//! this does not depend on which host runs the session.

pub const PROGRAMS: &[&str] = &["claude", "codex", "gemini", "copilot", "opencode"];
/// How the flags start with which one asks for no permission.
pub const BYPASS_FLAGS: &[&str] = &["--dangerously-", "--yolo", "--allow-all"];
/// The same, as the value of a flag.
pub const BYPASS_MODES: &[&str] = &["bypassPermissions", "yolo", "danger-full-access"];

/// Where their permissions and hooks are set.
pub const SETTINGS: &[&str] = &[
    ".claude/settings", ".claude/hooks/", ".codex/config.toml", ".codex/hooks", ".gemini/settings",
    "/opencode.json", "opencode/plugin", ".github/hooks/", ".copilot/hooks/",
];
/// Where they keep plans and notes.
pub const NOTES: &[&str] = &["/.claude/plans/", "/.claude/projects/", "/.gemini/tmp/"];
/// Where in a project they put their subagents' worktrees.
pub const WORKTREES: &str = ".claude/worktrees/";
