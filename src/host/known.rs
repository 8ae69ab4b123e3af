//! What the engine must recognise of every host in a call's commands and paths.

use crate::engine::call::agents::KnownAgents;

pub const AGENTS: &KnownAgents = &KnownAgents {
    programs: &["claude", "codex", "gemini", "copilot", "opencode"],
    bypass_flags: &["--dangerously-", "--yolo", "--allow-all"],
    bypass_modes: &["bypassPermissions", "yolo", "danger-full-access"],
    hook_switches: &["disableAllHooks", "hooks = false"],
    settings: &[
        ".claude/settings", ".claude/hooks/", ".codex/config.toml", ".codex/hooks",
        ".gemini/settings", "/opencode.json", "opencode/plugin", ".github/hooks/",
        ".copilot/hooks/",
    ],
    notes: &["/.claude/plans/", "/.claude/projects/", "/.gemini/tmp/"],
    worktrees: &[".claude/worktrees/"],
};
