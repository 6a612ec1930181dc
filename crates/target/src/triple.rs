//! From a triple to its target.

use crate::{Backend, ObjectFormat, System, Target};
use mirlin_mir::{Error, FeatureChoice, Features, Result};

/// What may follow `linux`, less any version. Other environments have other conventions or runtimes.
const ENVIRONMENTS: &[&str] = &["gnu", "gnut", "musl", "uclibc", "llvm", "elf", "unknown", ""];

fn without_version(component: &str) -> &str {
    component.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

/// The first version of Android whose loader has thread-local data.
const ANDROID_WITH_THREAD_LOCALS: u32 = 29;

/// The system whose conventions the components after the architecture name, from any vendor, and how it differs from that. To name
/// none is to mean Linux.
fn system(architecture: &str, components: &[&str]) -> Option<(System, Features)> {
    let is_vendor = |component: &&str| matches!(*component, "unknown" | "pc" | "gnu" | "");
    let is_elsewhere =
        |component: &&str| matches!(without_version(component), "none" | "elf" | "freebsd" | "softfloat");
    let differences = match components.iter().position(|component| without_version(component) == "linux") {
        Some(system @ (0 | 1)) => match components[system + 1..] {
            // On x86-64 it has another `long double`.
            [last] if without_version(last) == "android" && architecture == "aarch64" => {
                let version = last["android".len()..].parse().unwrap_or(0);
                Some(if version < ANDROID_WITH_THREAD_LOCALS {
                    Features::NO_THREAD_LOCALS
                } else {
                    Features::BASELINE
                })
            }
            ref rest => rest
                .iter()
                .all(|rest| ENVIRONMENTS.contains(&without_version(rest)))
                .then_some(Features::BASELINE),
        },
        Some(_) => None,
        None if components.iter().all(is_vendor) => Some(Features::BASELINE),
        // Code for MIPS needs a loader that sets up its global offset table.
        None if architecture.starts_with("mips") => None,
        None => components
            .iter()
            .all(|own| is_vendor(own) || is_elsewhere(own))
            .then_some(Features::GLOBAL_STACK_GUARD),
    };
    Some((System::Linux, differences?))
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
        let system = system(components[0], &components[1..]);
        let all = || backends.iter().flat_map(|backend| backend.targets());
        all()
            .filter(|target| target.names.contains(&components[0]))
            .find_map(|target| {
                system
                    .filter(|own| own.0 == target.system)
                    .map(|own| target.choosing(FeatureChoice::adding(own.1)))
            })
            .ok_or_else(|| {
                let known: Vec<_> = all().map(|target| target.isa.triple).collect();
                Error::unsupported(format!(
                    "target '{triple}' is not supported; the targets are: {}",
                    known.join(", ")
                ))
            })
    }
}
