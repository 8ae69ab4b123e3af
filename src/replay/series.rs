//! Many recordings as one history. They come in the order in which they started, so whatever lies
//! before the next one's start is settled and can be forgotten.

use rustc_hash::FxHashMap;

use super::found::Found;
use super::projects::{Projects, RecordedRun};
use super::recording::{Recording, observing};
use super::tracker::Played;
use crate::engine::Settings;
use crate::engine::call::Hash;

/// Tells originals from copies. A fork copies its parent's rows, and a backup whole sessions.
#[derive(Default)]
pub struct Originals {
    /// By identity: the number of the recording that had it first, and its time.
    owners: FxHashMap<Hash, (usize, u64)>,
    current: usize,
}

impl Originals {
    /// Whether no earlier recording holds this. `at` is in seconds since 1970.
    pub fn is_own(&mut self, identity: Hash, at: u64) -> bool {
        let owner = self.owners.entry(identity).or_insert((self.current, at));
        owner.0 == self.current
    }
}

pub struct Series<'a> {
    pub originals: Originals,
    /// Runs that a recording still to come may have to go before.
    unsettled: Vec<RecordedRun>,
    projects: Projects<'a>,
}

impl<'a> Series<'a> {
    pub fn new(settings: &Settings, project_of: &'a dyn Fn(&str) -> String) -> Self {
        let projects = Projects::new(observing(settings), project_of);
        Self { originals: Originals::default(), unsettled: Vec::new(), projects }
    }

    /// Takes in the next recording, and returns the incidents that are its own.
    pub fn add(&mut self, recording: &Recording, played: Played) -> Vec<Found> {
        self.originals.current += 1;
        self.unsettled.extend(played.runs);
        let mut found = played.found;
        found.retain(|each| self.originals.is_own(each.identity, each.entry.at));
        if let Recording::Transcript(files) = recording {
            found.iter_mut().for_each(|each| each.transcript = Some(files.first().to_owned()));
        }
        found
    }

    /// No recording that is still to come started before `time`, in seconds since 1970.
    pub fn settle_before(&mut self, time: u64) {
        self.unsettled.sort_by_key(RecordedRun::at);
        let settled = self.unsettled.partition_point(|run| run.at() < time);
        self.unsettled.drain(..settled).for_each(|run| self.projects.see(run));
        self.projects.forget_before(time);
        self.originals.owners.retain(|_, (_, at)| *at >= time);
    }

    /// The projects' own incidents.
    pub fn finish(mut self) -> Vec<Found> {
        self.settle_before(u64::MAX);
        self.projects.found
    }
}
