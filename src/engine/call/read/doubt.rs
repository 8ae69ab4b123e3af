//! Marks the calls that an agent may repeat on purpose, through a shell or any other tool alike.

use crate::engine::call::shell::{CommandLine, Invocation, Role, task_words};
use crate::engine::call::{Action, Call, Effect, Outcome, Request, Response};
use crate::engine::text::{listed, mentions, opens_with, prefix, suffix};

/// Words that name an input to a page, a screen, a terminal or a debugger. The answer to one says
/// nothing of its effect.
const INPUT_WORDS: &[&str] = &[
    "click", "dblclick", "tap", "swipe", "scroll", "drag", "hover", "press", "key", "keys",
    "keyboard", "keypress", "keyevent", "keystroke", "hotkey", "mouse", "type", "stdin", "step",
    "next", "continue", "undo", "redo", "back",
];
/// Programs and servers that do nothing but take input.
const INPUT_TOOLS: &[&str] = &[
    "xdotool", "ydotool", "wtype", "cliclick", "gdb", "lldb", "pdb", "dlv", "delve", "jdb", "dap",
    "debugger",
];
/// Words in the name of a tool whose input says what it does.
const GENERAL_WORDS: &[&str] = &["computer", "command", "action", "act", "interact", "browser"];
/// `get_api_key` and `list_next_events` only read.
const READING_WORDS: &[&str] = &["get", "list", "read", "search", "find", "fetch", "query"];

const MEASURING_PROGRAMS: &[&str] = &[
    "hyperfine", "ab", "wrk", "hey", "k6", "siege", "iperf3", "fio", "ping", "ps", "top", "free",
    "df", "du", "uptime", "date", "vmstat", "iostat", "nvidia-smi", "sensors", "Get-Process",
    "Measure-Command",
];
const MEASURING_WORDS: &[&str] = &[
    "bench", "benchmark", "benchmarks", "perf", "performance", "measure", "profiler", "timeit",
    "metrics", "stats", "lighthouse",
];

const WAITING_WORDS: &[&str] = &["wait", "await", "poll", "sleep", "watch", "listen", "receive"];
/// What is read from something that goes on running.
const STREAM_WORDS: &[&str] = &["output", "terminal", "pane", "inbox", "mailbox"];
const TIMEOUTS: &[&str] = &["timed out", "timeout", "deadline exceeded"];
/// `timeout` ends a command with the first, and a host with the second.
const TIMEOUT_STATUSES: &[&str] = &["Exit code 124", "Exit code 143"];

/// A verb stands among a command's first operands, or at the start of a tool's input.
const VERB_OPERANDS: usize = 3;
const VERB_BYTES: usize = 200;

impl Call {
    pub(super) fn mark_command(&mut self, line: &CommandLine, response: &Response) {
        if let Response::Failed { output, status } = *response {
            let waits_in_vain = (line.waits() && listed(TIMEOUT_STATUSES, status))
                || (line.follows() && says_timed_out(output));
            if waits_in_vain && !line.has(Role::Check) && !line.has(Role::Change) {
                self.become_poll();
            }
        }
        // A measurement is worth repeating even if it comes out the same, and a passing check may be
        // run again to catch a flaky test.
        let is_deliberate = || {
            line.is_timed()
                || reads_clock(line)
                || line.has(Role::Check)
                || line.work().any(|part| is_input(&part.run) || measures(&part.run))
        };
        // Repeating a failure is deliberate only after a wait: `sleep 5; curl …`.
        self.doubtful = line.waits()
            || (matches!(self.outcome, Outcome::Passed(_)) && (self.doubtful || is_deliberate()));
    }

    pub(super) fn mark_tool(&mut self, request: &Request, response: &Response) {
        if !matches!(request.action, Action::Other) {
            return;
        }
        // A server's name comes first, and says what its tools are for only if it is a debugger.
        let own_name = request.tool.rsplit("__").next().unwrap_or_default();
        let mut words: Vec<String> = task_words(own_name).collect();
        let input = prefix(request.summary, VERB_BYTES);
        if words.iter().any(|word| listed(GENERAL_WORDS, word)) && words.len() == 1 {
            words.extend(task_words(input));
        }
        let says = |list: &[&str]| words.iter().any(|word| listed(list, word));
        let reads = says(READING_WORDS);
        let waits = says(WAITING_WORDS)
            || (reads && (says(STREAM_WORDS) || mentions(input, &["\"wait", "\"timeout"])));
        match *response {
            Response::Failed { output, .. } if waits && says_timed_out(output) => {
                self.become_poll();
            }
            Response::Succeeded { .. } if self.failure().is_none() => {
                self.waits |= waits;
                self.doubtful |= task_words(request.tool).any(|word| listed(INPUT_TOOLS, &word))
                    || (!reads && words.iter().any(|word| listed(INPUT_WORDS, word)))
                    || words.iter().any(|word| listed(MEASURING_WORDS, word));
            }
            _ => {}
        }
    }

    /// A wait that ran out has not failed: what it waited for has not happened yet.
    fn become_poll(&mut self) {
        if let Some(failure) = self.failure() {
            self.outcome = Outcome::Passed(failure.signature);
            self.waits = true;
            self.effect = Effect::Look;
            self.check = None;
        }
    }
}

pub(super) fn reads_clock(line: &CommandLine) -> bool {
    line.parts.iter().any(|part| {
        matches!(part.run.program, "date" | "Get-Date")
            || part.run.args.iter().any(|arg| arg.contains("$(date"))
    })
}

