//! The real binary in a scratch home: one program, so that it is linked once.

#[path = "../support/mod.rs"]
mod support;

mod advice;
mod band;
mod budgets;
mod card_markup;
mod commands;
mod config;
mod counting;
mod docs;
#[cfg(unix)]
mod doctor;
#[cfg(unix)]
mod faults;
mod forced_turns;
mod formats;
mod gate;
mod handover;
mod hook;
#[cfg(unix)]
mod host_trust;
mod hosts;
mod imports;
mod install;
mod jobs;
mod kill_switch;
mod manual;
mod modes;
mod morning;
mod odd_events;
#[cfg(target_os = "linux")]
mod output;
mod package_cache;
#[cfg(unix)]
mod powershell;
mod pruning;
mod quota;
mod reading;
mod recovery;
mod recurring;
mod replay;
mod report;
mod report_page;
mod report_projects;
#[cfg(unix)]
mod run;
mod secrets;
mod slash;
#[cfg(unix)]
mod snapshot;
mod statusline;
mod stuck_runs;
mod tripwires;
mod usage;
#[cfg(unix)]
mod verify;
mod watch;
#[cfg(unix)]
mod whack_a_mole;
mod wide;
#[cfg(windows)]
mod windows;
mod worktrees;
