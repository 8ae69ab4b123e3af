//! What only the transcript knows: the person's request, the task list, and who started whom.

use crate::engine::event::{Kind, Launch, Sender, Task};
use crate::engine::text::{clip, safe};
use crate::host::transcript::Record;

const GOAL_WIDTH: usize = 2000;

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
    pub fn see(&mut self, record: &Record, until: u64) {
        match &record.event.kind {
            Kind::Prompt(prompt) if prompt.sender == Sender::Person => {
                match (request(&prompt.text), &self.goal) {
                    (Some(request), None) => self.goal = Some(request),
                    (Some(request), Some(goal)) if record.time / 1000 <= until => {
                        self.latest_request = Some(request).filter(|request| request != goal)
                    }
                    _ => {}
                }
            }
            Kind::TasksChanged(change) => change.clone().apply(&mut self.tasks),
            Kind::AgentLaunched(Launch { agent_id: agent, description }) => {
                let parent = record
                    .event
                    .agent_id
                    .clone()
                    .or_else(|| self.launches.iter().find(|(id, ..)| id == agent)?.2.clone());
                self.launches.retain(|(id, ..)| id != agent);
                self.launches.push((
                    agent.clone(),
                    crate::engine::text::shown(description, 60),
                    parent,
                ));
            }
            _ => {}
        }
    }

    /// The agents that wait on this one, the nearest first.
    pub fn waiting_on(&self, agent: Option<&str>, main: &str) -> Vec<String> {
        let launch = |id: &str| self.launches.iter().find(|(known, ..)| known == id);
        let parents = std::iter::successors(agent.and_then(launch), |(_, _, parent)| {
            launch(parent.as_deref()?)
        });
        let subagents = parents
            .skip(1)
            .take(self.launches.len())
            .map(|(_, description, _)| format!("the subagent \"{description}\""));
        subagents.chain(agent.map(|_| format!("{main}'s main thread"))).collect()
    }
}

fn request(text: &str) -> Option<String> {
    Some(clip(safe(text), GOAL_WIDTH)).filter(|text| !text.is_empty())
}
