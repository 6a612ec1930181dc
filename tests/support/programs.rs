//! Real programs as LLVM IR, each with a small `main` from `tests/programs`.

use super::{MACHINES, Machine, in_repository, kept, output_of, run, sampled, scratch, tool};
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Program {
    pub name: &'static str,
    /// The package that has the sources, and their folder in it.
    package: &'static str,
    folder: &'static str,
    /// That of its sources; and of its scripts, if its `main` runs one.
    extension: &'static str,
    scripts: Option<&'static str>,
    /// The files that its `main` does not include, and their flags.
    files: &'static str,
    flags: &'static str,
}

const C: Program =
    Program { name: "", package: "", folder: "", extension: "c", scripts: None, files: "", flags: "" };
pub const LUA: Program =
    Program { name: "lua", package: "lua-src", folder: "lua-5.4.9", scripts: Some("lua"), ..C };
pub const SQLITE: Program =
    Program { name: "sqlite", package: "libsqlite3-sys", folder: "sqlite3", scripts: Some("sql"), ..C };

/// Their flags choose portable code over the targets' intrinsics.
pub const LIBRARIES: &[Program] = &[
    Program {
        name: "zlib",
        package: "libz-sys",
        folder: "src/zlib",
        files: "adler32 compress crc32 deflate inffast inflate inftrees trees uncompr zutil",
        ..C
    },
    Program {
        name: "bzip2",
        package: "bzip2-sys",
        folder: "bzip2-1.0.8",
        files: "blocksort bzlib compress crctable decompress huffman randtable",
        ..C
    },
    Program {
        name: "blake3",
        package: "blake3",
        folder: "c",
        files: "blake3 blake3_portable",
        flags: "-DBLAKE3_NO_SSE2 -DBLAKE3_NO_SSE41 -DBLAKE3_NO_AVX2 -DBLAKE3_NO_AVX512 -DBLAKE3_USE_NEON=0",
        ..C
    },
    Program {
        name: "opus",
        package: "audiopus_sys",
        folder: "opus/celt",
        files: "bands celt celt_decoder celt_encoder celt_lpc cwrs entcode entdec entenc kiss_fft laplace mathops mdct \
                modes pitch quant_bands rate vq",
        flags: "-I../include -DOPUS_BUILD -DCUSTOM_MODES -DVAR_ARRAYS -DHAVE_LRINTF -U__SSE__",
        ..C
    },
    Program {
        name: "meshopt",
        package: "meshopt",
        folder: "vendor/src",
        extension: "cpp",
        files: "allocator clusterizer indexcodec indexgenerator overdrawoptimizer simplifier vcacheoptimizer vertexcodec",
        flags: "-DMESHOPTIMIZER_NO_SIMD -DNDEBUG",
        ..C
    },
];

/// For x86-64-v3: two by their authors' intrinsics, and two by clang's vectoriser.
pub const SIMD: &[Program] = &[
    Program {
        files: "blake3 blake3_portable blake3_sse41 blake3_avx2",
        flags: "-march=x86-64-v3 -DBLAKE3_NO_SSE2 -DBLAKE3_NO_AVX512",
        ..LIBRARIES[2]
    },
    Program { flags: "-march=x86-64-v3 -DNDEBUG", ..LIBRARIES[4] },
    Program {
        flags: "-march=x86-64-v3 -ffp-contract=on -I../include -DOPUS_BUILD -DCUSTOM_MODES -DVAR_ARRAYS -DHAVE_LRINTF",
        ..LIBRARIES[3]
    },
    Program {
        name: "kernels",
        flags: "-march=x86-64-v3 -ffp-contract=on -fno-math-errno",
        files: "",
        ..LIBRARIES[0]
    },
];

/// Two that were written for this project, as the languages of our users would be.
pub const OWN: &[Program] = &[
    Program { name: "bytecode", files: "", ..LIBRARIES[0] },
    Program { name: "checked", extension: "rs", files: "", ..LIBRARIES[0] },
];

/// For `-O3`, LLVM's passes are left out, as they are from clang.
fn rustc(level: &str) -> Command {
    let mut rustc = tool("rustc");
    rustc.args([
        "--edition=2024",
        "--crate-type=staticlib",
        "-Cpanic=abort",
        "-Coverflow-checks",
        "-Ccodegen-units=1",
    ]);
    rustc.arg(if level == "-O0" { "-Copt-level=0" } else { "-Copt-level=2" });
    rustc.args((level == "-O3").then_some("-Cno-prepopulate-passes"));
    rustc
}

