//! The C API. Calls from C in; calls of the Rust API out.
//!
//! `bindings/generator` writes nearly every function, and the header, from the source of that API.
//!
//! | File | Job |
//! |---|---|
//! | `api` | What C needs in another form than Rust has. It is bound as the rest is |
//! | `convert` | Arguments and results |
//! | `handles` | Ids, handles and enumerations |
//! | `errors` | What stands between C and a failure |

#[macro_use]
mod handles;

mod api;
mod convert;
mod errors;

#[allow(clippy::all, unused_unsafe, unused_braces, reason = "it is generated")]
mod glue {
    use crate::{api, convert::*, errors::*, handles::*};

    include!(concat!(env!("OUT_DIR"), "/glue.rs"));
}

use handles::Handle;

#[unsafe(no_mangle)]
unsafe extern "C" fn mirlin_free(memory: *mut libc::c_void) {
    // SAFETY: the caller gives back what `convert::allocated` made.
    unsafe { libc::free(memory) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mirlin_module_define_function(
    module: *mut Handle<api::Module>,
    builder: *mut Handle<api::FunctionBuilder>,
) -> bool {
    // SAFETY: each is null or a live handle, and the caller gives up the builder.
    errors::guard("mirlin_module_define_function", || unsafe {
        let builder = errors::named("builder", Handle::take(builder))??;
        handles::changing(module, |module| module.define_function(builder))
    })
}
