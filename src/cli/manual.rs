//! `completions` and `man`, both written from the command line's own grammar.

use std::io::{Result, Write};

use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::args::{EXAMPLES, EXIT_CODES, TASKS, command};

pub fn completions(shell: clap_complete::Shell, out: &mut dyn Write) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "retry-breaker", &mut script);
    // For bash, clap_complete spells a hyphenated program's name in two ways, so that no subcommand
    // would match.
    out.write_all(
        String::from_utf8_lossy(&script)
            .replace("retry__subcmd__breaker", "retry__breaker")
            .as_bytes(),
    )
}

fn describe(arg: &clap::Arg) -> String {
    let default = arg.get_default_values().first().filter(|_| arg.get_action().takes_values());
    let default =
        default.map(|value| format!(" [default: {}]", value.display())).unwrap_or_default();
    format!("{}{default}", arg.get_help().unwrap_or_default())
}

/// One page for all commands, since a single binary installs no others.
pub fn man_page(out: &mut dyn Write) -> Result<()> {
    let mut root = command();
    root.build();
    let man = Man::new(root.clone());
    man.render_title(out)?;
    man.render_name_section(out)?;
    man.render_synopsis_section(out)?;
    let mut page = Roff::new();
    for (task, names) in TASKS {
        page.control("SH", [task.to_uppercase().as_str()]);
        for sub in names.iter().filter_map(|name| root.find_subcommand(name)) {
            page.control(
                "SS",
                [sub.clone().render_usage().to_string().trim_start_matches("Usage: ")],
            );
            page.text([roman(sub.get_about().unwrap_or_default().to_string())]);
            for arg in sub.get_arguments().filter(|arg| arg.get_id() != "help") {
                page.control("TP", []).text([roman(arg.to_string())]).text([roman(describe(arg))]);
            }
        }
    }
    page.control("SH", ["EXAMPLES"]).control("nf", []).text([roman(EXAMPLES)]).control("fi", []);
    page.control("SH", ["EXIT STATUS"]).text([roman(EXIT_CODES)]);
    page.to_writer(out)
}
