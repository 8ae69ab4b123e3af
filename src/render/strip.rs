//! A loop's calls as one mark each: `.xwxw[x]wx`.

use std::fmt;

use anstyle::Style;

use super::terminal::{GREEN, RED, YELLOW};
use crate::engine::Mark;
use crate::replay::{Found, Step};

/// `{:#}` draws it in colour.
pub struct Strip<'a> {
    /// The last is the alarm.
    before: &'a [Step],
    after: &'a [Step],
    goes_on: bool,
}

impl<'a> Strip<'a> {
    pub fn of(found: &'a Found) -> Self {
        let goes_on = found.spent_after.calls > found.after.len() as u64;
        Self { before: &found.before, after: &found.after, goes_on }
    }

    /// With at most so many marks on either side of the alarm.
    pub fn within(self, reach: usize) -> Self {
        Self {
            before: &self.before[self.before.len().saturating_sub(reach + 1)..],
            after: &self.after[..self.after.len().min(reach)],
            goes_on: self.goes_on || self.after.len() > reach,
        }
    }
}

impl fmt::Display for Strip<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, alarm) = self.before.split_at(self.before.len().saturating_sub(1));
        write_marks(f, before)?;
        f.write_str("[")?;
        write_marks(f, alarm)?;
        f.write_str("]")?;
        write_marks(f, self.after)?;
        f.write_str(if self.goes_on { "…" } else { "" })
    }
}

fn write_marks(f: &mut fmt::Formatter<'_>, steps: &[Step]) -> fmt::Result {
    for step in steps {
        let style = match step.mark {
            _ if !f.alternate() => Style::new(),
            Mark::Failed => RED,
            Mark::Edited => YELLOW,
            Mark::Passed | Mark::Waited => GREEN,
        };
        write!(f, "{style}{}{style:#}", step.mark.symbol())?;
    }
    Ok(())
}
