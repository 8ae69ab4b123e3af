//! Every session is read, and every token is counted once: by a budget, `report` and `usage` alike.

mod finding;
mod logs;
mod money;
#[cfg(unix)]
mod opencode;
mod rows;
