//! What only the transcript knows: the person's request, the task list, and who started whom.

use crate::engine::Entry;
use crate::engine::event::{Event, Kind, Launch, Sender, Task};
use crate::engine::text::{clip, safe, shown};

const GOAL_WIDTH: usize = 2000;
const DESCRIPTION_WIDTH: usize = 60;

#[derive(Debug, Default)]
pub struct Story {
    /// False when the transcript is gone.
    pub was_read: bool,
    pub goal: Option<String>,
    /// The last request before the incident, when that is not the goal itself.
    pub latest_request: Option<String>,
    pub tasks: Vec<Task>,
    /// Requests made after the incident had no part in it.
    incident_at: u64,
    /// The subagent that had the incident, if one had.
    stuck_agent: Option<String>,
    /// What the host calls its main thread.
    main_name: String,
    subagents: Vec<Subagent>,
}

#[derive(Debug)]
struct Subagent {
    id: String,
    description: String,
    /// The subagent that started it, unless the main thread did.
    parent: Option<String>,
}

impl Story {
    pub fn of(incident: &Entry, main_name: String) -> Self {
        let stuck_agent = incident.agent_id.clone();
        Self { incident_at: incident.at, stuck_agent, main_name, ..Self::default() }
    }

    /// `at` is in seconds since 1970.
    pub fn see(&mut self, event: &Event, at: u64) {
        self.was_read = true;
        match &event.kind {
            Kind::Prompt(prompt) if prompt.sender == Sender::Person => {
                match (request(&prompt.text), &self.goal) {
                    (Some(request), None) => self.goal = Some(request),
                    (Some(request), Some(goal)) if at <= self.incident_at => {
                        self.latest_request = Some(request).filter(|request| request != goal)
                    }
                    _ => {}
                }
            }
            Kind::TasksChanged(change) => change.clone().apply(&mut self.tasks),
            Kind::AgentLaunched(Launch { agent_id, description }) => {
                let known = self.subagents.extract_if(.., |known| known.id == *agent_id).next();
                self.subagents.push(Subagent {
                    id: agent_id.clone(),
                    description: shown(description, DESCRIPTION_WIDTH),
                    parent: event.agent_id.clone().or(known.and_then(|known| known.parent)),
                });
            }
            _ => {}
        }
    }

    /// The agents that wait on the stuck one, the nearest first.
    pub(super) fn waiting_agents(&self) -> Vec<String> {
        let Some(stuck) = &self.stuck_agent else { return Vec::new() };
        let find = |id: &str| self.subagents.iter().find(|known| known.id == id);
        let line = std::iter::successors(find(stuck), |child| find(child.parent.as_deref()?));
        // A damaged transcript may make an agent its own ancestor.
        let parents = line.skip(1).take(self.subagents.len());
        let named = parents.map(|parent| format!("the subagent \"{}\"", parent.description));
        named.chain([format!("{}'s main thread", self.main_name)]).collect()
    }
}

fn request(text: &str) -> Option<String> {
    Some(clip(safe(text), GOAL_WIDTH)).filter(|text| !text.is_empty())
}
