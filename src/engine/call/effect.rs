//! What a call may have done to the project.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    #[default]
    Look,
    /// It may have changed something.
    Run,
    /// It was meant to change something.
    Change,
}
