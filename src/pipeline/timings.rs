//! The time that each pass has taken, and the route that each function took.

use super::passes::{OUTPUT, QUICK};
use mirlin_mir::{Error, Result};
use std::fmt;
use std::time::{Duration, Instant};

/// How many functions took each route, where the quick tier was asked for.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub struct Tiers {
    /// Those that the quick tier took as they were.
    pub quick: usize,
    /// Those that went through the legalizer first.
    pub legalized: usize,
    /// Those that went through the staged passes instead.
    pub staged: usize,
}

impl fmt::Display for Tiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tiers { quick, legalized, staged } = *self;
        let all = quick + legalized + staged;
        write!(
            f,
            "Of {all} functions, {legalized} went through the legalizer first, and {staged} through the staged passes."
        )
    }
}

pub(crate) struct Timings {
    /// Each name once, in order. It is empty if nothing is timed.
    times: Vec<(&'static str, Duration)>,
    pub tiers: Tiers,
}

impl Timings {
    pub fn new(is_enabled: bool) -> Timings {
        let mut times = Vec::new();
        if is_enabled {
            times.extend(super::names().chain([QUICK, OUTPUT]).map(|name| (name, Duration::ZERO)));
        }
        Timings { times, tiers: Tiers::default() }
    }

    pub fn is_enabled(&self) -> bool {
        !self.times.is_empty()
    }

    /// Does and times the work of a pass. A panic becomes an error.
    #[inline]
    pub fn measure<T>(&mut self, pass: &'static str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let timer =
            self.times.iter_mut().find(|entry| entry.0 == pass).map(|entry| (&mut entry.1, Instant::now()));
        let result = Error::contain(pass, work);
        if let Some((total, start)) = timer {
            *total += start.elapsed();
        }
        result
    }

    /// Timings for another thread, to be added to these.
    pub fn blank(&self) -> Timings {
        Timings::new(self.is_enabled())
    }

    pub fn add(&mut self, other: &Timings) {
        for (own, more) in self.times.iter_mut().zip(&other.times) {
            own.1 += more.1;
        }
        self.tiers.quick += other.tiers.quick;
        self.tiers.legalized += other.tiers.legalized;
        self.tiers.staged += other.tiers.staged;
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static str, Duration)> + '_ {
        self.times.iter().copied()
    }
}
