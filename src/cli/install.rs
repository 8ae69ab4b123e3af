//! `install` and `uninstall`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Misuse;
use super::lasting::Binary;
use crate::engine::text::{file_name, safe};
use crate::host::bundle::Bundle;
use crate::host::hooks_file::Before;
use crate::host::launcher::{Author, Launcher};
use crate::host::wiring::{Companion, Layer, Request, Site, Start};
use crate::host::{self, Host};
use crate::place::Place;
use crate::render::terminal::{GREEN, RED, path};
use crate::system::user_file::UserFile;

#[derive(clap::Args)]
pub struct Args {
    /// The client whose settings to change
    #[arg(
        long,
        value_name = "NAME",
        default_value = host::DEFAULT.id(),
        value_parser = PossibleValuesParser::new(host::ALL.iter().map(|host| host.id()))
            .map(|id| host::named(&id).unwrap_or(host::DEFAULT)),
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
    fn layer(&self) -> Option<Layer> {
        if self.user {
            Some(Layer::User)
        } else if self.local {
            Some(Layer::Local)
        } else {
            None
        }
    }
}

fn open(host: &dyn Host, layer: Layer, site: &Site) -> Result<UserFile> {
    match (host.wiring().file(layer, site), layer) {
        (Some(file), _) => UserFile::open(&file),
        (None, Layer::User) => bail!("there is no home folder: set HOME"),
        (None, _) => bail!(Misuse(format!("{} has no such settings: try --user", host.name()))),
    }
}

/// The layers that hold any of the wiring, each with its file.
fn wired_layers(host: &dyn Host, site: &Site) -> Vec<(Layer, PathBuf)> {
    let wired = |layer| {
        let file = open(host, layer, site).ok().filter(|file| host.wiring().is_wired(file))?;
        Some((layer, file.path))
    };
    Layer::ALL.into_iter().filter_map(wired).collect()
}

pub fn install(args: &InstallArgs, place: &Place, out: &mut dyn Write) -> Result<()> {
    let host = args.target.host;
    let wiring = host.wiring();
    if args.statusline && !wiring.has_status_line() {
        bail!(Misuse(format!("{} has no status line: leave out --statusline", host.name())));
    }
    let site = place.site();
    let (layer, launcher) = choose(&args.target, &site, out)?;
    let file = open(host, layer, &site)?;
    let version = wiring.installed_version();
    let request = Request { site: &site, layer, launcher, version, status_line: args.statusline };
    let text = wiring.wire(&file, &request).with_context(|| file.left_alone())?;
    let band = wanted_band(args, &file.path, &request.launcher)?;
    let mut companions = if band.is_some() { Vec::new() } else { wiring.companions(&file.path) };
    companions
        .retain(|companion| !companion.path.exists() || holds(companion, &companion.earlier_texts));
    if args.target.dry_run {
        preview(&file, &text, out)?;
        for companion in companions {
            writeln!(out, "Would create {}", path(&companion.path))?;
        }
        if let Some(band) = &band {
            writeln!(out, "Would lay down the band in {}", path(&band.folder))?;
        }
        return Ok(());
    }
    let changed = file.text.as_ref() != Some(&text);
    if changed {
        file.save(&text)?;
    }
    // Without this note `uninstall` still works, but cannot tell an empty file from none.
    if let Ok(store) = &place.store
        && !wiring.is_wired(&file)
    {
        let _ = store.note_install(&file.path, &Before::of(file.text.as_deref()));
    }
    for companion in companions {
        UserFile::open(&companion.path)?.save(&companion.text)?;
        writeln!(out, "Added {} as {}", companion.purpose, path(&companion.path))?;
    }
    if let Some(band) = &band {
        if band.lay_down()? {
            writeln!(out, "Laid down the band in {}", path(&band.folder))?;
        }
        // Those of the shared wiring serve teammates, who do not get a local band.
        let mut others = wired_layers(host, &site);
        others.retain(|(other, _)| layer == Layer::Local && *other == Layer::Project);
        remove_companions(host, &file, &others)?;
    }
    writeln!(
        out,
        "{} {}{}",
        if changed { "Wired into" } else { "Already wired into" },
        path(&file.path),
        if args.statusline { ", with the status line" } else { "" }
    )?;
    advise(host, &request, &file.path, out)
}

