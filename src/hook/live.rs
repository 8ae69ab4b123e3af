//! Answers a step's questions from the host, the store and the system.

use std::path::Path;

use crate::engine::call::Hash;
use crate::engine::event::Usage;
use crate::engine::quota::Quota;
use crate::engine::step::{Origin, Surroundings};
use crate::engine::{Context, Decision, Handover, ProjectHistory, Reading, Session};
use crate::host::transcript::TokenMeter;
use crate::host::{Host, Input, Reach};
use crate::store::{Project, SessionStore, Store, current_run};
use crate::system::processes::Processes;

pub struct Live<'a> {
    pub host: &'static dyn Host,
    pub input: &'a Input,
    pub store: &'a Store,
    pub project: &'a Project,
    /// Those of the session, which is locked.
    pub files: &'a SessionStore<'a>,
    pub context: &'a Context<'a>,
}

impl Surroundings for Live<'_> {
    fn origin(&self) -> Origin<'_> {
        Origin { session_id: &self.input.session_id, client: self.host.client() }
    }

    /// Two wirings differ by the binary's path, by its arguments, or by the variables that a plugin
    /// or a shell adds.
    fn wiring(&self) -> Hash {
        let words = std::env::args_os().chain(std::env::vars_os().map(|(name, _)| name));
        words.fold(Hash::default(), |mark, word| mark.then(word.as_encoded_bytes()))
    }

    fn can_tell_model(&self) -> bool {
        self.input.reach == Reach::Model
    }

    fn handover(&self) -> Option<Handover> {
        self.store.handover(&current_run()?)
    }

    fn client_pid(&self) -> Option<u32> {
        self.host.client_pid()
    }

    fn may_be_running(&self, pid: u32) -> bool {
        Processes::read().may_be_alive(pid)
    }

    fn transcript(&self) -> Option<&str> {
        self.input.transcript.as_deref()
    }

    fn is_file(&self, path: &str) -> bool {
        Path::new(path).is_file()
    }

    fn describe_agent(&self, agent_id: &str) -> Option<String> {
        self.host.transcripts().describe_agent(Path::new(self.transcript()?), agent_id)
    }

    fn spent(&mut self, transcript: &str, reported: Option<&Usage>) -> Option<Reading> {
        let mut meter: TokenMeter = self.files.token_meter();
        let before = meter.clone();
        let Context { settings, now, .. } = self.context;
        let others = || self.store.sessions().map(|files| files.token_meter()).collect();
        let reading = meter.advance(
            self.host,
            Path::new(transcript),
            reported,
            others,
            &settings.prices,
            *now,
        );
        if meter != before
            && let Err(error) = self.files.save_token_meter(&meter)
        {
            // What it has read would be new again next time, and so be counted twice.
            self.store.note_error(&format!("cannot save the count of tokens: {error}"));
            return None;
        }
        Some(reading)
    }

    fn read_quota(&mut self, transcript: &str) -> Option<Quota> {
        let account = self.host.account().ok()?;
        let quota = self.host.read_quota(transcript)?;
        if let Err(error) = self.store.note_quota(account, &quota) {
            self.store.note_error(&format!("cannot save the quota's reading: {error}"));
        }
        Some(quota)
    }

    fn last_quota(&self) -> Option<Quota> {
        self.store.quota(self.host.account().ok()?)
    }

    fn note_edit(&mut self, file: &str) -> Option<(String, Session)> {
        let name = self.store.note_edit(file, &self.files.name, self.context.now).ok()??;
        let session = self.store.session_named(name.clone()).read()?;
        Some((name, session))
    }

    fn has_history(&self) -> bool {
        self.store.history(self.project).exists()
    }

    fn change_project(
        &mut self,
        decision: &mut Decision,
        change: &mut dyn FnMut(&mut ProjectHistory, &mut Decision),
    ) {
        let files = self.store.history(self.project);
        if let Err(error) = files.update(Some(self.project), decision, change) {
            self.store.note_error(&format!("{error:#}"));
        }
    }
}
