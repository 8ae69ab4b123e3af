//! What `run` does for `budget.quota`.

use std::ffi::OsString;

use anyhow::{Context, Result};

use crate::engine::Budget;
use crate::host::{self, Host};
use crate::render::terminal::complain;
use crate::workspace::Workspace;

/// The variables that make clients hand their quota to the hook. `client` is the one that the
/// command starts, if that is known. A script may start any.
pub fn variables(
    client: Option<&dyn Host>,
    workspace: &Workspace,
) -> Result<Vec<(&'static str, OsString)>> {
    let mut variables = Vec::new();
    if workspace.config().settings.budget(Budget::Quota).is_none() {
        return Ok(variables);
    }
    if let Some(Err(not_kept)) = client.map(|host| host.account()) {
        complain(&not_kept);
    }
    for host in host::ALL {
        let Some(helper) = host.quota_source().and_then(|it| it.helper.as_ref()) else { continue };
        let folder = workspace.store()?.keep_helper(host.id(), helper.files);
        let folder = folder.context("cannot write the files that budget.quota needs")?;
        variables.extend(helper.listing(&folder).map(|listing| (helper.variable, listing)));
    }
    Ok(variables)
}