impl Program {
    fn main(&self) -> PathBuf {
        in_repository("tests/programs").join(self.name).with_extension(self.extension)
    }

    /// What the linker needs beside its object. A file for that may be made in `folder`.
    pub fn runtime(&self, folder: &Path) -> String {
        if self.extension != "rs" {
            return "-lstdc++".to_owned();
        }
        let archive = folder.join("core.a");
        run(rustc("-O2").arg(self.main()).arg("-o").arg(&archive));
        archive.display().to_string()
    }

    /// Of the sample, SQLite takes only the first, as does Lua where LLVM must also optimise it. `FULL` gives all.
    pub fn machines(&self, level: &str) -> Vec<&'static Machine> {
        let takes_all = super::is_full() || self.name == LUA.name && level != "-O3";
        sampled(level).into_iter().take(if takes_all { MACHINES.len() } else { 1 }).collect()
    }

    /// A script that reaches much of the program.
    pub fn workload(&self) -> PathBuf {
        in_repository("tests/programs/workload").with_extension(self.scripts.unwrap())
    }

    /// The argument that has it do `scale` units of typical work, each of some milliseconds.
    pub fn work(&self, scale: u32, folder: &Path) -> OsString {
        let Some(extension) = self.scripts else { return scale.to_string().into() };
        let (template, script) =
            (in_repository("tests/programs/benchmark").with_extension(extension), folder.join("script"));
        fs::write(&script, fs::read_to_string(template).unwrap().replace("SCALE", &scale.to_string()))
            .unwrap();
        script.into()
    }

    /// Cargo downloads the package, if it must, to describe it.
    fn sources(&self) -> PathBuf {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["metadata", "--format-version=1", "--locked", "--manifest-path"])
            .arg(in_repository("Cargo.toml"));
        let metadata: serde_json::Value = serde_json::from_str(&run(&mut cargo)).unwrap();
        let package =
            metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == self.package);
        Path::new(package.unwrap()["manifest_path"].as_str().unwrap()).with_file_name(self.folder)
    }

    /// The whole program as one file of IR, with debug information.
    pub fn debug_ir(&self, machine: &Machine, level: &str) -> PathBuf {
        let main = self.main();
        let (sources, mut inputs) = (self.sources(), DefaultHasher::new());
        (&sources, self.files, self.flags, fs::read(&main).unwrap()).hash(&mut inputs);
        let name = format!("{}{level}-{}-{:x}-g.ll", self.name, machine.triple, inputs.finish());
        let make = |whole: &Path| {
            if self.extension == "rs" {
                return output_of(
                    rustc(level).args(["-g", "--emit=llvm-ir"]).arg(&main).arg("-o").arg(whole),
                )
                .map(drop);
            }
            let folder = scratch();
            let files =
                self.files.split_whitespace().map(|file| sources.join(file).with_extension(self.extension));
            let mut parts = Vec::new();
            for file in files.chain([main]) {
                let (part, mut clang) = (folder.path().join(parts.len().to_string()), machine.clang(level));
                clang.current_dir(&sources).args(["-g", "-I."]).args(self.flags.split_whitespace());
                run(clang.arg(file).arg("-o").arg(&part));
                parts.push(part);
            }
            match &parts[..] {
                [only] => fs::rename(only, whole).map_err(|error| error.to_string()),
                _ => output_of(tool("llvm-link-22").arg("-S").args(parts).arg("-o").arg(whole)).map(drop),
            }
        };
        kept(&name, make).unwrap()
    }

    /// The same without debug information. To strip that is much quicker than to compile again.
    pub fn ir(&self, machine: &Machine, level: &str) -> PathBuf {
        let full = self.debug_ir(machine, level);
        let strip = |path: &Path| {
            output_of(
                tool("opt-22").args(["-S", "-strip-debug", "-disable-verify"]).arg(&full).arg("-o").arg(path),
            )
        };
        kept(full.with_extension("stripped.ll").to_str().unwrap(), strip).unwrap()
    }
}
