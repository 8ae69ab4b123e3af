//! What only the transcript knows: the work in hand, the task list, and who started whom.

use super::work::Work;
use crate::engine::Entry;
use crate::engine::event::{Event, Kind, Launch, Task};
use crate::engine::text::shown;

const DESCRIPTION_WIDTH: usize = 60;

#[derive(Debug, Default)]
pub struct TranscriptFacts {
    /// False when the transcript is gone.
    pub was_read: bool,
    pub work: Work,
    pub tasks: Vec<Task>,
    /// Requests made after the incident had no part in it.
    incident_at: u64,
    /// The subagent that had the incident, if one had.
    stuck_agent: Option<String>,
    /// What the host calls its main thread.
    main_name: String,
    subagents: Vec<LaunchedAgent>,
}

#[derive(Debug)]
struct LaunchedAgent {
    id: String,
    description: String,
    /// The subagent that started it, unless the main thread did.
    parent: Option<String>,
}

impl TranscriptFacts {
    pub fn of(incident: &Entry, main_name: String) -> Self {
        let stuck_agent = incident.agent_id.clone();
        Self { incident_at: incident.at, stuck_agent, main_name, ..Self::default() }
    }

    /// `at` is in seconds since 1970.
    pub fn see(&mut self, event: &Event, at: u64) {
        self.was_read = true;
        let is_first_request = self.work.requests.is_empty();
        if at <= self.incident_at || is_first_request {
            self.work.see(event);
        }
        match &event.kind {
            Kind::TasksChanged(change) => change.clone().apply(&mut self.tasks),
            Kind::AgentLaunched(Launch { agent_id, description }) => {
                let known = self.subagents.extract_if(.., |known| known.id == *agent_id).next();
                self.subagents.push(LaunchedAgent {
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
