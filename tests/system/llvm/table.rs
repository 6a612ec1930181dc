//! The table of attributes, features and flags: that it is complete, is obeyed, and is what `docs/llvm-ir.md` says.

use super::*;
use mirlin_llvm::demands::{self, DEMANDS, Demand, Place, Verdict};

const INTRODUCTION: &str = "# What LLVM IR can ask for

Beside its instructions, a file has attributes, flags and metadata. This page lists those that LLVM 22's code generator reads,
and what becomes of each here. It is derived from the reader's table; `BLESS=1 cargo test --test system llvm::table` rewrites it.

| Verdict | Meaning |
|---|---|
| Honoured | The output does what it asks |
| Harmless | The output is right without it |
| Refused | An error that names it, unless its value turns it off. On a function that is only declared it does nothing |
| Refused in calls too | The same, and also where a function that has it is called |
| Awaits a pass | An error until LLVM's instrumenting pass has run. IR that clang has optimised, or emits at `-O0`, is past that |

A quoted attribute, a flag or a piece of metadata that is not listed is ignored, as LLVM ignores it. A feature that is not
listed only permits more instructions, and the code keeps to the baseline. An x86-64 processor that is not listed has
`+avx` and `+cx16`.
";

fn heading(place: Place) -> String {
    match place {
        Place::Keyword => "Function attributes".into(),
        Place::Quoted => "Quoted attributes".into(),
        Place::Parameter => "Attributes of parameters and results".into(),
        Place::Global => "Properties of globals".into(),
        Place::Attachment => "Metadata attachments".into(),
        Place::ModuleFlag => "Module flags".into(),
        Place::NamedMetadata => "Named metadata".into(),
        Place::Feature(family) => format!("Features of {family}"),
        Place::Processor(family) => format!("Processors of {family}"),
    }
}

#[test]
fn the_page_is_current() {
    let mut page = INTRODUCTION.to_owned();
    for rows in DEMANDS.chunk_by(|a, b| a.place == b.place) {
        page += &format!("\n## {}\n\n| Names | Verdict | Reason |\n|---|---|---|\n", heading(rows[0].place));
        for row in rows {
            let names: Vec<_> = row.names().map(|name| format!("`{name}`")).collect();
            let verdict = match row.verdict {
                Verdict::Honoured => "Honoured".into(),
                Verdict::Harmless => "Harmless".into(),
                Verdict::Refused("") => "Refused".into(),
                Verdict::Refused(values) => {
                    format!("Refused, unless it is `{}`", values.replace(' ', "` or `"))
                }
                Verdict::RefusedInCalls => "Refused in calls too".into(),
                Verdict::Awaits(_) => "Awaits a pass".into(),
            };
            page += &format!("| {} | {verdict} | {} |\n", names.join(" "), row.reason);
        }
    }
    assert_current("docs/llvm-ir.md", &page);
}

/// The first quoted word of each line of one of LLVM's headers that has `mark`.
fn names_in(header: &str, mark: &str) -> Vec<String> {
    let text = std::fs::read_to_string(format!("/usr/include/llvm-22/llvm/IR/{header}")).unwrap();
    let lines = text
        .lines()
        .filter(|line| line.contains(mark) && !line.starts_with("class") && !line.contains("Rule"));
    lines.filter_map(|line| line.split('"').nth(1)).map(String::from).collect()
}

#[test]
fn all_that_llvm_lists_has_a_row() {
    let attributes = [Place::Keyword, Place::Quoted, Place::Parameter];
    for (names, places) in [
        (names_in("Attributes.td", "Attr<"), &attributes[..]),
        (names_in("FixedMetadataKinds.def", "KIND(MD_"), &[Place::Attachment]),
    ] {
        assert!(names.len() > 40);
        let is_missing = |name: &&String| places.iter().all(|&place| demands::find(place, name).is_none());
        assert_eq!(names.iter().filter(is_missing).collect::<Vec<_>>(), Vec::<&String>::new());
    }
}

