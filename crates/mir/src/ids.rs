//! Typed indices. All but [`Symbol`] and [`Node`] index an arena of one function.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    )*};
}

ids! {
    /// A virtual register.
    Reg "%";
    /// An instruction. It can still be read after it is erased.
    Inst "inst";
    /// A basic block.
    Block "%bb.";
    /// An object in the stack frame.
    StackSlot "%stack.";
    /// A table of branch targets.
    JumpTable "%jump-table.";
    /// An entry of the constant pool.
    Constant "%const.";
    /// The signature of a call.
    SigRef "sig";
    /// A piece of a module's debug information.
    Node "!";
    /// A name in a module.
    Symbol "symbol";
}

/// Where an instruction came from. Zero is nowhere. Without debug information it is the front end's own number.
/// With it, it is one more than that of a location's node, and after assignment tracking than that of a point.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct SourceLoc(pub u32);
