//! From a triple to its target.

use crate::{Backend, ObjectFormat, System, Target};
use mirlin_mir::{Error, Result};

/// What may follow `linux`, less any version. Other environments have other conventions or runtimes.
const ENVIRONMENTS: &[&str] = &["gnu", "gnut", "musl", "uclibc", "llvm", "elf", "unknown", ""];

fn without_version(component: &str) -> &str {
    component.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

/// The system that the components after the architecture name, from any vendor. To name none is to mean Linux.
fn system(components: &[&str]) -> Option<System> {
    let is_linux = match components.iter().position(|component| without_version(component) == "linux") {
        Some(system @ (0 | 1)) => {
            components[system + 1..].iter().all(|rest| ENVIRONMENTS.contains(&without_version(rest)))
        }
        Some(_) => false,
        None => components.iter().all(|component| matches!(*component, "unknown" | "pc" | "gnu" | "")),
    };
    is_linux.then_some(System::Linux)
}

impl Backend {
    /// Its target on each system, with the baseline's features.
    pub fn targets(&'static self) -> impl Iterator<Item = Target> {
        self.systems.iter().map(move |&(system, abi)| {
            let format = match system {
                System::Linux => ObjectFormat::Elf,
            };
            Target { backend: self, system, format, features: Default::default(), abi }
        })
    }
}

impl Target {
    /// The target for a triple such as `x86_64-linux-gnu`, or for its first component alone.
    pub fn find(backends: &[&'static Backend], triple: &str) -> Result<Target> {
        let components: Vec<_> = triple.split('-').collect();
        let system = system(&components[1..]);
        let all = || backends.iter().flat_map(|backend| backend.targets());
        all()
            .find(|target| target.names.contains(&components[0]) && Some(target.system) == system)
            .ok_or_else(|| {
                let known: Vec<_> = all().map(|target| target.isa.triple).collect();
                Error::unsupported(format!(
                    "target '{triple}' is not supported; the targets are: {}",
                    known.join(", ")
                ))
            })
    }
}
