//! Plays many recordings on all cores, a batch at a time, so that memory does not grow with them.

use rayon::prelude::*;

use super::applied::Applied;
use super::found::Found;
use super::recording::Recording;
use super::series::{Originals, Series};
use crate::engine::Settings;
use crate::engine::text::counted;

/// Enough that the cores seldom wait for one long session at a batch's end.
const BATCH_FOR_EACH_CORE: usize = 48;

/// What a view gathers from recordings.
pub trait Listener: Sync {
    /// What it keeps of one recording until that is added.
    type Notes: Default + Send;

    fn note(&self, notes: &mut Self::Notes, applied: &Applied);

    /// Recordings are added in the order in which they started.
    fn add_notes(&mut self, notes: Self::Notes, originals: &mut Originals);

    fn add_incident(&mut self, found: Found);
}

pub enum Progress {
    /// One more recording has been played.
    Played,
    /// Says what could not be read.
    LeftOut(String),
}

/// `project_of` names the project that a session's folder belongs to.
pub fn play_all<L: Listener>(
    recordings: &[Recording],
    settings: &Settings,
    project_of: &dyn Fn(&str) -> String,
    progress: &(dyn Fn(Progress) + Sync),
    listener: &mut L,
) {
    let mut dated: Vec<_> = recordings.par_iter().map(|each| (each.started_at(), each)).collect();
    dated.sort_by_key(|(started, _)| *started);
    let mut series = Series::new(settings, project_of);
    for batch in dated.chunks(BATCH_FOR_EACH_CORE * rayon::current_num_threads()) {
        series.settle_before(batch[0].0);
        let play = |(_, recording): &(u64, &Recording)| {
            let mut notes = L::Notes::default();
            let played =
                recording.play(settings, &mut |applied| listener.note(&mut notes, applied));
            progress(Progress::Played);
            played.map(|played| (played, notes))
        };
        let results: Vec<_> = batch.par_iter().with_max_len(1).map(play).collect();
        for ((_, recording), result) in batch.iter().zip(results) {
            let (played, notes) = match result {
                Ok(both) => both,
                Err(error) => {
                    progress(Progress::LeftOut(format!("{error:#}")));
                    continue;
                }
            };
            if played.damaged_lines > 0 {
                let lines = counted(played.damaged_lines, "damaged line");
                let file = recording.file().display();
                progress(Progress::LeftOut(format!("skipped {lines} in {file}")));
            }
            let found = series.add(recording, played);
            listener.add_notes(notes, &mut series.originals);
            found.into_iter().for_each(|each| listener.add_incident(each));
        }
    }
    series.finish().into_iter().for_each(|each| listener.add_incident(each));
}
