//! `install` and `uninstall`.

use std::io::Write;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::host::wiring::Layer;
use crate::host::{self, Host};
use crate::setup::{self, Extras, Target};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// The client whose settings to change
    #[arg(
        long,
        value_name = "NAME",
        default_value = host::DEFAULT.id(),
        value_parser = PossibleValuesParser::new(host::ALL.iter().map(|host| host.id()))
            .map(|id| host::stored(&id)),
    )]
    host: &'static dyn Host,
    /// Use the project's local settings, which are not shared through git
    #[arg(long, conflicts_with = "user")]
    local: bool,
    /// Use the user's settings, for all projects
    #[arg(long)]
    user: bool,
    /// Show the change without making it
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct InstallArgs {
    #[command(flatten)]
    target: Args,
    /// Also show loops in the status line, above any status line that you have
    #[arg(long)]
    statusline: bool,
    /// Also show loops above the prompt, with buttons
    #[arg(long)]
    band: bool,
}

impl Args {
    fn target(&self) -> Target {
        let layer = if self.user {
            Some(Layer::User)
        } else if self.local {
            Some(Layer::Local)
        } else {
            None
        };
        Target { host: self.host, layer, dry_run: self.dry_run }
    }
}

pub fn install(args: &InstallArgs, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let extras = Extras { status_line: args.statusline, band: args.band };
    setup::install(&args.target.target(), extras, workspace, out)
}

pub fn uninstall(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    setup::uninstall(&args.target(), workspace, out)
}
