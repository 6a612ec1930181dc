//! The time that each pass has taken.

use super::passes::OUTPUT;
use mirlin_mir::{Error, Result};
use std::time::{Duration, Instant};

/// Each name once, in order. It is empty if nothing is timed.
pub(crate) struct Timings(Vec<(&'static str, Duration)>);

impl Timings {
    pub fn new(is_enabled: bool) -> Timings {
        if !is_enabled {
            return Timings(Vec::new());
        }
        Timings(super::names().chain([OUTPUT]).map(|name| (name, Duration::ZERO)).collect())
    }

    /// Does and times the work of a pass. A panic becomes an error.
    #[inline]
    pub fn measure<T>(&mut self, pass: &'static str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let timer =
            self.0.iter_mut().find(|entry| entry.0 == pass).map(|entry| (&mut entry.1, Instant::now()));
        let result = Error::contain(pass, work);
        if let Some((total, start)) = timer {
            *total += start.elapsed();
        }
        result
    }

    /// Timings for another thread, to be added to these.
    pub fn blank(&self) -> Timings {
        Timings::new(!self.0.is_empty())
    }

    pub fn add(&mut self, other: &Timings) {
        for (own, more) in self.0.iter_mut().zip(&other.0) {
            own.1 += more.1;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static str, Duration)> + '_ {
        self.0.iter().copied()
    }
}
