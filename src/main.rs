use retry_breaker::cli;

fn main() {
    std::process::exit(dispatch().code())
}

fn dispatch() -> cli::Exit {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    // The hook bypasses clap, whose usage errors exit 2 and so would deny a tool.
    match args.split_first() {
        Some((verb, rest))
            if verb == "hook" && !rest.iter().any(|arg| arg == "--help" || arg == "-h") =>
        {
            cli::hook::from_stdin(rest)
        }
        Some(_) => cli::parse_and_run(),
        None => cli::bare(),
    }
}
