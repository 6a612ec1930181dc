//! Exceptions as Microsoft's runtime has them. It runs each cleanup and each catch as a *funclet*: a call, made while the stack
//! is still whole, that shares the variables of the function.
//!
//! Here a funclet is the function itself, entered a second time, so no pass needs to know of it. The function finds a word at its
//! first stack argument, which is null in an ordinary call. Otherwise it points to a [`Request`], and the function runs only that
//! funclet and returns nothing. After a catch, the first call goes on at the pad of its `UNWIND`. That has one clause, whose
//! selector is one more than the index of the innermost [`Scope`] of the call.

use crate::{StackSlot, Symbol};

/// The offsets of the words of a request.
pub struct Request;

impl Request {
    /// The number of the funclet.
    pub const NUMBER: u64 = 0;
    /// What the frame that the funclet belongs to has in its [link](Funclets::link).
    pub const SHARED: u64 = 8;
    /// The address of the catch's object in that frame.
    pub const OBJECT: u64 = 16;
}

#[derive(Clone, PartialEq, Debug)]
pub struct Funclets {
    /// Two words: one for the runtime, which must begin as -2, and one that each request is given.
    pub link: StackSlot,
    pub scopes: Vec<Scope>,
}

impl Funclets {
    pub const RUNTIME_WORD: i64 = -2;
    pub const SHARED_OFFSET: u64 = 8;

    /// The stack objects whose offsets the runtime is told.
    pub fn objects(&self) -> impl Iterator<Item = StackSlot> {
        let catches = self.scopes.iter().flat_map(|scope| &scope.catches);
        [self.link].into_iter().chain(catches.filter_map(|catch| catch.object))
    }
}

/// What becomes of an exception that reaches some calls.
#[derive(Clone, PartialEq, Debug)]
pub struct Scope {
    /// The earlier scope that it reaches next.
    pub outer: Option<u16>,
    /// That of the funclet that cleans up; or of the first catch, which those of the others follow.
    pub number: u32,
    /// With none, there is only cleaning up to do.
    pub catches: Vec<Catch>,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Catch {
    /// `None` matches any exception.
    pub ty: Option<Symbol>,
    /// The runtime's bits for `const`, a reference and their like.
    pub flags: u32,
    /// Where the runtime puts the exception, or a reference to it.
    pub object: Option<StackSlot>,
}
