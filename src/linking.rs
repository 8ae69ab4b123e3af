//! Loading a shared library costs each hook about as much as all its own work, so with glibc the
//! binary does without the two that it would barely use.

// The unwinder, in place of libgcc_s.
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

/// In place of libm, of which nothing else is used. The progress bar calls it.
#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}
