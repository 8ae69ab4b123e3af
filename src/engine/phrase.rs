//! Our own words around text that others wrote, kept apart until they are rendered.

#[derive(Debug)]
pub struct Phrase {
    /// With `{}` in the place of each quotation.
    wording: &'static str,
    quotations: Vec<String>,
}

impl Phrase {
    pub fn new(wording: &'static str, quotations: &[&str]) -> Self {
        Self { wording, quotations: quotations.iter().map(|&text| text.to_owned()).collect() }
    }

    pub fn written_with(&self, quote: impl Fn(&str) -> String) -> String {
        let mut pieces = self.wording.split("{}");
        let mut out = pieces.next().unwrap_or_default().to_owned();
        for (quotation, piece) in self.quotations.iter().zip(pieces) {
            out += &quote(quotation);
            out += piece;
        }
        out
    }
}
