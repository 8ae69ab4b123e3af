//! Plays transcripts and recorded hook events through the same judgement as the live hook.

mod tracker;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context as _, Result};

use tracker::Tracker;
pub use tracker::{Found, Played};

use crate::breaker::{Agent, Context, Decision, Mode, Session, Settings};
use crate::call::Call;
use crate::host::claude::event::{Event, Kind};
use crate::host::claude::observe;
use crate::host::claude::transcript::layout::Peek;
use crate::host::claude::transcript::{Item, Lines, SessionFiles, Stream, What, layout};
use crate::text::safe;

pub enum Recording {
    /// With the start of its first file, where that has been read.
    Transcript(SessionFiles, Option<Peek>),
    HookEvents(PathBuf),
}

impl Recording {
    pub fn file(&self) -> &Path {
        match self {
            Self::Transcript(files, _) => {
                files.all().next().map_or(Path::new(""), PathBuf::as_path)
            }
            Self::HookEvents(path) => path,
        }
    }

    pub fn play(&self, settings: &Settings) -> Result<Played> {
        let unreadable = || format!("cannot read {}", self.file().display());
        match self {
            Self::Transcript(files, Some(start)) => transcript(files, start, settings, |_| {}),
            Self::Transcript(files, None) => transcript(
                files,
                &layout::peek(self.file()).with_context(unreadable)?,
                settings,
                |_| {},
            ),
            Self::HookEvents(path) => hook_events(path, settings).with_context(unreadable),
        }
    }
}

/// Nothing can be denied after the fact, and what was recorded ran under no budget.
fn observing(settings: &Settings) -> Settings {
    Settings { mode: Mode::Observe, budget_calls: None, budget_tokens: None, ..settings.clone() }
}

/// `visit` sees every item on the way.
pub fn transcript(
    files: &SessionFiles,
    start: &Peek,
    settings: &Settings,
    mut visit: impl FnMut(&Item),
) -> Result<Played> {
    let (settings, first) =
        (observing(settings), files.all().next().context("a session without files")?);
    let id = start
        .session_id
        .clone()
        .unwrap_or_else(|| first.file_stem().unwrap_or_default().to_string_lossy().into_owned());
    let root = start.cwd.as_deref().unwrap_or_default();
    let mut session = Session { id, project: safe(root), ..Session::default() };
    let (mut stream, mut tracker) = (Stream::new(files), Tracker::default());
    while let Some((item, file)) = stream.next_item()? {
        visit(&item);
        let context = Context {
            now: item.time / 1000,
            settings: &settings,
            root,
            on_default_branch: &|| false,
        };
        let (agent, mut decision) =
            (Agent { id: item.agent.as_deref(), kind: None }, Decision::default());
        let (calls, tokens) = match &item.what {
            What::Message { calls, tokens, .. } => (&calls[..], tokens.total),
            _ => (&[][..], 0),
        };
        match &item.what {
            What::Prompt(_) => {
                session.person_stepped_in(&mut decision);
                tracker.new_turn();
            }
            What::Launched { agent, description } => {
                session.describe(agent, description, context.now, &mut decision)
            }
            _ if !calls.is_empty() => session.judge(agent, calls, &context, &mut decision),
            _ => {}
        }
        tracker.follow(&session, agent, calls, tokens, decision, (file, item.time));
    }
    Ok(tracker.finish(&[session], stream.damaged_lines))
}

/// A session as the store would hold it.
#[derive(Default)]
struct Recorded {
    session: Session,
    /// The outcomes that wait for their batch, by agent. `None` until a batch has come.
    waiting: Option<HashMap<String, Vec<Call>>>,
}

fn hook_events(path: &Path, settings: &Settings) -> std::io::Result<Played> {
    let (settings, mut lines) = (observing(settings), Lines::open(path)?);
    let (mut sessions, mut tracker, mut damaged) =
        (HashMap::<String, Recorded>::new(), Tracker::default(), 0);
    while let Some(line) = lines.next_line()? {
        let Some(event) = Event::parse(&line) else {
            damaged += 1;
            continue;
        };
        let Recorded { session, waiting } =
            sessions.entry(event.session_id().to_owned()).or_insert_with(|| Recorded {
                session: Session {
                    id: event.session_id().to_owned(),
                    project: safe(event.cwd().unwrap_or_default()),
                    ..Session::default()
                },
                waiting: None,
            });
        let (agent, mut decision) = (event.agent(), Decision::default());
        let mut own = waiting
            .as_mut()
            .map(|waiting| waiting.entry(agent.id.unwrap_or_default().to_owned()).or_default());
        if let Some(own) = own.as_mut().filter(|_| observe::waits_for_batch(&event)) {
            own.extend(event.call());
        }
        let taken =
            own.map(
                |own| if observe::ends_message(&event) { std::mem::take(own) } else { Vec::new() },
            );
        // Recorded events carry no time.
        let context = Context {
            now: 0,
            settings: &settings,
            root: event.cwd().unwrap_or_default(),
            on_default_branch: &|| false,
        };
        let calls = observe::observe(session, &event, taken, &context, &mut decision);
        if event.kind == Kind::PostToolBatch {
            waiting.get_or_insert_default();
        } else if event.starts_client() {
            *waiting = None;
        }
        tracker.follow(session, agent, &calls, 0, decision, (path, 0));
    }
    Ok(tracker.finish(
        &sessions.into_values().map(|recorded| recorded.session).collect::<Vec<_>>(),
        damaged,
    ))
}

/// Maps the items on all cores, and returns the results in their order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        turns.map_while(|at| Some((at, work(items.get(at)?)))).collect::<Vec<_>>()
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from).min(items.len());
    let mut results: Vec<(usize, R)> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(take_turns)).collect();
        workers
            .into_iter()
            .flat_map(|worker| {
                worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