/// The band that was asked for, or that is there already and is kept up to date.
fn wanted_band(args: &InstallArgs, file: &Path, launcher: &Launcher) -> Result<Option<Bundle>> {
    let host = args.target.host;
    match host.wiring().band(file, launcher) {
        Some(band) if args.band || band.is_laid() => band.check_place().map(|()| Some(band)),
        None if args.band => {
            bail!(Misuse(format!("{} has no band: leave out --band", host.name())))
        }
        _ => Ok(None),
    }
}

/// The file to wire, and how it names the binary.
fn choose(args: &Args, site: &Site, out: &mut dyn Write) -> Result<(Layer, Launcher)> {
    let binary = Binary::settle(args.dry_run, out)?;
    match args.layer() {
        None if binary.is_on_path => return Ok((Layer::Project, Launcher::Path)),
        None if args.host.wiring().file(Layer::Local, site).is_none() => bail!(
            "this binary is not on PATH, and its own path does not belong in a shared file: add \
             its folder to PATH, or run {}",
            Layer::User.command("install", args.host)
        ),
        None => writeln!(
            out,
            "This binary is not on PATH, so its own path goes into the local settings instead of \
             the shared ones."
        )?,
        Some(_) => {}
    }
    Ok((
        args.layer().unwrap_or(Layer::Local),
        Launcher::Absolute(binary.path.to_string_lossy().into_owned()),
    ))
}

/// Says what else bears on the wiring just made.
fn advise(host: &dyn Host, request: &Request, file: &Path, out: &mut dyn Write) -> Result<()> {
    let runs_twice = host.wiring().survey(request.site, &Start::default()).commands.len() > 1;
    for (layer, other) in wired_layers(host, request.site) {
        if runs_twice && other != file {
            writeln!(
                out,
                "It is also wired into {}. Each call counts once, but the hook runs twice: {} \
                 ends that.",
                path(&other),
                layer.command("uninstall", host)
            )?;
        }
    }
    for advice in host.wiring().advice(request) {
        writeln!(out, "{}", safe(&advice))?;
    }
    writeln!(out, "`retry-breaker doctor` checks the wiring.")?;
    if host.id() != host::DEFAULT.id() {
        return Ok(());
    }
    for &other in host::ALL.iter().filter(|other| other.id() != host.id()) {
        if which::which(other.wiring().program()).is_ok()
            && wired_layers(other, request.site).is_empty()
        {
            let command = Layer::Project.command("install", other);
            writeln!(out, "{} is installed too: {command} wires it.", other.name())?;
        }
    }
    Ok(())
}

pub fn uninstall(args: &Args, place: &Place, out: &mut dyn Write) -> Result<()> {
    let host = args.host;
    let wiring = host.wiring();
    let site = place.site();
    let wired = wired_layers(host, &site);
    let is_wired = |layer| wired.iter().any(|(found, _)| *found == layer);
    // A plain `install` may have gone to the local file, so a plain `uninstall` follows it there.
    let layer = args.layer().unwrap_or(if !is_wired(Layer::Project) && is_wired(Layer::Local) {
        Layer::Local
    } else {
        Layer::Project
    });
    let file = open(host, layer, &site)?;
    let store = place.store.as_ref().ok();
    let before = store.and_then(|store| store.recall_install(&file.path)).unwrap_or_default();
    let text = wiring.unwire(&file, &before).with_context(|| file.left_alone())?;
    if !is_wired(layer) {
        writeln!(out, "Nothing to remove from {}", path(&file.path))?;
    } else if args.dry_run {
        return Ok(preview(&file, text.as_deref().unwrap_or_default(), out)?);
    } else {
        match &text {
            Some(text) => file.save(text)?,
            None => file.remove()?,
        }
        if let Some(store) = store {
            let _ = store.forget_install(&file.path);
        }
        writeln!(out, "Removed from {}", path(&file.path))?;
    }
    if !args.dry_run {
        let others = wired_layers(host, &site);
        remove_companions(host, &file, &others)?;
        remove_band(host, &file, &others, out)?;
        if text.is_none() && is_wired(layer) {
            remove_empty_folder(&file.path);
            // The file may lie one level below the client's own folder.
            let is_hidden = |folder: &&Path| file_name(&folder.to_string_lossy()).starts_with('.');
            if let Some(folder) = file.path.ancestors().nth(2).filter(is_hidden) {
                let _ = fs::remove_dir(folder);
            }
        }
    }
    report_remains(host, &site, out)
}

