//! What some stretch of work took.

use std::ops::AddAssign;

use serde::{Serialize, Serializer};

use crate::engine::event::{Event, Kind};
use crate::engine::prices::{Charge, Money, Prices, Tally};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Effort {
    pub calls: u64,
    pub tokens: u64,
    #[serde(rename = "dollars", serialize_with = "in_dollars")]
    pub cost: Money,
    /// Those of `tokens` that are not in `cost`, as their model has no price.
    #[serde(skip)]
    pub unpriced_tokens: u64,
}

impl Effort {
    /// That of the model request which an event ends, with `calls` calls.
    pub fn of(event: &Event, calls: usize, tally: &mut Tally, prices: &Prices) -> Self {
        let charge = match &event.kind {
            Kind::MessageEnded { usage: Some(usage), .. } => tally.add(usage, prices),
            _ => Charge::default(),
        };
        Self {
            calls: calls as u64,
            tokens: charge.tokens,
            cost: charge.cost(),
            unpriced_tokens: if charge.is_priced { 0 } else { charge.tokens },
        }
    }

    /// An equal share for one of its calls.
    pub fn per_call(self) -> Self {
        let calls = self.calls.max(1);
        Self {
            calls: 1,
            tokens: self.tokens / calls,
            cost: Money(self.cost.0 / calls),
            unpriced_tokens: self.unpriced_tokens / calls,
        }
    }
}

impl AddAssign for Effort {
    fn add_assign(&mut self, more: Self) {
        self.calls += more.calls;
        self.tokens = self.tokens.saturating_add(more.tokens);
        self.cost = self.cost + more.cost;
        self.unpriced_tokens = self.unpriced_tokens.saturating_add(more.unpriced_tokens);
    }
}

impl std::iter::Sum for Effort {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

fn in_dollars<S: Serializer>(cost: &Money, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(cost.dollars())
}
