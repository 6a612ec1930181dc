//! From a triple to its target.

use crate::Target;
use mirlin_mir::{Error, Result};

/// What may follow `linux`, less any version. Other environments have other conventions or runtimes.
const ENVIRONMENTS: &[&str] = &["gnu", "gnut", "musl", "uclibc", "llvm", "elf", "unknown", ""];

fn without_version(component: &str) -> &str {
    component.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

/// Whether the components after the architecture name Linux, from any vendor, or no system at all.
fn is_linux(components: &[&str]) -> bool {
    match components.iter().position(|component| without_version(component) == "linux") {
        Some(system @ (0 | 1)) => {
            components[system + 1..].iter().all(|rest| ENVIRONMENTS.contains(&without_version(rest)))
        }
        Some(_) => false,
        None => components.iter().all(|component| matches!(*component, "unknown" | "pc" | "gnu" | "")),
    }
}

impl Target {
    /// The one of `targets` for a triple such as `x86_64-linux-gnu`, or for its first component alone.
    pub fn find(targets: &[&'static Target], triple: &str) -> Result<&'static Target> {
        let components: Vec<_> = triple.split('-').collect();
        match targets.iter().find(|target| target.names.contains(&components[0])) {
            Some(target) if is_linux(&components[1..]) => Ok(target),
            _ => {
                let known: Vec<_> = targets.iter().map(|target| target.isa.triple).collect();
                Err(Error::new(format!(
                    "target '{triple}' is not supported; the targets are: {}",
                    known.join(", ")
                )))
            }
        }
    }
}
