//! The results of `doctor`'s checks.

use serde::Serialize;

use crate::engine::text::safe;

#[derive(Serialize)]
pub struct CheckResult {
    pub check: &'static str,
    /// The client that it is about, if it is about one.
    pub host: Option<&'static str>,
    pub ok: bool,
    pub detail: String,
    pub fix: Option<String>,
}

#[derive(Default)]
pub struct Checkup {
    pub results: Vec<CheckResult>,
    /// The client that is being examined.
    pub host: Option<&'static str>,
}

impl Checkup {
    pub fn fault(&mut self, check: &'static str, detail: impl AsRef<str>, fix: impl AsRef<str>) {
        self.add(check, detail.as_ref(), Some(fix.as_ref()));
    }

    /// Records the check as passed, unless it has found a fault.
    pub fn pass_unless_failed(&mut self, check: &'static str, detail: impl AsRef<str>) {
        if self.results.iter().all(|result| (result.check, result.host) != (check, self.host)) {
            self.add(check, detail.as_ref(), None);
        }
    }

    fn add(&mut self, check: &'static str, detail: &str, fix: Option<&str>) {
        self.results.push(CheckResult {
            check,
            host: self.host,
            ok: fix.is_none(),
            detail: safe(detail),
            fix: fix.map(safe),
        });
    }
}
