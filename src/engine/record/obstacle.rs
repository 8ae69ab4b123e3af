//! The failures that a run or a subagent ends on: those it has neither got past nor left behind.

use serde::{Deserialize, Serialize};

use crate::engine::call::{Call, Change, Class, Effect, ErrorLine, Hash, Label};
use crate::engine::text::mentions;

const MAX_OBSTACLES: usize = 3;
/// How git fails when a job had nothing to do.
const NOTHING_TO_DO: &[&str] = &["nothing to commit", "nothing added to commit"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Obstacle {
    signature: Hash,
    /// The check or call whose success gets past it.
    target: Hash,
    pub call: Label,
    pub error: ErrorLine,
    pub class: Class,
    passes: Option<u32>,
    /// A runner named the tests that failed, or counted others that passed.
    pub is_of_tests: bool,
    /// The call was never meant to do more than read.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_of_a_look: bool,
    weight: Weight,
    /// The calls that have succeeded since.
    successes: u32,
    /// A file has been edited or committed since, so it may be gone or not matter any more.
    outdated: bool,
    /// A check got as far as finding fault with the code. One that could not start may have been
    /// run in another way since.
    is_a_verdict: bool,
}

/// How much a failure says about the work as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Weight {
    /// A file, a match or something to commit was not there.
    Look,
    /// A command failed, and there may be another way.
    #[default]
    Command,
    /// A check ran and found a fault.
    Check,
}

impl Weight {
    /// After this many successes the agent has moved on. It may look into a failed command before
    /// it gives up, and work for long on a failed check.
    fn patience(self) -> u32 {
        match self {
            Self::Look => 1,
            Self::Command => 5,
            Self::Check => 30,
        }
    }
}

pub fn target(call: &Call) -> Hash {
    call.check.as_ref().map_or(call.key, |check| check.id)
}

impl Obstacle {
    /// Stands for the call in a failure of the model's API.
    pub const API_REQUEST: &str = "a request to the model";

    fn of(call: &Call) -> Option<Self> {
        let failure = call.failure()?;
        let weight = if call.check.is_some() && !failure.class.lies_outside_code() {
            Weight::Check
        } else if (call.effect == Effect::Look
            && call.check.is_none()
            && call.change != Change::Failed)
            || mentions(&failure.error, NOTHING_TO_DO)
        {
            Weight::Look
        } else {
            Weight::Command
        };
        Some(Self {
            // An exit status alone does not make two commands' failures the same.
            signature: if failure.silent { call.key } else { failure.signature },
            target: target(call),
            call: call.label.clone(),
            error: failure.error.clone(),
            class: failure.class,
            passes: failure.passes,
            is_of_tests: !failure.tests.is_empty() || failure.passes > Some(0),
            is_of_a_look: weight == Weight::Look && call.commands.only_look(),
            weight,
            successes: 0,
            outdated: false,
            is_a_verdict: call.check.is_some() && failure.is_verdict(),
        })
    }

    /// The model's API gave up with this error.
    pub fn of_api(error: &str) -> Self {
        Self {
            signature: Hash::of(error),
            call: Label::of(Self::API_REQUEST),
            error: ErrorLine::of(error),
            class: if error.contains("auth") { Class::NeedsPerson } else { Class::Transient },
            ..Self::default()
        }
    }

    /// A file or a match that is not there yet is what a watch waits for.
    pub fn is_an_absence(&self) -> bool {
        self.weight == Weight::Look && self.class == Class::DeadEnd
    }

    /// A check ran and found a fault, beside which other work can be done.
    pub fn is_a_red_check(&self) -> bool {
        self.is_of_tests || (self.weight == Weight::Check && self.class == Class::DeadEnd)
    }

    /// A runner, a compiler or a linter found fault with some part of the code.
    pub fn is_of_code(&self) -> bool {
        self.is_of_tests || self.is_a_verdict
    }

    pub fn is_passed_by(&self, target: Hash) -> bool {
        self.target == target
    }

    /// Whether this is the earlier failure again, with no more tests passing beside it.
    pub fn repeats(&self, earlier: &Self) -> bool {
        let gained = self.passes.zip(earlier.passes).is_some_and(|(now, before)| now > before);
        self.signature == earlier.signature && !gained
    }
}

/// The most telling last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Obstacles(Vec<Obstacle>);

impl Obstacles {
    pub fn see(&mut self, call: &Call) {
        let target = target(call);
        self.0.retain(|known| known.target != target);
        if !call.files.is_empty() || call.commit.is_some() {
            self.0.iter_mut().for_each(|known| known.outdated = true);
        }
        if let Some(met) = Obstacle::of(call) {
            let at = self.0.partition_point(|known| known.weight <= met.weight);
            self.0.insert(at, met);
            self.0.drain(..self.0.len().saturating_sub(MAX_OBSTACLES));
            return;
        }
        let acted = call.effect > Effect::Look || call.check.is_some();
        self.0.retain_mut(|known| {
            known.successes += 1;
            known.outdated |= call.check.is_some() && !known.is_a_verdict;
            // A check that does not exist was only a guess at how to run the one that now passed.
            let was_a_guess = known.weight == Weight::Check && known.class == Class::Mismatch;
            if call.check.is_some() && was_a_guess && !known.is_a_verdict {
                return false;
            }
            known.successes < known.weight.patience() && (known.weight == Weight::Check || !acted)
        });
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Obstacle> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn most_telling(&self) -> Option<&Obstacle> {
        self.0.last()
    }

    /// What is known to fail now: a check that has failed since the last edit, or else the last
    /// call.
    pub fn standing(&self) -> Option<&Obstacle> {
        let mut current = self.iter().filter(|known| !known.outdated);
        current.rfind(|known| known.weight == Weight::Check || known.successes == 0)
    }

    /// Those of these that repeat one of `earlier`.
    pub fn shared_with(&self, earlier: &Self) -> Self {
        let shared = self.iter().filter(|own| earlier.iter().any(|other| own.repeats(other)));
        Self(shared.cloned().collect())
    }
}
