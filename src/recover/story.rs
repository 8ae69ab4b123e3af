//! What only the transcript knows about a session: the person's request, the task list, and who started whom.

use crate::host::claude::tasks::Task;
use crate::host::claude::transcript::{Item, What};
use crate::text::{clip, prefix, safe};

const GOAL_WIDTH: usize = 2000;
/// Tags around what the client adds to a prompt.
const CLIENT_TAGS: [&str; 5] =
    ["ide_opened_file", "ide_selection", "system-reminder", "command-message", "bash-input"];

#[derive(Debug, Default)]
pub struct Story {
    pub goal: Option<String>,
    /// The last request before the incident, when that is not the goal itself.
    pub latest_request: Option<String>,
    pub tasks: Vec<Task>,
    /// Each subagent's id and description, with the agent that started it.
    launches: Vec<(String, String, Option<String>)>,
}

impl Story {
    /// Requests made after `until`, in seconds since 1970, had no part in the incident.
    pub fn see(&mut self, item: &Item, until: u64) {
        match &item.what {
            What::Prompt(prompt) => match (request(prompt), &self.goal) {
                (Some(request), None) => self.goal = Some(request),
                (Some(request), Some(goal)) if item.time / 1000 <= until => {
                    self.latest_request = Some(request).filter(|request| request != goal)
                }
                _ => {}
            },
            What::Task(change) => change.clone().apply(&mut self.tasks),
            What::Launched { agent, description } => {
                let parent = item
                    .agent
                    .clone()
                    .or_else(|| self.launches.iter().find(|(id, ..)| id == agent)?.2.clone());
                self.launches.retain(|(id, ..)| id != agent);
                self.launches.push((agent.clone(), crate::text::shown(description, 60), parent));
            }
            What::Message { .. } => {}
        }
    }

    /// The agents that wait on this one, the nearest first.
    pub fn waiting_on(&self, agent: Option<&str>) -> Vec<String> {
        let launch = |id: &str| self.launches.iter().find(|(known, ..)| known == id);
        let parents = std::iter::successors(agent.and_then(launch), |(_, _, parent)| {
            launch(parent.as_deref()?)
        });
        let subagents = parents
            .skip(1)
            .take(self.launches.len())
            .map(|(_, description, _)| format!("the subagent \"{description}\""));
        subagents.chain(agent.map(|_| "Claude's main thread".to_owned())).collect()
    }
}

/// The person's own words in a prompt, if it has any.
fn request(prompt: &str) -> Option<String> {
    let mut text = prefix(prompt, 64 << 10).to_owned();
    for tag in CLIENT_TAGS {
        while take_tagged(&mut text, tag).is_some() {}
    }
    if let Some(command) = take_tagged(&mut text, "command-name") {
        // Without arguments it is housekeeping, such as /clear.
        text = format!(
            "{command} {}",
            take_tagged(&mut text, "command-args")
                .filter(|arguments| !arguments.trim().is_empty())?
        );
    }
    Some(clip(safe(text.trim()), GOAL_WIDTH)).filter(|text| !text.is_empty())
}

fn take_tagged(text: &mut String, tag: &str) -> Option<String> {
    let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
    let start = text.find(&open)?;
    let end = start + text[start..].find(&close)?;
    let inside = text[start + open.len()..end].to_owned();
    text.replace_range(start..end + close.len(), "");
    Some(inside)
}
