//! The check that a shell line runs, apart from the edits and looks around it.

use serde::{Deserialize, Serialize};

use super::hash::Hash;
use super::label::Label;
use super::shell::{CommandLine, Joint, Part, Role};
use crate::engine::text::{listed, relative, resolve, safe};

/// A longer command would swell every stored record of its check.
const MAX_LENGTH: usize = 1000;

/// A test runner, compiler, linter or script.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub id: Hash,
    pub command: Label,
    pub folder: String,
    #[serde(default)]
    pub rerun: Option<Rerun>,
    /// Why it has no `rerun`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip: Option<Skip>,
    /// The tests that failed, with their files and folders.
    #[serde(default)]
    pub names: Vec<Hash>,
    /// It failed on a name that nothing defines.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undefined: bool,
}

/// A line's checks and the setup before them, to be run in the first check's folder. Filters,
/// redirections and `|| true` are gone, so the exit status is the check's own.
///
/// It may still be a deploy script. Only what `restart::rerun` approves is run or offered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Rerun(String);

/// Why a check is not run again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    #[default]
    Unknown,
    Compound,
    Flag,
    Variable,
    Task,
    Script,
    Folder,
    Above,
    Secret,
}

impl Skip {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Unknown => "it is not known to be a check that writes nothing",
            Self::Compound => "its line does more than run a check",
            Self::Flag => "it has an argument that is not known to be harmless",
            Self::Variable => "it sets a variable that is not known to be harmless",
            Self::Task => "its task is not named as a check that writes nothing",
            Self::Script => "its script is not named as a test",
            Self::Folder => "its folder is not known for sure",
            Self::Above => "it names a path outside or above this project",
            Self::Secret => "it held a secret, or was too long to keep",
        }
    }

    pub fn unless(self, harmless: bool) -> Result<(), Self> {
        if harmless { Ok(()) } else { Err(self) }
    }
}

impl Check {
    pub fn of(line: &CommandLine) -> Option<Self> {
        let checks: Vec<&Part> = line.work().filter(is_check).collect();
        let first = checks.first()?;
        let mut id = Hash::of(&first.folder);
        for part in &checks {
            let args = part.run.args.iter().map(|arg| relative(arg, &part.folder));
            id = args.fold(id.then(part.run.program), Hash::then);
        }
        let typed: Vec<String> = checks.iter().map(|part| part.simple.typed.join(" ")).collect();
        let rerun = Rerun::of(line);
        Some(Self {
            id,
            command: Label::of(&typed.join(" && ")),
            folder: safe(&first.folder),
            skip: rerun.as_ref().err().copied(),
            rerun: rerun.ok(),
            names: Vec::new(),
            undefined: false,
        })
    }
}

impl Rerun {
    pub fn of(line: &CommandLine) -> Result<Self, Skip> {
        let first = line.work().find(is_check).ok_or(Skip::Unknown)?;
        let mut kept = Vec::new();
        let mut started = false;
        for part in &line.parts {
            let typed = part.simple.typed.join(" ");
            match (part.run.role, part.run.program) {
                _ if part.simple.opaque || is_control_flow(&typed) => return Err(Skip::Compound),
                _ if part.filter => {}
                (Role::Look | Role::NoOp | Role::Wait, _) | (Role::Setup, "set") => {}
                (Role::Setup, "cd" | "pushd") if !started => {}
                (Role::Setup, "cd") => {
                    Skip::Folder
                        .unless(!typed.contains('$') && part.run.operands().count() == 1)?;
                    kept.push(typed);
                }
                (Role::Setup, "source" | ".") => kept.push(activation(part).ok_or(Skip::Compound)?),
                (Role::Setup, "export" | "") => kept.push(typed),
                (Role::Check | Role::Script, _) => {
                    let joint = part.simple.joint;
                    Skip::Compound
                        .unless(joint != Joint::Pipe && !(started && joint == Joint::Or))?;
                    started = true;
                    kept.push(typed);
                }
                _ => return Err(Skip::Compound),
            }
        }
        let command = kept.join(" && ");
        let intact = |text: &str| text.len() <= MAX_LENGTH && safe(text) == text;
        Skip::Secret.unless(intact(&command) && intact(&first.folder))?;
        Skip::Folder.unless(!first.folder.contains('$'))?;
        Ok(Self(command))
    }

    pub fn unapproved(&self) -> &str {
        &self.0
    }
}

fn is_check(part: &&Part) -> bool {
    matches!(part.run.role, Role::Check | Role::Script)
}

/// A virtual environment is found from the folder in which it was named.
fn activation(part: &Part) -> Option<String> {
    let file = part.run.operands().next().filter(|file| file.ends_with("/activate"))?;
    let file = resolve(&part.folder, file);
    let (home, rest) = file.split_at(if file.starts_with("~/") { 2 } else { 0 });
    Some(format!(". {home}{}", shlex::try_quote(rest).ok()?))
}

fn is_control_flow(typed: &str) -> bool {
    listed(&["if", "while", "until", "for", "case"], typed.split(' ').next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::super::shell::parse;
    use super::*;

    #[test]
    fn a_check_is_the_same_whatever_surrounds_it() {
        let id = |command| Check::of(&CommandLine::read(&parse(command), "/repo")).map(|it| it.id);
        assert_eq!(
            id("sed -i s/a/b/ x.py && python3 /repo/t.py | tail"),
            id("cd /repo && python t.py")
        );
        assert_ne!(id("cd web && npm test"), id("cd api && npm test"));
        assert_eq!(id("cat test.log"), None);
    }
}
