//! Tail calls, traps and stack maps. Each program runs on every target at every level, and in the JIT.

mod frames;
mod harness;
mod in_process;
mod stack_maps;
mod tail_calls;
mod traps;

use harness::*;
use mirlin::*;
use support::*;
