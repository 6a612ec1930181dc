//! The source of the Rust API in; the glue, the header and the stubs of the bindings out.
//!
//! Each public method of a class in the table is bound, with its docs, unless the table leaves it out by name. One that has
//! a type which cannot cross is an error here. So a method that is added to the builder reaches C and Python by itself.
//!
//! | File | Job |
//! |---|---|
//! | `table` | The classes, and what is left out or written by hand |
//! | `model`, `read` | What is known of the API, and finding that in its source |
//! | `docs` | Rust's doc comments as plain text for another language |
//! | `c_glue`, `c_header` | The functions that C calls, and their declarations |
//! | `python_glue`, `python_stubs` | The methods that Python calls, and their types |

mod c_glue;
mod c_header;
mod docs;
mod model;
mod python_glue;
mod python_stubs;
mod read;
mod table;

pub use c_glue::c_glue;
pub use c_header::c_header;
pub use docs::without_links;
pub use model::{Api, Class, Language, Method};
pub use python_glue::python_glue;
pub use python_stubs::python_stubs;

/// For a build script: writes the glue of one language to `glue.rs` among its output.
pub fn build(language: Language) -> Result<(), Box<dyn std::error::Error>> {
    let api = Api::read(language)?;
    for file in &api.files {
        println!("cargo::rerun-if-changed={}", file.display());
    }
    let glue = match language {
        Language::C => c_glue(&api),
        Language::Python => python_glue(&api),
    };
    Ok(std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR")?).join("glue.rs"), glue)?)
}