fn says_timed_out(output: &str) -> bool {
    [prefix(output, VERB_BYTES), suffix(output, VERB_BYTES)]
        .iter()
        .any(|end| mentions(&end.to_ascii_lowercase(), TIMEOUTS))
}

/// `tmux send-keys`, `adb shell input tap`, `python drive.py press Tab`.
fn is_input(run: &Invocation) -> bool {
    let is_verb = |operand: &str| listed(INPUT_WORDS, operand.trim_start_matches("send-"));
    match run.program {
        program if listed(INPUT_TOOLS, program) => true,
        "osascript" => run.inner_words().any(is_verb),
        "screen" => run.has_flag(&["stuff"]),
        "git" => false,
        _ => {
            matches!(run.role, Role::Unknown | Role::Script)
                && run.operands().take(VERB_OPERANDS).any(is_verb)
        }
    }
}

pub(super) fn measures(run: &Invocation) -> bool {
    let is_named = |name: &str| task_words(name).any(|word| listed(MEASURING_WORDS, &word));
    match run.role {
        _ if listed(MEASURING_PROGRAMS, run.program) => true,
        _ if run.program == "curl" => run.args.iter().any(|arg| arg.contains("%{time_")),
        _ if run.hands_on() && run.inner_words().any(|word| listed(MEASURING_PROGRAMS, word)) => {
            true
        }
        Role::Check | Role::Script | Role::Unknown if run.program != "git" => {
            is_named(run.script())
                || run.operands().take(2).any(|operand| !operand.contains('/') && is_named(operand))
                || run.args.iter().any(|arg| opens_with(arg, &["-bench", "--benchmark", "-fuzz"]))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::call::Hash;

    const FINE: Response = Response::Succeeded { output: "ok", original: None };

    fn read(tool: &str, action: Action, summary: &str, response: &Response) -> Call {
        let input = Hash::default();
        Call::new(
            &Request {
                id: None,
                tool,
                action,
                input,
                summary,
                place: Hash::default(),
                cwd: "/repo",
                agents: &Default::default(),
            },
            response,
        )
    }

    fn shell(command: &str, response: &Response) -> Call {
        read("", Action::Shell(command), "", response)
    }

    #[test]
    fn commands_that_may_be_repeated_on_purpose() {
        let inputs = [
            "xdotool key Tab",
            "tmux send-keys -t gdb n Enter",
            "adb shell input tap 1 2",
            "agent-browser press Tab",
            "python drive.py click '#next'",
            "osascript -e 'tell app \"System Events\" to keystroke tab'",
        ];
        let measurements = [
            "hyperfine ./app", "time ./app", "cargo bench", "go test -bench=. ./...",
            "npm run bench:parse", "python measure_latency.py", "nvidia-smi",
            "ssh box 'ps -p 7 -o time; wc -c log'", "curl -w '%{time_total}' localhost",
        ];
        let checks = ["pytest -q", "npm test | tail"];
        for command in [&inputs[..], &measurements, &checks].concat() {
            assert!(shell(command, &FINE).doubtful, "{command}");
        }
        for command in ["cat key", "git push next", "grep -r click src", "curl x", "ls bench"] {
            assert!(!shell(command, &FINE).doubtful, "{command}");
        }
    }

    #[test]
    fn tools_that_may_be_repeated_on_purpose() {
        for (tool, input, doubtful, waits) in [
            ("mcp__web__browser_press_key", "", true, false),
            ("mcp__desk__computer", r#"{"action":"left_click"}"#, true, false),
            ("mcp__gdb__command", r#"{"cmd":"n"}"#, true, false),
            ("mcp__ide__stepOver", "", true, false),
            ("mcp__lab__run_benchmark", "", true, false),
            ("mcp__mail__wait_for_message", "", false, true),
            ("mcp__pty__read_output", "", false, true),
            ("mcp__bus__get_events", r#"{"wait_seconds":30}"#, false, true),
            ("mcp__vault__get_api_key", "", false, false),
            ("mcp__next__search", "click next", false, false),
        ] {
            let call = read(tool, Action::Other, input, &FINE);
            assert_eq!((call.doubtful, call.waits), (doubtful, waits), "{tool}");
        }
    }

    #[test]
    fn a_failure_is_doubtful_only_after_a_wait() {
        let refused = Response::Failed { output: "Connection timed out", status: "Exit code 7" };
        assert!(!shell("xdotool key Tab", &refused).doubtful);
        for command in ["sleep 5; curl x", "sleep 5 && pytest", "ssh box 'sleep 5; curl x'"] {
            let call = shell(command, &refused);
            assert!(call.doubtful && call.failure().is_some(), "{command}");
            assert!(shell(command, &Response::NotRun).doubtful);
        }
    }

    #[test]
    fn a_wait_that_times_out_is_a_poll() {
        let is_poll = |call: Call| call.waits && call.failure().is_none();
        let killed = Response::Failed { output: "", status: "Exit code 124" };
        let ran_out = Response::Failed { output: "error: timed out", status: "Exit code 1" };
        assert!(is_poll(shell("timeout 60 tail -f app.log", &killed)));
        assert!(is_poll(shell("timeout 60 sh -c 'until test -e x; do sleep 1; done'", &killed)));
        assert!(is_poll(shell("kubectl wait --for=condition=ready pod/api", &ran_out)));
        assert!(is_poll(shell("./wait-for-it.sh db:5432", &ran_out)));
        assert!(is_poll(read("mcp__web__browser_wait_for", Action::Other, "", &ran_out)));
        assert!(!is_poll(shell("timeout 60 pytest", &killed)));
        assert!(!is_poll(read("mcp__web__browser_click", Action::Other, "", &ran_out)));
    }
}
