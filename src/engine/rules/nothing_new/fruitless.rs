//! `nothing-new`, for a search that is reworded or a check that is filtered anew, in vain.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Answer, Call, Hash};
use crate::engine::recent::latest;
use crate::engine::rules::streak::{Streak, Verdict};
use crate::engine::rules::tally::{Moment, Tally};
use crate::engine::rules::wording::{Advice, Shape};

pub const NOTHING_FOUND: Shape = Shape {
    name: "nothing-found",
    summary: "{count} looks for one thing came back empty, the latest being `{call}`",
    brief: Some("{count} looks for one thing came back empty"),
    advice: Advice {
        model: "Rewording this will not help. Check the call itself for a slip, and that its \
            source holds anything at all. Then look elsewhere, or take it that nothing is there.",
        person: "It keeps asking a source that gives nothing.",
    },
};
pub const REFILTERED: Shape = Shape {
    name: "refiltered",
    summary: "`{call}` ran {count} times through other filters that showed nothing new",
    brief: Some("{call} ran {count}× through other filters"),
    advice: Advice {
        model: "Each run does the same work again. Save the output to a file once, and search \
            that file.",
        person: "It runs one check again for each look at its output.",
    },
};

const MAX_SEARCHES: usize = 4;
/// Empty answers that are more calls apart than this are separate searches.
const NEAR: u32 = 2;
/// A check takes longer to run than a look, and the agent reads other things in between.
const NEAR_FOR_A_CHECK: u32 = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fruitless(Vec<Search>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Search {
    topic: Hash,
    tally: Tally,
    /// The latest filter, if it searches the output of a check.
    view: Option<Hash>,
}

impl Fruitless {
    pub fn see(&mut self, call: &Call, at: Moment, shows_news: impl Fn() -> bool) {
        let near = |search: &Search| if search.view.is_some() { NEAR_FOR_A_CHECK } else { NEAR };
        self.0.retain(|search| search.tally.gap(at) <= near(search));
        let (topic, view) = match call.answer {
            Some(Answer::Empty(Some(topic))) => (topic, None),
            // A run that shows its failure is for the rules that follow failures.
            _ if call.check.is_some() && call.failure().is_none() && !shows_news() => {
                (call.key, Some(call.view))
            }
            _ => return,
        };
        let new = || Search { topic, ..Search::default() };
        let search = latest(&mut self.0, MAX_SEARCHES, |known| known.topic == topic, new);
        // A check that is run again just as it was is for the other rules.
        if view.is_none() || search.view != view {
            search.tally.add(at);
        }
        search.view = view;
    }

    pub fn streaks(&self, threshold: u32) -> impl Iterator<Item = Streak> {
        self.0.iter().map(move |search| {
            let (shape, limit) = match search.view {
                Some(_) => (&REFILTERED, threshold + 1),
                None => (&NOTHING_FOUND, threshold + 2),
            };
            Streak { shape, tally: search.tally, limit, verdict: Verdict::Doubtful }
        })
    }
}
