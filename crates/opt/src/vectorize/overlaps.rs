//! Whether it matters that a vector loop makes one access for several iterations before it makes the next.

use super::plan::{Access, Id, Plan};
use crate::Obstacle;
use std::ops::RangeInclusive;

const MAX_CHECKS: usize = 16;

/// Two bases whose accesses may meet, which is then tested before the loop.
pub(super) struct Check {
    pub earlier: Id,
    pub later: Id,
    /// The offsets of the later accesses, less those of the earlier ones.
    pub distances: RangeInclusive<i64>,
}

pub(super) struct Overlaps {
    /// The most iterations that can be taken at once.
    pub max_lanes: u32,
    pub checks: Vec<Check>,
}

pub(super) fn find(plan: &Plan) -> Result<Overlaps, Obstacle> {
    let mut overlaps = Overlaps { max_lanes: u32::MAX, checks: Vec::new() };
    for (index, later) in plan.accesses.iter().enumerate() {
        for earlier in plan.accesses[..index].iter().filter(|earlier| earlier.is_store || later.is_store) {
            overlaps.add(earlier, later)?;
        }
    }
    Ok(overlaps)
}

impl Overlaps {
    /// What goes wrong is the later access of one iteration meeting the earlier access of a following one.
    fn add(&mut self, earlier: &Access, later: &Access) -> Result<(), Obstacle> {
        let distance = later.offset - earlier.offset;
        if earlier.base == later.base {
            if distance * earlier.step.signum() > 0 {
                self.max_lanes = self.max_lanes.min((distance / earlier.step).try_into().unwrap_or(u32::MAX));
            }
            return if self.max_lanes < 2 {
                Err("an iteration needs what the one before has stored")
            } else {
                Ok(())
            };
        }
        match self.checks.iter_mut().find(|check| (check.earlier, check.later) == (earlier.base, later.base))
        {
            Some(Check { distances, .. }) => {
                *distances = distance.min(*distances.start())..=distance.max(*distances.end())
            }
            None => self.checks.push(Check {
                earlier: earlier.base,
                later: later.base,
                distances: distance..=distance,
            }),
        }
        if self.checks.len() > MAX_CHECKS { Err("too many of its arrays may overlap") } else { Ok(()) }
    }
}
