//! Splits a shell line into simple commands. It never fails and never expands anything: whatever it
//! cannot follow it marks as `opaque`, so that nothing which must be sure relies on it.

/// A longer line is a file being written. Its start says what it does.
const MAX_COMMANDS: usize = 200;
const MAX_WORDS: usize = 400;
/// No real command opens more subshells at once.
const MAX_NESTING: usize = 4;

/// How a command is tied to the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Joint {
    #[default]
    Then,
    And,
    Or,
    Pipe,
}

#[derive(Debug, Default, PartialEq)]
pub struct Simple<'a> {
    pub joint: Joint,
    /// The words with their quotes removed.
    pub words: Vec<String>,
    /// The same words as typed.
    pub typed: Vec<&'a str>,
    /// Files that output is redirected to.
    pub writes: Vec<String>,
    /// A file or here-document fed to it.
    pub input: Option<&'a str>,
    /// It uses substitution, grouping, a here-document or the background.
    pub opaque: bool,
    /// How many subshells end before it, and how many then start.
    pub subshells_ended: usize,
    pub subshells_started: usize,
}

#[derive(PartialEq)]
enum Redirect {
    Out,
    In,
    Descriptor,
    HereDocument,
}

struct Parser<'a> {
    line: &'a str,
    at: usize,
    done: Vec<Simple<'a>>,
    current: Simple<'a>,
    redirect: Option<Redirect>,
    /// Delimiters whose bodies start on the next line, each with the index of its command.
    here_documents: Vec<(String, usize)>,
}

pub fn parse(line: &str) -> Vec<Simple<'_>> {
    let mut parser = Parser {
        line,
        at: 0,
        done: Vec::new(),
        current: Simple::default(),
        redirect: None,
        here_documents: Vec::new(),
    };
    while parser.at < line.len()
        && parser.done.len() < MAX_COMMANDS
        && parser.current.words.len() < MAX_WORDS
    {
        parser.step();
    }
    if parser.at < line.len() {
        // What was not read must still tell two lines apart.
        parser.current.words.push(String::new());
        parser.current.typed.push(&line[parser.at..]);
        parser.current.opaque = true;
    }
    parser.finish(Joint::Then, 0);
    parser.done
}

impl<'a> Parser<'a> {
    fn step(&mut self) {
        match self.line.as_bytes()[self.at..] {
            [b' ' | b'\t' | b'\r', ..] => self.at += 1,
            [b'\\', b'\n', ..] => self.at += 2,
            [b'#', ..] => self.at = line_end(self.line, self.at),
            [b'\n', ..] => {
                self.finish(Joint::Then, 1);
                self.read_here_documents();
            }
            [b'&', b'&', ..] => self.finish(Joint::And, 2),
            [b'|', b'|', ..] => self.finish(Joint::Or, 2),
            [b'|', b'&', ..] => self.finish(Joint::Pipe, 2),
            [b'|', ..] => self.finish(Joint::Pipe, 1),
            [b';', ..] => self.finish(Joint::Then, 1),
            [b'0'..=b'9' | b'&', b'>', ..] => self.at += 1,
            [sign @ (b'&' | b'(' | b')'), ..] => {
                self.current.opaque = true;
                self.finish(Joint::Then, 1);
                let next = &mut self.current;
                match sign {
                    b'(' => next.subshells_started = MAX_NESTING.min(next.subshells_started + 1),
                    b')' if next.subshells_started > 0 => next.subshells_started -= 1,
                    b')' => next.subshells_ended += 1,
                    _ => {}
                }
            }
            [b'>' | b'<', b'&', ..] => self.expect(Redirect::Descriptor, 2),
            [b'>', b'>' | b'|', ..] => self.expect(Redirect::Out, 2),
            [b'>', ..] => self.expect(Redirect::Out, 1),
            [b'<', b'<', b'<', ..] => self.expect(Redirect::In, 3),
            [b'<', b'<', b'-', ..] => self.expect(Redirect::HereDocument, 3),
            [b'<', b'<', ..] => self.expect(Redirect::HereDocument, 2),
            [b'<', ..] => self.expect(Redirect::In, 1),
            _ => self.word(),
        }
    }

    fn expect(&mut self, redirect: Redirect, width: usize) {
        self.current.opaque |= matches!(redirect, Redirect::In | Redirect::HereDocument);
        self.redirect = Some(redirect);
        self.at += width;
    }

    fn finish(&mut self, next: Joint, width: usize) {
        self.at += width;
        self.redirect = None;
        if !self.current.words.is_empty() || !self.current.writes.is_empty() {
            self.done.push(std::mem::take(&mut self.current));
        }
        // A newline after `&&` or `|` continues the line.
        if next != Joint::Then {
            self.current.joint = next;
        }
    }

