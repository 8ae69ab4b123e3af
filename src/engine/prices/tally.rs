//! The one meter: counts and prices each request of a session once, for its budgets, `report` and
//! `usage` alike.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Money, Price, Prices};
use crate::engine::call::Hash;
use crate::engine::event::Usage;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    /// How many requests it has met.
    count: u64,
    /// By message.
    requests: FxHashMap<Hash, Counted>,
    /// The latest model and its price, since finding that takes longer than all else here.
    #[serde(skip)]
    latest: Option<(String, Option<(Price, f64)>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Counted {
    number: u64,
    identity: Hash,
    tokens: u64,
    cost: Money,
}

/// What one record of a request adds to its earlier records.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Charge {
    pub tokens: u64,
    /// A budget must hold, so it takes a model without a price for the dearest on the list.
    pub for_a_budget: Money,
    pub is_priced: bool,
}

impl Charge {
    /// Nothing, for a model without a price.
    pub fn cost(self) -> Money {
        if self.is_priced { self.for_a_budget } else { Money(0) }
    }
}

impl Tally {
    /// A client writes a request again as its answer grows, and a subagent's to two files. The
    /// largest record of it counts.
    pub fn add(&mut self, usage: &Usage, prices: &Prices) -> Charge {
        let tokens = usage.tokens.total();
        if tokens == 0 {
            return Charge::default();
        }
        let model = usage.model();
        self.latest.take_if(|(known, _)| known != model);
        let look_up = || (model.to_owned(), prices.find(model).map(|(price, by)| (*price, by)));
        let (_, price) = self.latest.get_or_insert_with(look_up);
        let listed = price.map(|(price, factor)| price.cost(usage, factor));
        let cost = listed.unwrap_or_else(|| Prices::dearest_cost(usage));
        let counted = self.requests.entry(usage.message).or_insert_with(|| {
            self.count += 1;
            Counted { number: self.count, identity: usage.identity, tokens: 0, cost: Money(0) }
        });
        let charge = Charge {
            tokens: tokens.saturating_sub(counted.tokens),
            for_a_budget: Money(cost.0.saturating_sub(counted.cost.0)),
            is_priced: listed.is_some(),
        };
        counted.tokens = counted.tokens.max(tokens);
        counted.cost = counted.cost.max(cost);
        charge
    }

    pub fn keep_latest(&mut self, requests: u64) {
        self.requests.retain(|_, counted| counted.number.saturating_add(requests) > self.count);
    }

    pub fn identities(&self) -> impl Iterator<Item = Hash> {
        self.requests.values().map(|counted| counted.identity)
    }
}