/// A module that asks for `name`, and the machine that it is for.
fn asking(row: &Demand, name: &str) -> (&'static Machine, String) {
    let function = |words: &str| format!("define void @f() {words} {{ ret void }}\n");
    let machine = |family| MACHINES.iter().find(|machine| machine.triple.starts_with(family)).unwrap();
    let text = match (row.place, name) {
        (Place::Feature(family), _) => {
            return (machine(family), function(&format!(r#""target-features"="{name}""#)));
        }
        (Place::Processor(family), _) => {
            return (machine(family), function(&format!(r#""target-cpu"="{name}""#)));
        }
        (Place::Keyword, "alignstack") => function("alignstack(64)"),
        (Place::Keyword, _) => function(name),
        (Place::Quoted, _) => function(&format!(r#""{name}"="7""#)),
        (Place::Parameter, _) => format!("define void @f(ptr {name} %p) {{ ret void }}"),
        (Place::Global, "addrspace") => "@g = addrspace(1) global i32 0".into(),
        (Place::Global, "ifunc") => format!("@g = ifunc void (), ptr @f\n{}", function("")),
        (Place::Global, "gc") => function(r#"gc "shadow-stack""#),
        (Place::Global, "prefix" | "prologue") => function(&format!("{name} i32 1")),
        (Place::Global, "code_model" | "partition") => format!(r#"@g = global i32 0, {name} "large""#),
        (Place::Global, _) => format!("@g = global i32 0, {name}"),
        (Place::Attachment, _) => function(&format!("!{name} !0")) + "!0 = !{}",
        (Place::ModuleFlag, _) => {
            format!(r#"!llvm.module.flags = !{{!0}} !0 = !{{i32 1, !"{name}", i32 7}}"#)
        }
        (Place::NamedMetadata, _) => function("") + &format!("!{name} = !{{!0}} !0 = !{{}}"),
    };
    (&X86_64, text)
}

#[test]
fn each_refusal_names_what_it_refuses() {
    for row in DEMANDS.iter().filter(|row| !matches!(row.verdict, Verdict::Honoured | Verdict::Harmless)) {
        for name in row.names() {
            let (machine, text) = asking(row, name);
            let error = read(machine, &text).expect_err(&text);
            assert!(
                error.message().contains(&format!("'{name}'")) && error.line_and_column().is_some(),
                "{error}"
            );
        }
    }
}

#[test]
fn what_llvm_ignores_and_what_only_permits_more_is_accepted() {
    let text = r#"
        declare void @elsewhere() safestack "branch-target-enforcement"
        define <4 x float> @f(<4 x float> %v) "unheard-of"="1" "sign-return-address"="none" "target-cpu"="skylake"
            "target-features"="+avx2,+bmi2,-sse2,+sse2,-avx512f" !unheard !0 {
          call void @elsewhere(), !unheard !0
          ret <4 x float> %v
        }
        !unheard = !{!0} !llvm.module.flags = !{!0, !1}
        !0 = !{i32 1, !"unheard", i32 1} !1 = !{i32 8, !"cf-protection-branch", i32 0}"#;
    read(&X86_64, text).unwrap();
}

#[test]
fn a_feature_that_moves_an_argument_is_refused_wherever_it_is_named() {
    let source = |attributes: &str| {
        format!("define <6 x float> @f(<6 x float> %v) {attributes} {{ ret <6 x float> %v }}")
    };
    let read = |attributes, processor, features| {
        let text = source(attributes);
        Module::parse(
            &Text::llvm_ir("in.ll", &text).for_target(X86_64.target()).for_processor(processor, features),
        )
    };
    for (attributes, processor, features) in [
        (r#""target-features"="+avx2""#, "", ""),
        (r#""target-cpu"="x86-64-v3""#, "", ""),
        ("", "haswell", ""),
        ("", "", "+fma"),
        ("", "", "+vaes"),
        ("", "core_4th_gen_avx", ""),
    ] {
        assert!(read(attributes, processor, features).unwrap_err().message().contains("passing a <6 x s32>"));
    }
    read("", "x86-64-v2", "").unwrap();
    read(r#""target-features"="+avx""#, "", "-avx").unwrap();
}

#[test]
fn macos_and_windows_have_many_names() {
    for (own, others) in [
        ("arm64-apple-macos", "aarch64-apple-darwin arm64-apple-macosx14.2.0 arm64-apple-darwin23.1.0"),
        ("x86_64-apple-macos", "x86_64-apple-darwin x86_64-apple-macosx10.12"),
        ("x86_64-pc-windows-gnu", "x86_64-w64-mingw32 x86_64-w64-windows-gnu x86_64-pc-windows-gnullvm"),
        ("x86_64-pc-windows-msvc", "x86_64-windows x86_64-pc-windows-msvc19.33.0 x86_64-win7-windows-msvc"),
    ] {
        others.split(' ').for_each(|other| assert_eq!(Target::from_triple(other).unwrap().triple(), own));
    }
}

#[test]
fn a_triple_may_have_any_vendor_but_not_any_system() {
    for triple in
        "x86_64-conda-linux-gnu x86_64-redhat-linux aarch64-alpine-linux-musl x86_64-pc-linux5.15-gnu2.17"
            .split(' ')
    {
        assert_eq!(Target::from_triple(triple).unwrap().triple().split('-').next(), triple.split('-').next());
    }
    for triple in
        "x86_64-unknown-openbsd mips-none-elf x86_64-linux-gnux32 x86_64-linux-android arm64-apple-ios"
            .split(' ')
    {
        assert!(Target::from_triple(triple).unwrap_err().message().contains(triple));
    }
}
