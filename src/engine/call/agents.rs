//! Coding agents as the subject of a call. Any agent can start another or edit its settings, so
//! this does not depend on which host runs the session.

/// The names and paths of all known clients, which `host/` supplies.
#[derive(Default)]
pub struct KnownAgents {
    pub programs: &'static [&'static str],
    /// How the flags start with which one asks for no permission.
    pub bypass_flags: &'static [&'static str],
    /// The same, as the value of a flag.
    pub bypass_modes: &'static [&'static str],
    /// The settings that switch all of its hooks off.
    pub hook_switches: &'static [&'static str],
    /// Parts of the paths where their permissions and hooks are set.
    pub settings: &'static [&'static str],
    /// Parts of the paths where they keep plans and notes.
    pub notes: &'static [&'static str],
    /// The folders of a project in which they make worktrees, each with a closing slash.
    pub worktrees: &'static [&'static str],
}
