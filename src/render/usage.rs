//! What `usage` prints.

use std::io::{Result, Write};

use serde::Serialize;

use super::terminal::{YELLOW, json_line, local_time, short_id, table};
use crate::engine::prices::Money;
use crate::engine::units::show_count;
use crate::views::usage::ProjectUsage;

#[derive(Serialize)]
struct UsageJson<'a> {
    #[serde(flatten)]
    usage: &'a ProjectUsage<'a>,
    warnings: Vec<String>,
}

pub fn json(out: &mut dyn Write, usage: &ProjectUsage) -> Result<()> {
    json_line(out, &UsageJson { usage, warnings: warnings(usage) })
}

pub fn text(out: &mut dyn Write, usage: &ProjectUsage) -> Result<()> {
    if usage.runs == 0 {
        return writeln!(out, "This project has no past sessions with recorded usage.");
    }
    let dollars = &usage.dollars;
    let price = |cost| match Money::from_dollars(cost) {
        Money(0) if dollars.unpriced_tokens > 0 => "unpriced".to_owned(),
        cost => cost.to_string(),
    };
    let amount = |count, cost| format!("{} tokens, {}", show_count(count), price(cost));
    let daily = amount(usage.projected_daily, dollars.projected_daily);
    let rate = format!("{:.1}", usage.runs_per_day);
    let total = price(dollars.total);
    let rows = [
        ("Sessions", usage.runs.to_string()),
        ("Median", amount(usage.median, dollars.median)),
        ("Largest", amount(usage.largest, dollars.largest)),
        ("Latest", amount(usage.latest, dollars.latest)),
        ("Per day", format!("{daily} (the median × {})", rate.trim_end_matches(".0"))),
        ("In all", format!("{total} (an estimate, at the list prices of {})", dollars.prices_of)),
        ("From cache", format!("{:.0}%", usage.cache_share * 100.0)),
    ];
    writeln!(out, "{}", table(&rows.map(|(name, value)| vec![name.to_owned(), value])).join("\n"))?;
    warnings(usage).iter().try_for_each(|warning| writeln!(out, "{YELLOW}{warning}{YELLOW:#}"))
}

fn warnings(usage: &ProjectUsage) -> Vec<String> {
    let mut warnings = Vec::new();
    if usage.cache_is_never_hit {
        warnings.push(
            "The cache is never hit, so every request pays for the whole context. Check that \
             prompt caching is not disabled."
                .to_owned(),
        );
    }
    warnings.extend(usage.outliers.iter().map(|run| {
        format!(
            "Session {} ({}) is far above the usual: {} tokens, {} times the median.",
            short_id(&run.id),
            local_time(run.ended),
            show_count(run.effort.tokens),
            run.effort.tokens / usage.median.max(1)
        )
    }));
    let unknown: Vec<&str> = usage.dollars.unknown_models.iter().map(String::as_str).collect();
    if !unknown.is_empty() {
        warnings.push(format!(
            "The dollars leave out {} unpriced tokens, of {}. The `prices` setting takes a \
             model's price.",
            show_count(usage.dollars.unpriced_tokens),
            unknown.join(", ")
        ));
    }
    warnings
}