    fn word(&mut self) {
        let start = self.at;
        let bytes = self.line.as_bytes();
        // Most words are ordinary bytes from end to end.
        self.at += bytes[start..]
            .iter()
            .take_while(|b| matches!(b, b'*'..=b':' | b'=' | b'@'..=b'Z' | b'_' | b'a'..=b'z'))
            .count();
        let mut value = bytes[start..self.at].to_vec();
        let mut quote = None;
        while let Some(&byte) = bytes.get(self.at) {
            let next = bytes.get(self.at + 1).copied();
            let mut width = 1;
            match (quote, byte) {
                (
                    None,
                    b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>',
                ) => break,
                (None, b'\'' | b'"') => quote = Some(byte),
                (Some(open), _) if open == byte => quote = None,
                (Some(b'\''), _) => value.push(byte),
                // Before what needs no escape the backslash stays, as it separates a Windows path.
                (_, b'\\') if next.is_some_and(is_special) => {
                    value.extend(next.filter(|&next| next != b'\n'));
                    width = 2;
                }
                (_, b'$') if next == Some(b'(') => {
                    width = substitution_end(self.line, self.at + 2) - self.at;
                    value.extend_from_slice(&bytes[self.at..self.at + width]);
                    self.current.opaque = true;
                }
                _ => {
                    self.current.opaque |= byte == b'`';
                    value.push(byte);
                }
            }
            self.at += width;
        }
        self.current.opaque |= quote.is_some();
        let value = String::from_utf8(value).unwrap_or_default();
        let typed = &self.line[start..self.at];
        match self.redirect.take() {
            Some(Redirect::Out) if !is_device(&value) => self.current.writes.push(value),
            Some(Redirect::Out | Redirect::Descriptor) => {}
            Some(Redirect::In) => self.current.input = Some(typed),
            Some(Redirect::HereDocument) => self.here_documents.push((value, self.done.len())),
            None => {
                self.current.words.push(value);
                self.current.typed.push(typed);
            }
        }
    }

    fn read_here_documents(&mut self) {
        for (delimiter, owner) in std::mem::take(&mut self.here_documents) {
            let (body, after) = here_document(self.line, self.at, &delimiter);
            if let Some(command) = self.done.get_mut(owner) {
                command.input = Some(body);
            }
            self.at = after;
        }
    }
}

fn is_special(byte: u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"._-@".contains(&byte)
}

fn is_device(path: &str) -> bool {
    path.starts_with("/dev/") || path == "$null" || path.eq_ignore_ascii_case("nul")
}

fn line_end(text: &str, from: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[from..]).map_or(text.len(), |offset| from + offset)
}

/// The body that starts at `from`, and the position after its closing line.
fn here_document<'a>(text: &'a str, from: usize, delimiter: &str) -> (&'a str, usize) {
    let mut at = from;
    while at < text.len() {
        let end = line_end(text, at);
        if text[at..end].trim() == delimiter {
            return (&text[from..at], end);
        }
        at = end + 1;
    }
    (&text[from..], text.len())
}

/// The position after the `)` that closes a substitution whose contents start at `from`.
fn substitution_end(text: &str, from: usize) -> usize {
    let bytes = text.as_bytes();
    let mut at = from;
    let mut depth = 1_usize;
    while at < bytes.len() && depth > 0 {
        match bytes[at..] {
            [b'(', ..] => depth += 1,
            [b')', ..] => depth -= 1,
            // Commit messages come this way, and their prose need not balance its brackets.
            [b'<', b'<', b'\'' | b'"' | b'A'..=b'Z' | b' ', ..] if depth == 1 => {
                let end = line_end(text, at);
                let delimiter = text[at + 2..end]
                    .split_whitespace()
                    .next()
                    .unwrap_or_default()
                    .trim_matches(['\'', '"']);
                at = here_document(text, end, delimiter).1;
            }
            _ => {}
        }
        at += 1;
    }
    at.min(bytes.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn outline(line: &str) -> Vec<(Joint, String)> {
        parse(line).into_iter().map(|simple| (simple.joint, simple.words.join("·"))).collect()
    }

    #[test]
    fn operators_split_and_quotes_do_not() {
        assert_eq!(
            outline("cd 'a b' &&\n go test 2>&1 | grep \"x|y\" || true # why; not"),
            [
                (Joint::Then, "cd·a b"),
                (Joint::And, "go·test"),
                (Joint::Pipe, "grep·x|y"),
                (Joint::Or, "true")
            ]
            .map(|(joint, words)| (joint, words.to_owned()))
        );
    }

    #[test]
    fn a_here_document_is_input_not_commands() {
        let commands = parse("cat > a.sh <<'END'\nrm -rf /\nEND\nsh a.sh");
        assert_eq!(
            (commands.len(), commands[0].input, &commands[0].writes[..]),
            (2, Some("rm -rf /\n"), &["a.sh".to_owned()][..])
        );
    }

    #[test]
    fn a_commit_message_may_hold_anything() {
        assert_eq!(
            outline("git commit -m \"$(cat <<'EOF'\n1) don't \"push\"\nEOF\n)\" && ls").len(),
            2
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn quoted_words_come_back(words in prop::collection::vec("[ -~é]{0,12}", 1..6)) {
            let quote = |word: &String| format!("'{}'", word.replace('\'', r"'\''"));
            let quoted: Vec<String> = words.iter().map(quote).collect();
            let line = quoted.join(" ");
            prop_assert_eq!(&parse(&line)[0].words, &words);
        }

        #[test]
        fn every_word_is_a_piece_of_the_line(line in "([ -~\né]|<<|\\$\\(|&&|EOF){0,60}") {
            for simple in parse(&line) {
                prop_assert_eq!(simple.words.len(), simple.typed.len());
                prop_assert!(simple.typed.iter().all(|typed| line.contains(typed)));
            }
        }
    }
}
