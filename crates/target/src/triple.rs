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

/// A major and a minor version, and a patch.
pub type Version = [u8; 3];

/// That of macOS where a triple gives none. It is the first for arm64.
const USUAL_MACOS: Version = [11, 0, 0];

/// The version of macOS that a component such as `macosx13.1` or `darwin22` names.
fn macos(component: &str) -> Option<Version> {
    let name = without_version(component);
    let mut version = [0; 3];
    for (part, text) in version.iter_mut().zip(component[name.len()..].split_terminator('.')) {
        *part = text.parse().ok()?;
    }
    match (name, version[0]) {
        ("macos" | "macosx" | "darwin", 0) => Some(USUAL_MACOS),
        ("macos" | "macosx", _) => Some(version),
        ("darwin", kernel @ 4..20) => Some([10, kernel - 4, 0]),
        ("darwin", kernel @ 20..25) => Some([kernel - 9, 0, 0]),
        ("darwin", kernel @ 25..) => Some([kernel.checked_add(1)?, 0, 0]),
        _ => None,
    }
}

/// The system other than Linux that the components after the architecture name.
fn desktop(components: &[&str]) -> Option<(System, Version)> {
    let start = components
        .iter()
        .position(|own| !matches!(*own, "apple" | "pc" | "w64" | "uwp" | "win7" | "unknown"))?;
    let system = match components[start..] {
        [only] if let Some(version) = macos(only) => return Some((System::MacOs, version)),
        ["mingw32"] | ["windows", "gnu" | "gnullvm"] => System::WindowsGnu,
        ["windows" | "win32"] => System::WindowsMsvc,
        ["windows", last] if without_version(last) == "msvc" => System::WindowsMsvc,
        _ => return None,
    };
    Some((system, Version::default()))
}

/// How the system that the components after the architecture name differs from Linux, if it has the conventions of that. To name
/// none is to mean Linux.
fn like_linux(architecture: &str, components: &[&str]) -> Option<Features> {
    let is_vendor = |component: &&str| matches!(*component, "unknown" | "pc" | "gnu" | "");
    let is_elsewhere =
        |component: &&str| matches!(without_version(component), "none" | "elf" | "freebsd" | "softfloat");
    match components.iter().position(|component| without_version(component) == "linux") {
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
    }
}

impl Backend {
    /// Its target on each system, with the baseline's features.
    pub fn targets(&'static self) -> impl Iterator<Item = Target> {
        self.systems.iter().map(move |&(isa, abi)| {
            let (format, version) = match isa.system {
                System::Linux => (ObjectFormat::Elf, Version::default()),
                System::MacOs => (ObjectFormat::MachO, USUAL_MACOS),
                System::WindowsGnu | System::WindowsMsvc => (ObjectFormat::Coff, Version::default()),
            };
            Target { backend: self, isa, version, format, features: Default::default(), abi }
        })
    }
}

impl Target {
    /// The triple, with the system's version unless that is the usual one.
    pub fn full_triple(&self) -> String {
        match self.version {
            [0, 0, 0] | USUAL_MACOS => self.isa.triple.to_owned(),
            [major, minor, patch] => format!("{}{major}.{minor}.{patch}", self.isa.triple),
        }
    }

    /// The target for a triple such as `x86_64-linux-gnu`, or for its first component alone.
    pub fn find(backends: &[&'static Backend], triple: &str) -> Result<Target> {
        let components: Vec<_> = triple.split('-').collect();
        let system = match desktop(&components[1..]) {
            Some((system, version)) => Some((system, version, Features::BASELINE)),
            None => like_linux(components[0], &components[1..])
                .map(|own| (System::Linux, Version::default(), own)),
        };
        let all = || backends.iter().flat_map(|backend| backend.targets());
        all()
            .filter(|target| target.names.contains(&components[0]))
            .find_map(|target| {
                let (_, version, features) = system.filter(|own| own.0 == target.isa.system)?;
                Some(Target { version, ..target }.choosing(FeatureChoice::adding(features)))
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
