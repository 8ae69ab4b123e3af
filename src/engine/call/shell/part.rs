//! One simple command in its line, and the files that it names as those it writes or removes.

use super::folders::locate;
use super::invocation::Invocation;
use super::parse::Simple;
use super::programs::{CMDLETS, FILE_WRITERS};
use crate::engine::call::hash::Hash;
use crate::engine::text::listed;

/// PowerShell's parameters that take no value.
const SWITCHES: &[&str] = &[
    "-force", "-recurse", "-append", "-nonewline", "-noclobber", "-passthru", "-whatif", "-verbose",
];

/// One simple command of a line.
pub struct Part<'a> {
    pub simple: &'a Simple<'a>,
    pub run: Invocation<'a>,
    /// It only trims or copies the output of a command that does the work.
    pub filter: bool,
    /// The folder in which it runs, after the line's own `cd`s.
    pub folder: String,
}

impl Part<'_> {
    /// Adds its words, the files that it writes and its input to a hash.
    pub(super) fn extend(&self, key: Hash) -> Hash {
        let pieces =
            self.simple.typed.iter().copied().chain(self.simple.writes.iter().map(String::as_str));
        // In a here-document, spacing is content: it may be all that a fix changes.
        pieces.flat_map(str::split_ascii_whitespace).chain(self.simple.input).fold(key, Hash::then)
    }

    pub fn written(&self) -> Vec<String> {
        let redirected = self.simple.writes.iter().map(String::as_str);
        self.named().into_iter().chain(redirected).map(|path| locate(&self.folder, path)).collect()
    }

    /// The files and folders that it fills or makes, as opposed to those it edits or removes.
    pub fn made(&self) -> Vec<String> {
        let named = match self.run.program {
            "mkdir" => self.run.operands().collect(),
            "mv" => self.run.operands().last().into_iter().collect(),
            "tee" | "touch" | "cp" | "Set-Content" | "Out-File" | "New-Item" | "Copy-Item" => {
                self.named()
            }
            _ => Vec::new(),
        };
        let redirected = self.simple.writes.iter().map(String::as_str);
        named.into_iter().chain(redirected).map(|path| locate(&self.folder, path)).collect()
    }

    fn named(&self) -> Vec<&str> {
        let run = &self.run;
        let operands: Vec<&str> = run.operands().filter(|operand| !operand.is_empty()).collect();
        let values = |flags: &[&str]| run.args.iter().filter(|arg| listed(flags, arg)).count();
        let skipped = match run.program {
            "awk" | "gawk" if run.edits_in_place() => 1 + values(&["-i", "-v", "-F"]),
            _ if run.edits_in_place() => values(&["-e"]).max(1),
            program if listed(CMDLETS, program) => return self.named_by_cmdlet(),
            "cp" | "ln" => operands.len().saturating_sub(1),
            "chmod" | "chown" => 1,
            "touch" | "truncate" => values(&["-s", "-d", "-t", "-r"]),
            "git" if matches!(operands.first(), Some(&"rm" | &"mv")) => 1,
            "tee" => 0,
            program if program != "mkdir" && listed(FILE_WRITERS, program) => 0,
            _ => operands.len(),
        };
        operands.into_iter().skip(skipped).collect()
    }

    /// A cmdlet's path comes first or by name. What follows is a destination, or else content.
    fn named_by_cmdlet(&self) -> Vec<&str> {
        let mut source = None;
        let mut destination = None;
        let mut positional = Vec::new();
        let mut args = self.run.args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            match arg.to_ascii_lowercase().as_str() {
                "-path" | "-literalpath" | "-filepath" => source = args.next(),
                "-destination" => destination = args.next(),
                "directory" => return Vec::new(),
                name if name == "-itemtype" || name.contains(':') && name.starts_with('-') => {}
                name if listed(SWITCHES, name) => {}
                name if name.starts_with('-') => drop(args.next()),
                "file" if self.run.program == "New-Item" => {}
                _ => positional.push(arg),
            }
        }
        let mut positional = positional.into_iter();
        let source = source.or_else(|| positional.next());
        let destination = destination.or_else(|| positional.next());
        let paths = match self.run.program {
            "Copy-Item" => [destination, None],
            "Move-Item" | "Remove-Item" => [source, destination],
            _ => [source, None],
        };
        paths.into_iter().flatten().flat_map(|list| list.split_terminator(',')).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::{CommandLine, parse};

    fn written(line: &str, folder: &str) -> Vec<String> {
        CommandLine::read(&parse(line), folder).written()
    }

    #[test]
    fn written_files_follow_cd() {
        let line = "cd src && sed -i s/a/b/ x.c && echo 1 > ../y; make > log; truncate -s 0 z";
        assert_eq!(written(line, "/repo"), ["/repo/src/x.c", "/repo/y", "/repo/src/z"]);
    }

    #[test]
    fn only_a_cmdlets_path_is_a_file() {
        for line in [
            r"Set-Content src\a.txt hello",
            r"set-content -Value hello -Path .\src\a.txt -Encoding utf8",
            r"Add-Content -NoNewline src\a.txt 'two words' 2>NUL",
            r"'hello' | Out-File -Encoding utf8 src\a.txt",
            r"New-Item -ItemType File -Force src\a.txt",
            r"Copy-Item lib\a.txt -Destination lib\..\src\a.txt",
            r"Remove-Item src\a.txt -ErrorAction SilentlyContinue -Confirm:$false",
            "cd /c/app/src && touch a.txt",
        ] {
            assert_eq!(written(line, r"C:\app"), ["C:/app/src/a.txt"], "{line}");
        }
        assert_eq!(written(r"Remove-Item _a\.env, b", "C:/"), ["C:/_a/.env", "C:/b"]);
        assert!(written("New-Item -ItemType Directory lib", "C:/").is_empty());
    }
}
