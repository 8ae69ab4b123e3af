//! Plays many recordings on all cores, a batch at a time, so that memory does not grow with them.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

use crate::engine::Settings;
use crate::engine::text::counted;
use crate::render::terminal::complain;
use crate::replay::{Applied, Found, Originals, Recording, Series};

/// Enough that the cores seldom wait for one long session at a batch's end.
const BATCH_FOR_EACH_CORE: usize = 48;

/// What a command gathers from recordings.
pub trait Listener: Sync {
    /// What it keeps of one recording until that is added.
    type Notes: Default + Send;

    fn note(&self, notes: &mut Self::Notes, applied: &Applied);

    /// Recordings are added in the order in which they started.
    fn add_notes(&mut self, notes: Self::Notes, originals: &mut Originals);

    fn add_incident(&mut self, found: Found);
}

/// A recording that cannot be read is named on stderr and left out.
pub fn play_all<L: Listener>(recordings: &[Recording], settings: &Settings, listener: &mut L) {
    let mut dated: Vec<_> = recordings.par_iter().map(|each| (each.started_at(), each)).collect();
    dated.sort_by_key(|(started, _)| *started);
    let progress = progress_bar(recordings.len());
    let mut series = Series::new(settings);
    for batch in dated.chunks(BATCH_FOR_EACH_CORE * rayon::current_num_threads()) {
        series.settle_before(batch[0].0);
        let play = |(_, recording): &(u64, &Recording)| {
            let mut notes = L::Notes::default();
            let played =
                recording.play(settings, &mut |applied| listener.note(&mut notes, applied));
            progress.inc(1);
            played.map(|played| (played, notes))
        };
        let results: Vec<_> = batch.par_iter().with_max_len(1).map(play).collect();
        for ((_, recording), result) in batch.iter().zip(results) {
            let (played, notes) = match result {
                Ok(both) => both,
                Err(error) => {
                    progress.suspend(|| complain(&format!("{error:#}")));
                    continue;
                }
            };
            if played.damaged_lines > 0 {
                let lines = counted(played.damaged_lines, "damaged line");
                let file = recording.file().display();
                progress.suspend(|| complain(&format!("skipped {lines} in {file}")));
            }
            let found = series.add(recording, played);
            listener.add_notes(notes, &mut series.originals);
            found.into_iter().for_each(|each| listener.add_incident(each));
        }
    }
    series.finish().into_iter().for_each(|each| listener.add_incident(each));
}

/// It is drawn only on a terminal.
fn progress_bar(recordings: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("Reading session {pos} of {len}");
    ProgressBar::new(recordings as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear)
}
