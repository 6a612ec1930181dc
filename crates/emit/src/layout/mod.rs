//! The passes that shape the code once its frame is finished.

pub(crate) mod branches;
pub(crate) mod delay_slots;
pub(crate) mod dispatch;
pub(crate) mod hoisting;
pub(crate) mod placement;
pub(crate) mod relaxation;
pub(crate) mod tails;
pub(crate) mod targets;
