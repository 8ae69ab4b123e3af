//! Plays many recordings on all cores, a batch at a time, so that memory does not grow with them.

use std::path::Path;
use std::time::SystemTime;

use rayon::prelude::*;

use super::applied::Applied;
use super::found::Found;
use super::recording::Recording;
use super::series::{Originals, Series};
use crate::engine::Settings;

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

/// `project_of` names the project that a session's folder belongs to. Returns how many of the
/// recordings could be read.
pub fn play_all<L: Listener>(
    recordings: &[Recording],
    settings: &Settings,
    project_of: &dyn Fn(&str) -> String,
    progress: &(dyn Fn(Progress) + Sync),
    listener: &mut L,
) -> usize {
    let mut dated: Vec<_> = recordings.iter().map(|each| (each.started_at(), each)).collect();
    // A fork starts when its parent did, but its file is younger. The first read owns what both
    // hold.
    dated.sort_by_cached_key(|(started, recording)| (*started, age_and_size(recording.file())));
    let mut read = 0;
    let mut series = Series::new(settings, project_of);
    for batch in dated.chunks(BATCH_FOR_EACH_CORE * rayon::current_num_threads()) {
        series.settle_before(batch[0].0 / 1000);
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
            played.skipped.notes(recording.file()).map(Progress::LeftOut).for_each(progress);
            read += 1;
            let found = series.add(recording, played);
            listener.add_notes(notes, &mut series.originals);
            found.into_iter().for_each(|each| listener.add_incident(each));
        }
    }
    series.finish().into_iter().for_each(|each| listener.add_incident(each));
    read
}

/// Files that were copied together have one age. Of those, the one that goes on is the fork.
fn age_and_size(file: &Path) -> Option<(SystemTime, u64)> {
    let metadata = file.metadata().ok()?;
    let made_at = metadata.created().or(metadata.modified()).ok()?;
    Some((made_at, metadata.len()))
}
