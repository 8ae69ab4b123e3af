//! Lays out a bar for each day, week, month or year. A chart is 100 units high and one unit wide
//! for each period, and is stretched to its box, so all of its text lies outside the SVG.

use jiff::civil::Date;
use jiff::{Span, ToSpan};

use super::wording::{counted, money, number};
use crate::engine::prices::Money;
use crate::views::report::{DayTotals, Report};

/// More bars than this are too thin to tell apart.
const MAX_BARS: usize = 92;
/// As many dates as fit along the axis on a phone.
const MAX_DATES: usize = 3;
const HEIGHT: f64 = 100.0;
/// A period with anything to show gets a bar that can be seen.
const LEAST_HEIGHT: f64 = 1.0;
const BAR_SHARE: f64 = 0.76;
/// With fewer bars than this, they stop getting wider.
const WIDEST_AT_BARS: f64 = 12.0;

pub struct Chart {
    pub title: String,
    /// What the whole bar and its marked part stand for. Empty where bars have one part.
    pub legend: &'static [&'static str],
    /// The values at the top and in the middle.
    pub top: String,
    pub middle: String,
    /// Each with its place along the axis, in percent.
    pub dates: Vec<(String, f64)>,
    pub periods: usize,
    pub bar_width: f64,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub index: usize,
    /// The heights of the whole bar and of its marked part.
    pub whole: f64,
    pub marked: f64,
    pub title: String,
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
    title: "Failed calls",
    legend: &["other failures", "recurring failures"],
    values: |day| (day.failed, day.recurring),
    tick: number,
    describe: |day| {
        let calls = counted(day.effort.calls, "call");
        format!(
            "{} of {calls} failed, {} of them recurring",
            number(day.failed),
            number(day.recurring)
        )
    },
};

const COST: Measure = Measure {
    title: "Estimated cost",
    legend: &[],
    values: |day| (day.effort.cost.0, 0),
    tick: |cost| money(Money(cost)).trim_end_matches(".00").to_owned(),
    describe: |day| money(day.effort.cost),
};

/// It stands in for the cost where no tokens were recorded.
const CALLS: Measure = Measure {
    title: "Calls",
    legend: &[],
    values: |day| (day.effort.calls, 0),
    tick: number,
    describe: |day| counted(day.effort.calls, "call"),
};

/// A length of time that a bar can stand for.
struct Unit {
    name: &'static str,
    format: &'static str,
    start_of: fn(Date) -> Date,
    length: fn() -> Span,
}

const UNITS: [Unit; 4] = [
    Unit { name: "day", format: "%Y-%m-%d", start_of: |day| day, length: || 1.day() },
    Unit { name: "week", format: "%Y-%m-%d", start_of: monday_of, length: || 7.days() },
    Unit { name: "month", format: "%Y-%m", start_of: Date::first_of_month, length: || 1.month() },
    Unit { name: "year", format: "%Y", start_of: Date::first_of_year, length: || 1.year() },
];

fn monday_of(day: Date) -> Date {
    day.checked_sub(day.weekday().to_monday_zero_offset().days()).unwrap_or(day)
}

/// All of a report's days, summed by the shortest unit of which there are few enough.
pub struct Periods {
    pub unit: &'static str,
    /// Each named by its first day.
    pub totals: Vec<(String, DayTotals)>,
}

impl Periods {
    pub fn of(report: &Report) -> Option<Self> {
        let first = *report.days.keys().next()?;
        let last = *report.days.keys().next_back()?;
        let starts = |unit: &Unit| {
            (unit.start_of)(first).series((unit.length)()).take_while(move |start| *start <= last)
        };
        let fitting = UNITS.iter().find(|unit| starts(unit).nth(MAX_BARS).is_none());
        let unit = fitting.or(UNITS.last())?;
        let period = |start: Date| {
            let days = report.days.range(start..);
            let mut sum = DayTotals::default();
            for (_, day) in days.take_while(|(date, _)| (unit.start_of)(**date) == start) {
                sum.effort += day.effort;
                sum.failed += day.failed;
                sum.recurring += day.recurring;
            }
            (start.strftime(unit.format).to_string(), sum)
        };
        Some(Self { unit: unit.name, totals: starts(unit).map(period).collect() })
    }

    pub fn charts(&self, report: &Report) -> [Chart; 2] {
        let spending = if report.totals.effort.tokens > 0 { COST } else { CALLS };
        [Chart::of(&FAILURES, self), Chart::of(&spending, self)]
    }
}

impl Chart {
    fn of(measure: &Measure, Periods { unit, totals }: &Periods) -> Self {
        let highest = totals.iter().map(|(_, sum)| (measure.values)(sum).0).max().unwrap_or(0);
        let top = round_up(highest);
        let height = |value: u64| match value {
            0 => 0.0,
            _ => (HEIGHT * value as f64 / top as f64).max(LEAST_HEIGHT),
        };
        let bar = |(index, (name, sum)): (usize, &(String, DayTotals))| {
            let (whole, marked) = (measure.values)(sum);
            let title = format!("{name}: {}", (measure.describe)(sum));
            Bar { index, whole: height(whole), marked: height(marked), title }
        };
        // Each date stands in the middle of an equal share, so that none sticks out at the ends.
        let dates = MAX_DATES.min(totals.len());
        let date = |share: usize| {
            let index = (2 * share + 1) * totals.len() / (2 * dates);
            (totals[index].0.clone(), 100.0 * (index as f64 + 0.5) / totals.len() as f64)
        };
        Self {
            title: format!("{} by {unit}", measure.title),
            legend: measure.legend,
            top: (measure.tick)(top),
            middle: (measure.tick)(top / 2),
            dates: (0..dates).map(date).collect(),
            periods: totals.len(),
            bar_width: BAR_SHARE * (totals.len() as f64 / WIDEST_AT_BARS).min(1.0),
            bars: totals.iter().enumerate().map(bar).filter(|bar| bar.whole > 0.0).collect(),
        }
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
