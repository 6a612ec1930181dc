//! What is known of one fragment of a variable. Locations are numbers, and zero is none.

use std::ops::Range;

/// What one instruction does to some fragments.
pub(crate) struct Event {
    pub fragments: Range<u32>,
    pub change: Change,
}

#[derive(Clone, Copy)]
pub(crate) enum Change {
    /// The variable gets a value, and no store is meant.
    Value(u32),
    /// The variable gets a value, which the stores with this id put at `home`.
    Assign { id: u32, value: u32, home: u32 },
    /// A store of this assignment.
    Tagged { id: u32, home: u32 },
    /// The home has whatever the variable now is: it was just made, or was written by code that no record describes.
    Untagged { home: u32 },
    /// The home is written for the sake of another variable.
    Foreign,
    /// The variable may or may not be assigned, through its home.
    Perhaps,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct State {
    /// The home, if it is current.
    memory: u32,
    /// What the variable was last given.
    pub value: u32,
    /// While the home is stale: the last assignment to the variable, whose store would make it current.
    assigned: Option<u32>,
    /// The last assignment to the home.
    stored: Option<Stored>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Stored {
    id: u32,
    /// The value of the record that the store was matched with. The copies in an unrolled loop share one id, so a
    /// later record with another value is another assignment.
    matched: Option<u32>,
}

impl State {
    /// Memory is preferred, since it outlasts a register and can be changed by the debugger.
    pub fn location(self) -> u32 {
        if self.memory != 0 { self.memory } else { self.value }
    }

    pub fn after(self, change: Change) -> State {
        let matched = |id: u32, value: u32| Some(Stored { id, matched: Some(value) });
        let is_unchanged = |value: u32| value != 0 && value == self.value && self.memory != 0;
        match change {
            Change::Assign { id, value, home }
                if home != 0
                    && (self.stored == Some(Stored { id, matched: None })
                        || value != 0 && self.stored == matched(id, value)) =>
            {
                State { memory: home, value, assigned: None, stored: matched(id, value) }
            }
            Change::Value(value) | Change::Assign { value, .. } if is_unchanged(value) => self,
            Change::Value(value) => State { memory: 0, value, assigned: None, ..self },
            Change::Assign { id, value, .. } => State { memory: 0, value, assigned: Some(id), ..self },
            Change::Tagged { id, home } if self.assigned == Some(id) => {
                State { memory: home, assigned: None, stored: matched(id, self.value), ..self }
            }
            Change::Tagged { id, .. } => {
                State { memory: 0, stored: Some(Stored { id, matched: None }), ..self }
            }
            Change::Untagged { home } => State { memory: home, ..State::default() },
            Change::Foreign => State { memory: 0, stored: None, ..self },
            Change::Perhaps => State { value: 0, ..self },
        }
    }

    /// What holds on both paths. Each field can only fall, and only twice, so the analysis ends.
    pub fn join(self, other: State) -> State {
        let common = |a: u32, b: u32| if a == b { a } else { 0 };
        // Where the home is current, a store that sank out of another path writes back what is there.
        let assigned = match (self.memory, other.memory) {
            (0, 0) if self.assigned != other.assigned => None,
            _ => self.assigned.or(other.assigned),
        };
        let stored = self.stored.zip(other.stored).and_then(|(a, b)| {
            let agree = a.id == b.id && a.matched.zip(b.matched).is_none_or(|(a, b)| a == b);
            agree.then_some(Stored { matched: a.matched.or(b.matched), ..a })
        });
        State {
            memory: common(self.memory, other.memory),
            value: common(self.value, other.value),
            assigned,
            stored,
        }
    }
}
