//! Typed indices. All but [`Symbol`] index an arena of one function.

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
    /// A name in a module.
    Symbol "symbol";
}

/// Where an instruction came from, in the front end's own numbering. Zero is nowhere.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct SourceLoc(pub u32);