/// Keeps those that other wiring needs, and those that the person has changed.
fn remove_companions(host: &dyn Host, file: &UserFile, others: &[(Layer, PathBuf)]) -> Result<()> {
    let wiring = host.wiring();
    let needed: Vec<Companion> =
        others.iter().flat_map(|(_, other)| wiring.companions(other)).collect();
    for companion in wiring.companions(&file.path) {
        let Companion { path, text, earlier_texts, .. } = &companion;
        if needed.iter().all(|other| other.path != *path)
            && holds(&companion, earlier_texts.iter().chain([text]))
        {
            fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
            remove_empty_folder(path);
        }
    }
    Ok(())
}

fn holds<'a>(companion: &Companion, texts: impl IntoIterator<Item = &'a String>) -> bool {
    fs::read_to_string(&companion.path)
        .is_ok_and(|found| texts.into_iter().any(|text| *text == found.replace('\r', "")))
}

/// Keeps one that other wiring uses.
fn remove_band(
    host: &dyn Host,
    file: &UserFile,
    others: &[(Layer, PathBuf)],
    out: &mut dyn Write,
) -> Result<()> {
    let beside = |file: &Path| host.wiring().band(file, &Launcher::Path);
    let Some(band) = beside(&file.path).filter(Bundle::is_laid) else { return Ok(()) };
    if others.iter().filter_map(|(_, other)| beside(other)).all(|used| used.folder != band.folder) {
        band.remove()?;
        writeln!(out, "Removed the band from {}", path(&band.folder))?;
    }
    Ok(())
}

/// This fails, as it should, for a folder that holds anything else.
fn remove_empty_folder(removed_file: &Path) {
    if let Some(folder) = removed_file.parent() {
        let _ = fs::remove_dir(folder);
    }
}

fn report_remains(host: &dyn Host, site: &Site, out: &mut dyn Write) -> Result<()> {
    for (layer, file) in wired_layers(host, site) {
        let command = layer.command("uninstall", host);
        writeln!(out, "Still wired into {}: {command} removes that.", path(&file))?;
    }
    for hook in host.wiring().survey(site, &Start::default()).commands {
        if hook.launch.author == Author::Person {
            let settings = hook.layer.describe();
            writeln!(out, "A command of your own in {settings} still runs it, and was kept.")?;
        }
    }
    Ok(())
}

/// Prints the lines that differ. The others are left out, since settings can hold secrets.
fn preview(file: &UserFile, text: &str, out: &mut dyn Write) -> std::io::Result<()> {
    let original = file.text.as_deref().unwrap_or_default();
    writeln!(
        out,
        "{} {}",
        if original == text { "Would not change" } else { "Would change" },
        path(&file.path)
    )?;
    for line in diff::lines(&original.replace('\r', ""), &text.replace('\r', "")) {
        match line {
            diff::Result::Left(old) => writeln!(out, "{RED}- {}{RED:#}", safe(old))?,
            diff::Result::Right(new) => writeln!(out, "{GREEN}+ {}{GREEN:#}", safe(new))?,
            diff::Result::Both(..) => {}
        }
    }
    Ok(())
}
