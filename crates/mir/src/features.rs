//! The optional parts of a processor, which permit instructions beyond the baseline.

/// A set of one architecture's features.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Features(u64);

impl Features {
    pub const BASELINE: Features = Features(0);

    // The restrictions, which take something from the code. They have the same bits on every architecture.
    /// Floats and vectors are kept, passed and computed in integer registers.
    pub const SOFT_FLOAT: Features = Features::bit(63);
    pub const STRICT_ALIGNMENT: Features = Features::bit(62);
    const RESTRICTIONS: Features = Features(!0 << 30);

    // What a system that is taken for Linux lacks. Only a triple gives these.
    /// The stack protector's value is not beside the thread pointer.
    pub const GLOBAL_STACK_GUARD: Features = Features::bit(29);
    pub const NO_THREAD_LOCALS: Features = Features::bit(28);

    /// The code leaves the integer register that has this number, below 32, alone.
    pub const fn fixed_register(number: u32) -> Features {
        Features::bit(30 + number)
    }

    #[inline]
    pub fn restrictions(self) -> Features {
        Features(self.0 & Features::RESTRICTIONS.0)
    }

    pub const fn bit(index: u32) -> Features {
        Features(1 << index)
    }

    pub const fn and(self, other: Features) -> Features {
        Features(self.0 | other.0)
    }

    pub const fn without(self, other: Features) -> Features {
        Features(self.0 & !other.0)
    }

    #[inline]
    pub fn contains(self, other: Features) -> bool {
        self.0 & other.0 == other.0
    }
}

/// What has been said of the features. One that is neither added nor removed is left to whatever surrounds it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct FeatureChoice {
    pub added: Features,
    pub removed: Features,
}

impl FeatureChoice {
    pub fn adding(added: Features) -> FeatureChoice {
        FeatureChoice { added, removed: Features::BASELINE }
    }

    /// This, and then `later`, which wins where the two differ.
    #[inline]
    pub fn then(self, later: FeatureChoice) -> FeatureChoice {
        FeatureChoice {
            added: self.added.without(later.removed).and(later.added),
            removed: self.removed.without(later.added).and(later.removed),
        }
    }
}

#[derive(Debug)]
pub struct Feature {
    /// As in `-mattr`.
    pub name: &'static str,
    /// A bit of its own, and those of all the features that it implies.
    pub bits: Features,
    /// Whether this process can use it.
    pub is_native: fn() -> bool,
}

impl Feature {
    pub const fn restriction(name: &'static str, bits: Features) -> Feature {
        Feature { name, bits, is_native: || false }
    }
}

/// The features that an architecture's code can use, or that imply one which it can.
#[derive(Debug)]
pub struct FeatureTable {
    pub features: &'static [Feature],
    /// Other features, separated by spaces, with those above that they imply. One with `-` implies them by its absence,
    /// until the last of its row is added.
    pub implying: &'static [(&'static str, Features)],
    /// Names as in `-mcpu`, separated by spaces, with their features. Any other has the baseline.
    pub processors: &'static [(&'static str, Features)],
}

impl FeatureTable {
    pub const EMPTY: FeatureTable = FeatureTable { features: &[], implying: &[], processors: &[] };

    fn union(&self, includes: impl Fn(&Feature) -> bool, bits: impl Fn(&Feature) -> Features) -> Features {
        let chosen = self.features.iter().filter(|feature| includes(feature));
        chosen.fold(Features::BASELINE, |all, feature| all.and(bits(feature)))
    }

    /// The bit that a feature has and those that it implies do not.
    fn own_bit(&self, feature: &Feature) -> Features {
        let is_implied = |other: &Feature| other.bits != feature.bits && feature.bits.contains(other.bits);
        feature.bits.without(self.union(is_implied, |other| other.bits))
    }

    /// Those of the processor that this runs on. A virtual machine may hide one and show another that implies it.
    pub fn native(&self) -> Features {
        let missing = self.union(|feature| !(feature.is_native)(), |feature| self.own_bit(feature));
        self.union(|feature| feature.bits.without(missing) == feature.bits, |feature| feature.bits)
    }

    /// Exactly the features of a processor, which may be `native`. Restrictions stay. An empty name says nothing.
    pub fn processor(&self, name: &str) -> FeatureChoice {
        let added = match name {
            "" => return FeatureChoice::default(),
            "native" => self.native(),
            _ => {
                let row = self.processors.iter().find(|row| row.0.split(' ').any(|known| known == name));
                row.map_or(Features::BASELINE, |row| row.1)
            }
        };
        FeatureChoice {
            added,
            removed: self.union(|_| true, |feature| feature.bits).without(added.and(Features::RESTRICTIONS)),
        }
    }

    /// `+name` adds what the feature implies too, and `-name` removes what implies it. `None` if it is not in the table.
    fn item(&self, item: &str) -> Option<FeatureChoice> {
        let name = item.trim_start_matches(['+', '-']);
        let Some(feature) = self.features.iter().find(|feature| feature.name == name) else {
            let row =
                |name: &str| self.implying.iter().find(|row| row.0.split(' ').any(|known| known == name));
            return match (item.starts_with('-'), row(&format!("-{name}"))) {
                (true, lacking) => lacking.map(|row| FeatureChoice::adding(row.1)),
                (false, Some(row)) if row.0.ends_with(name) => {
                    Some(FeatureChoice { added: Features::BASELINE, removed: row.1 })
                }
                (false, _) => row(name).map(|row| FeatureChoice::adding(row.1)),
            };
        };
        if !item.starts_with('-') {
            return Some(FeatureChoice::adding(feature.bits));
        }
        let removed = self.union(|other| other.bits.contains(feature.bits), |other| self.own_bit(other));
        Some(FeatureChoice { added: Features::BASELINE, removed })
    }

    /// Applies a list such as `+popcnt,-avx` in order. A feature that is not in the table changes nothing.
    pub fn list(&self, list: &str) -> FeatureChoice {
        // A restriction that is named holds whatever comes after it.
        let is_restriction = |item: &&str| {
            let is_named = |feature: &Feature| item.strip_prefix('+').unwrap_or(item) == feature.name;
            let is_kept =
                || !items(list).any(|other| other.strip_prefix('-') == Some(item.trim_start_matches('+')));
            self.features
                .iter()
                .any(|feature| feature.bits.restrictions() == feature.bits && is_named(feature))
                && is_kept()
        };
        items(list)
            .chain(items(list).filter(is_restriction))
            .filter_map(|item| self.item(item))
            .fold(FeatureChoice::default(), FeatureChoice::then)
    }

    /// The same, but such a feature is an error that names it.
    pub fn exact_list(&self, list: &str) -> Result<FeatureChoice, String> {
        match items(list).find(|item| self.item(item).is_none()) {
            Some(item) => Err(format!("'{item}' is not a feature that this target's code can use")),
            None => Ok(self.list(list)),
        }
    }

    /// The list that makes `choice`.
    pub fn spell(&self, choice: FeatureChoice) -> String {
        let named = |sign: char, set: Features| {
            let members = self.features.iter().filter(move |feature| set.contains(self.own_bit(feature)));
            members.map(move |feature| format!("{sign}{}", feature.name))
        };
        named('-', choice.removed).chain(named('+', choice.added)).collect::<Vec<_>>().join(",")
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}
