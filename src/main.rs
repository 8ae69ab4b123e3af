// The unwinder, in place of libgcc_s. Loading that library is a tenth of what a hook costs.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

fn main() {
    std::process::exit(retry_breaker::cli::main().code())
}
