//! On Linux with glibc, links the binary so that it starts faster. `docs/performance.md` has the figures.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).unwrap_or_default();
    // A cross or static build has a linker of its own, about which nothing is assumed.
    let native =
        variable("HOST") == variable("TARGET") && variable("TARGET").ends_with("-linux-gnu");
    let mut flags = String::new();
    if native && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        // At a fixed address, the loader has no pointers to rewrite.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        flags += "-Clink-arg=-no-pie";
        // With the unwinder linked in, it has one library fewer to load.
        if let Some(folder) = unwinder_folder() {
            println!("cargo::rustc-link-search=native={}", folder.display());
            println!("cargo::rustc-link-lib=static:+whole-archive=gcc_eh");
            flags += &format!(" -Lnative={} -lstatic:+whole-archive=gcc_eh", folder.display());
        }
    }
    // The benchmark links its empty program in the same way.
    println!("cargo::rustc-env=LINK_FLAGS={flags}");
}

fn unwinder_folder() -> Option<PathBuf> {
    let answer = Command::new("cc").arg("-print-file-name=libgcc_eh.a").output().ok()?;
    let archive = String::from_utf8(answer.stdout).ok()?;
    Path::new(archive.trim()).parent().filter(|folder| folder.is_absolute()).map(Path::to_owned)
}
