//! Only this package builds Cranelift's own compiler. It also runs the examples of the page on Cranelift IR.

#[cfg(doctest)]
#[doc = include_str!("../../docs/cranelift.md")]
struct CraneliftPage;

#[cfg(doctest)]
#[doc = include_str!("released.md")]
struct ReleasedProgram;
