//! Lays out a bar for each day. A chart is 100 units high and one unit wide for each day, and is
//! stretched to its box, so all of its text lies outside the SVG.

use jiff::ToSpan;
use jiff::civil::Date;

use crate::engine::prices::Money;
use crate::engine::text::counted;
use crate::views::report::{DayTotals, Report};

/// Bars for more days would be thinner than a pixel.
const MAX_DAYS: usize = 180;
const HEIGHT: f64 = 100.0;
/// A day with anything to show gets a bar that can be seen.
const LEAST_HEIGHT: f64 = 1.0;
const BAR_SHARE: f64 = 0.76;
/// With fewer days than this, bars stop getting wider.
const WIDEST_AT_DAYS: f64 = 12.0;

pub struct Chart {
    pub title: &'static str,
    /// What the whole bar and its marked part stand for. Empty where bars have one part.
    pub legend: &'static [&'static str],
    /// The values at the top and in the middle.
    pub top: String,
    pub middle: String,
    pub first_day: String,
    pub last_day: String,
    pub days: usize,
    pub bar_width: String,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub x: String,
    pub whole: Segment,
    pub marked: Option<Segment>,
    pub title: String,
}

pub struct Segment {
    pub y: String,
    pub height: String,
}

/// One thing to chart.
struct Measure {
    title: &'static str,
    legend: &'static [&'static str],
    /// A day's value, and the part of it to mark.
    values: fn(&DayTotals) -> (u64, u64),
    tick: fn(u64) -> String,
    describe: fn(&DayTotals) -> String,
}

const FAILURES: Measure = Measure {
    title: "Failed calls by day",
    legend: &["other failures", "recurring failures"],
    values: |day| (day.failed, day.recurring),
    tick: |count| count.to_string(),
    describe: |day| {
        let calls = counted(day.effort.calls, "call");
        format!("{} of {calls} failed, {} of them recurring", day.failed, day.recurring)
    },
};

const COST: Measure = Measure {
    title: "Estimated cost by day",
    legend: &[],
    values: |day| (day.effort.cost.0, 0),
    tick: |cost| Money(cost).to_string().trim_end_matches(".00").to_owned(),
    describe: |day| day.effort.cost.to_string(),
};

/// It stands in for the cost where no tokens were recorded.
const CALLS: Measure = Measure {
    title: "Calls by day",
    legend: &[],
    values: |day| (day.effort.calls, 0),
    tick: |count| count.to_string(),
    describe: |day| counted(day.effort.calls, "call"),
};

pub fn all(report: &Report) -> Vec<Chart> {
    let Some((first, last)) = report.days.keys().next().zip(report.days.keys().next_back()) else {
        return Vec::new();
    };
    let back = last.series(-1.day()).take_while(|date| date >= first).take(MAX_DAYS);
    let mut days: Vec<(Date, DayTotals)> =
        back.map(|date| (date, report.days.get(&date).copied().unwrap_or_default())).collect();
    days.reverse();
    let spending = if report.totals.effort.tokens > 0 { COST } else { CALLS };
    vec![Chart::of(&FAILURES, &days), Chart::of(&spending, &days)]
}

impl Chart {
    fn of(measure: &Measure, days: &[(Date, DayTotals)]) -> Self {
        let highest = days.iter().map(|(_, day)| (measure.values)(day).0).max().unwrap_or(0);
        let top = round_up(highest);
        let width = BAR_SHARE * (days.len() as f64 / WIDEST_AT_DAYS).min(1.0);
        let bar = |(index, (date, day)): (usize, &(Date, DayTotals))| {
            let (whole, marked) = (measure.values)(day);
            Some(Bar {
                x: format!("{:.3}", index as f64 + (1.0 - width) / 2.0),
                whole: Segment::of(whole, top)?,
                marked: Segment::of(marked, top),
                title: format!("{date}: {}", (measure.describe)(day)),
            })
        };
        let name = |day: Option<&(Date, DayTotals)>| day.map(|(date, _)| date.to_string());
        Self {
            title: measure.title,
            legend: measure.legend,
            top: (measure.tick)(top),
            middle: (measure.tick)(top / 2),
            first_day: name(days.first()).unwrap_or_default(),
            last_day: name(days.get(1..).and_then(<[_]>::last)).unwrap_or_default(),
            days: days.len(),
            bar_width: format!("{width:.3}"),
            bars: days.iter().enumerate().filter_map(bar).collect(),
        }
    }
}

impl Segment {
    fn of(value: u64, top: u64) -> Option<Self> {
        if value == 0 {
            return None;
        }
        let height = (HEIGHT * value as f64 / top as f64).max(LEAST_HEIGHT);
        Some(Self { y: format!("{:.1}", HEIGHT - height), height: format!("{height:.1}") })
    }
}

/// The least round number that is no lower, and has a whole half.
fn round_up(value: u64) -> u64 {
    let scale = 10_u128.pow(value.max(1).ilog10());
    let tenths = [10, 12, 16, 20, 30, 40, 50, 60, 80, 100].map(|step| scale * step);
    let fits = |tenths: &u128| tenths.is_multiple_of(20) && tenths / 10 >= value.into();
    tenths.into_iter().find(fits).and_then(|top| (top / 10).try_into().ok()).unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_of_a_chart_is_round_and_holds_the_highest_bar() {
        let tops = [0, 1, 3, 10, 11, 41, 99, 2_500_000].map(round_up);
        assert_eq!(tops, [2, 2, 4, 10, 12, 50, 100, 3_000_000]);
    }
}
