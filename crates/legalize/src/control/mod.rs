//! Switches and branches.

pub(crate) mod conditions;
pub(crate) mod factoring;
pub(crate) mod preheaders;
pub(crate) mod switches;
