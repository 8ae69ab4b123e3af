//! Reads a shell line. `parse` splits it into simple commands, `role` tells what each is for, and
//! `line` answers questions about the whole.

pub mod folders;
mod invocation;
mod line;
mod parse;
mod part;
pub mod programs;
mod role;
mod side_effects;

pub use invocation::{Invocation, Role, is_assignment, is_named, program_name, task_words};
pub use line::CommandLine;
pub use parse::{Joint, Simple, parse};
pub use part::Part;
