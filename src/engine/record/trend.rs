//! Whether the figures in a failure keep going further, as when one kind of error is mended down a
//! file or a benchmark nears its limit.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Call, Figure, Hash};
use crate::engine::recent::latest;

const MAX_TRENDS: usize = 3;

/// Those of the latest failures that had figures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Trends(Vec<Trend>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Trend {
    signature: Hash,
    /// The lowest and the highest value that each figure has had.
    ranges: Vec<(u32, u32)>,
    /// Edits push an error down by as many lines as they add above it.
    lines_added: u32,
}

impl Trends {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes in a call, and says whether a figure in its failure has left its range.
    pub fn see(&mut self, call: &Call) -> bool {
        for trend in &mut self.0 {
            trend.lines_added = trend.lines_added.saturating_add(call.lines_added);
        }
        let Some(failure) = call.failure().filter(|_| !call.figures.is_empty()) else {
            return false;
        };
        let signature = failure.signature;
        let new = || Trend { signature, ..Trend::default() };
        latest(&mut self.0, MAX_TRENDS, |known| known.signature == signature, new)
            .see(&call.figures)
    }
}

impl Trend {
    fn see(&mut self, figures: &[Figure]) -> bool {
        let lines_added = std::mem::take(&mut self.lines_added);
        let mut has_advanced = false;
        for (index, figure) in figures.iter().enumerate() {
            let (Figure::Line(value) | Figure::Measured(value)) = *figure;
            let Some((lowest, highest)) = self.ranges.get_mut(index) else {
                self.ranges.push((value, value));
                continue;
            };
            has_advanced |= match figure {
                Figure::Line(_) => value > highest.saturating_add(lines_added),
                Figure::Measured(_) => value < *lowest || value > *highest,
            };
            (*lowest, *highest) = (value.min(*lowest), value.max(*highest));
        }
        has_advanced
    }
}
