//! What gdb shows of one build, against what it shows of the reference build.

use super::session::{Event, Frame};
use std::collections::{BTreeMap, BTreeSet};

/// A function, and a path in one of its variables.
type Key<'a> = (&'a str, &'a str);

#[derive(Default)]
pub struct Verdict {
    /// Each wrong value, by words that are the same for any build that shows it, with the details.
    pub wrong: BTreeMap<String, String>,
    /// Frames and lines that are amiss, and variables that should have been shown.
    pub lacking: Vec<String>,
    /// At the stops: the locals that have a value, and how many of them are shown.
    pub locals: usize,
    pub shown: usize,
    /// The values that were checked between the stops.
    pub stepped: usize,
}

fn variable(path: &str) -> &str {
    path.split('.').next().unwrap()
}

fn known(event: &Event) -> impl Iterator<Item = (Key<'_>, &str)> {
    event.frames.iter().flat_map(|frame| {
        frame.values.iter().filter_map(|(path, value)| Some(((&*frame.function, &**path), value.as_deref()?)))
    })
}

/// Whether each word of `shown` is that of some value: a store of two words takes two instructions.
fn is_torn(shown: &str, values: &BTreeSet<&str>) -> bool {
    let bits = |text: &str| text.parse::<i128>().ok().or(text.parse().ok().map(|x: f64| x.to_bits().into()));
    let has_word = |shift: u32| {
        let word = |text: &str| bits(text).map(|bits| (bits >> shift) as u32);
        word(shown).is_some() && values.iter().any(|value| word(value) == word(shown))
    };
    has_word(0) && has_word(32)
}

impl Verdict {
    pub fn new(truth: &[Event], ours: &[Event]) -> Verdict {
        let mut verdict = Verdict::default();
        let [truth, ours] =
            [truth, ours].map(|events| Vec::from_iter(events.chunk_by(|_, next| !next.is_stop)));
        let lines = |runs: &[&[Event]]| {
            Vec::from_iter(runs.iter().map(|run| run[0].frames.first().map(|top| top.line)))
        };
        assert!(truth.len() == ours.len(), "the stops are at {:?}, not {:?}", lines(&ours), lines(&truth));
        let mut latest = BTreeMap::new();
        for (number, (truth, ours)) in truth.into_iter().zip(ours).enumerate() {
            verdict.check_stop(number, &truth[0], &ours[0]);
            verdict.check_steps(number, truth, &ours[1..], &mut latest);
        }
        verdict
    }

    fn check_stop(&mut self, number: usize, truth: &Event, ours: &Event) {
        let mut frames = ours.frames.iter().rev().peekable();
        for (depth, expected) in truth.frames.iter().rev().enumerate() {
            let place = format!("stop {number}, {}:{}", expected.function, expected.line);
            let is_tail = expected.source.contains("// tail");
            let is_it = |frame: &&Frame| {
                frame.function == expected.function && (!is_tail || frame.line == expected.line)
            };
            match frames.next_if(is_it) {
                Some(frame) => self.check_frame(&place, expected, frame, depth > 0),
                None if is_tail => {}
                None => self.lacking.push(format!("{place}: no frame")),
            }
        }
        self.lacking.extend(frames.map(|frame| format!("stop {number}: a frame of {}", frame.function)));
    }

    /// The frame of `main` has the globals, which are the same at most stops, so it is not counted.
    fn check_frame(&mut self, place: &str, expected: &Frame, frame: &Frame, counts: bool) {
        if frame.line != expected.line && !expected.source.contains("// merged") {
            self.lacking.push(format!("{place}: the line is {}", frame.line));
        }
        let required =
            Vec::from_iter(expected.source.split("shows: ").skip(1).flat_map(str::split_whitespace));
        let is_in = |path: &str, name: &str| path == name || variable(path) == name;
        let absent = required.iter().find(|name| !expected.values.keys().any(|path| is_in(path, name)));
        assert_eq!(absent, None, "{place}: the reference build lacks a variable");
        // Even unoptimised, gcc drops the variables of a branch that is never taken.
        for (path, value) in expected.values.iter().filter_map(|(path, value)| Some((path, value.as_ref()?)))
        {
            assert!(!value.starts_with('<'), "{place}: {path} is {value}");
            // An error in reading a variable stands for all of it.
            let shown = frame.values.get(path).or(frame.values.get(variable(path))).cloned().flatten();
            self.locals += usize::from(counts);
            self.shown += usize::from(counts && shown.is_some());
            match shown {
                Some(shown) if shown != *value => {
                    self.wrong.insert(format!("{place}: {path} = {shown}"), format!("it is {value}"));
                }
                None if required.iter().any(|name| is_in(path, name)) => {
                    self.lacking.push(format!("{place}: {path} is not shown"));
                }
                _ => {}
            }
        }
    }

    /// A variable may show any value that it has before the next stop. Until it is set, it may also show its value
    /// from an earlier call or turn, or whatever is in its home.
    fn check_steps<'a>(
        &mut self,
        number: usize,
        truth: &'a [Event],
        ours: &[Event],
        latest: &mut BTreeMap<Key<'a>, &'a str>,
    ) {
        let mut values: BTreeMap<_, _> =
            latest.iter().map(|(&key, &value)| (key, BTreeSet::from([value]))).collect();
        let mut always: BTreeSet<_> = known(&truth[0]).map(|(key, _)| key).collect();
        for event in truth {
            let now: BTreeMap<_, _> = known(event).collect();
            always.retain(|key| now.contains_key(key));
            for (key, value) in known(event) {
                values.entry(key).or_default().insert(value);
            }
            latest.extend(now);
        }
        for event in ours {
            if event.frames.last().is_some_and(|outermost| outermost.function != "main") {
                self.lacking
                    .push(format!("after stop {number}, at {:#x}: the backtrace ends early", event.pc));
            }
            for frame in &event.frames {
                for (path, shown) in
                    frame.values.iter().filter_map(|(path, value)| Some((path, value.as_deref()?)))
                {
                    let key = (&*frame.function, &**path);
                    // gdb does not say where the pieces of a struct are.
                    let is_in_memory = path.contains('.') || frame.in_memory.contains(path);
                    let Some(values) = values.get(&key).filter(|_| !is_in_memory || always.contains(&key))
                    else {
                        continue;
                    };
                    self.stepped += 1;
                    if !(values.contains(shown) || is_in_memory && is_torn(shown, values)) {
                        let wrong = format!("after stop {number}, {}: {path} = {shown}", frame.function);
                        let details =
                            format!("at {:#x}, line {}; it is among {values:?}", event.pc, frame.line);
                        self.wrong.entry(wrong).or_insert(details);
                    }
                }
            }
        }
    }
}
