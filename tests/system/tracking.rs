//! Assignment tracking, by its printed result.

use mirlin::*;
use support::*;

const METADATA: &str = r#"
declare void @stop()
declare void @use(ptr)
declare void @fill(ptr writeonly)
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "t.c", directory: "/")
!2 = distinct !DISubprogram(name: "f", file: !1, line: 1, spFlags: DISPFlagDefinition, unit: !0)
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = !DICompositeType(tag: DW_TAG_structure_type, name: "S", size: 96, elements: !{})
!5 = !DILocalVariable(name: "x", scope: !2, type: !3)
!6 = !DILocalVariable(name: "s", scope: !2, type: !4)
"#;

/// IR from lines that end in `; `. The first instruction is on line 1 of the source, the next on line 2, and so on.
///
/// `x` lives in `%x`, and `s`, of three integers, in `%s`. `assign ID x VALUE` and `value x VALUE` are records, with
/// `s.1` for a field. A store that ends in `tag ID` is tagged.
fn ir(body: &str) -> String {
    let (mut text, mut metadata, mut line) = (String::new(), METADATA.to_owned(), 0);
    let variable = |name: &str| match name.split_once('.') {
        Some((_, field)) => {
            let field: u32 = field.parse().unwrap();
            (
                format!("!6, !DIExpression(DW_OP_LLVM_fragment, {}, 32)", 32 * field),
                format!("ptr %s, !DIExpression(DW_OP_plus_uconst, {})", 4 * field),
            )
        }
        None => (
            format!("!{}, !DIExpression()", if name == "x" { 5 } else { 6 }),
            format!("ptr %{name}, !DIExpression()"),
        ),
    };
    for statement in body.split("; ").map(str::trim) {
        let (statement, tag) = statement
            .split_once(" tag ")
            .map_or((statement, String::new()), |(own, id)| (own, format!(", !DIAssignID !1{id}")));
        text += &match statement.split(' ').collect::<Vec<_>>()[..] {
            ["assign", id, name, value] => {
                format!("#dbg_assign(i32 {value}, {}, !1{id}, {}, !101)", variable(name).0, variable(name).1)
            }
            ["value", name, value] => format!("#dbg_value(i32 {value}, {}, !101)", variable(name).0),
            [label] if label.ends_with(':') => label.to_owned(),
            _ => {
                line += 1;
                metadata += &format!("!{} = !DILocation(line: {line}, scope: !2)\n", 100 + line);
                format!("{statement}{tag}, !dbg !{}", 100 + line)
            }
        };
        text += "\n";
    }
    metadata.extend((10..20).map(|id| format!("!{id} = distinct !DIAssignID()\n")));
    format!("define void @f(i1 %c, i32 %a, i32 %b) !dbg !2 {{\n{text}}}\n{metadata}")
}

/// The printed analysis on one line, with only the source line of each instruction. `%a` is `%1` and `%b` is `%2`.
fn tracked(body: &str) -> String {
    let module = Module::parse(&Text::llvm_ir("t.ll", &ir(body)).for_target(X86_64.target())).unwrap();
    Compiler::new(checked(OptLevel::O2)).unwrap().compile(&module, Format::Object).unwrap();
    let printed = module.variable_locations("f").unwrap().to_string();
    let short = |line: &str| {
        line.split(", ")
            .nth(1)
            .filter(|_| line.starts_with("  %bb"))
            .map_or(format!("{};", line.trim()), |own| format!("{own}:"))
    };
    printed.lines().skip(1).map(short).collect::<Vec<_>>().join(" ")
}

const X: &str = "%x = alloca i32 tag 0; assign 0 x poison";

#[test]
fn each_join_of_kinds() {
    let memory = |id: u8, value: &str| format!("store i32 {value}, ptr %x tag {id}; assign {id} x {value}");
    let value = |id: u8, value: &str| format!("call void @stop(); assign {id} x {value}");
    let none = "call void @stop(); value x poison".to_owned();
    for (left, right, expected) in [
        (memory(1, "%a"), memory(2, "%b"), "line 4: x: memory %stack.0; line 6: x: memory %stack.0;"),
        (
            memory(1, "%a"),
            value(2, "%b"),
            "line 4: x: memory %stack.0; line 6: x: value %2; line 7: x: none;",
        ),
        (
            memory(1, "%a"),
            value(2, "%a"),
            "line 4: x: memory %stack.0; line 6: x: value %1; line 7: x: value %1;",
        ),
        (memory(1, "%a"), none.clone(), "line 4: x: memory %stack.0; line 6: x: none; line 7: x: none;"),
        (value(1, "%a"), value(2, "%a"), "line 4: x: value %1; line 6: x: value %1;"),
        (value(1, "%a"), value(2, "%b"), "line 4: x: value %1; line 6: x: value %2; line 7: x: none;"),
        (value(1, "%a"), none.clone(), "line 4: x: value %1; line 6: x: none; line 7: x: none;"),
        (none.clone(), none.clone(), "line 4: x: none; line 6: x: none;"),
    ] {
        let body = format!(
            "{X}; value x 9; br i1 %c, label %l, label %r; l:; {left}; br label %m; r:; {right}; br label %m; m:; ret void"
        );
        assert_eq!(tracked(&body), format!("line 0: x: value 9; {expected}"), "{left} | {right}");
    }
}

#[test]
fn a_variable_that_never_leaves_its_home_has_one_location() {
    let body = "store i32 %a, ptr %x tag 1; assign 1 x %a; br label %l; l:; call void @use(ptr %x); \
        store i32 %b, ptr %x tag 2; assign 2 x %b; br i1 %c, label %l, label %e; e:; ret void";
    assert_eq!(tracked(&format!("{X}; {body}")), "always x: memory %stack.0;");
}

#[test]
fn loops() {
    // The store of the loop's assignment is gone, so its head cannot trust the home.
    let body =
        "br label %l; l:; call void @stop(); assign 1 x %a; br i1 %c, label %l, label %e; e:; ret void";
    assert_eq!(
        tracked(&format!("{X}; {body}")),
        "line 0: x: memory %stack.0; line 3: x: none; line 4: x: value %1;"
    );
    // The store was hoisted out of the loop.
    let body = "store i32 %a, ptr %x tag 1; br label %l; l:; call void @stop(); assign 1 x %a; br i1 %c, label %l, label %e; e:; ret void";
    assert_eq!(
        tracked(&format!("{X}; {body}")),
        "line 0: x: memory %stack.0; line 3: x: none; line 4: x: none; line 5: x: memory %stack.0;"
    );
    // It was sunk out of a loop that does not always assign.
    let body = "br label %l; l:; br i1 %c, label %t, label %n; t:; assign 1 x %a; br label %n; n:; br i1 %c, label %l, label %e; \
        e:; store i32 %a, ptr %x tag 1; ret void";
    assert!(tracked(&format!("{X}; {body}")).ends_with("line 5: x: none; line 7: x: memory %stack.0;"));
    // The copies in an unrolled loop share an id, and the second has lost its store.
    let body = "store i32 %a, ptr %x tag 1; assign 1 x %a; call void @stop(); assign 1 x %b; ret void";
    assert_eq!(tracked(&format!("{X}; {body}")), "line 0: x: memory %stack.0; line 4: x: value %2;");
}

#[test]
fn a_dead_store_that_was_removed() {
    let body = "call void @stop(); assign 1 x 5; call void @stop(); store i32 %a, ptr %x tag 2; assign 2 x %a; ret void";
    assert_eq!(
        tracked(&format!("{X}; {body}")),
        "line 0: x: memory %stack.0; line 3: x: value 5; line 5: x: memory %stack.0;"
    );
}

#[test]
fn a_store_that_sank_past_its_assignment() {
    let body = "call void @stop(); assign 1 x %a; call void @stop(); store i32 %a, ptr %x tag 1; ret void";
    assert_eq!(
        tracked(&format!("{X}; {body}")),
        "line 0: x: memory %stack.0; line 3: x: value %1; line 5: x: memory %stack.0;"
    );
}

#[test]
fn two_stores_that_were_merged() {
    let body = "br i1 %c, label %l, label %r; l:; assign 1 x %a; br label %m; r:; assign 1 x %b; br label %m; \
        m:; %v = phi i32 [%a, %l], [%b, %r]; store i32 %v, ptr %x tag 1; ret void";
    assert_eq!(
        tracked(&format!("{X}; {body}")),
        "line 0: x: memory %stack.0; line 3: x: value %1; line 4: x: value %2; line 6: x: none; line 7: x: memory %stack.0;"
    );
}

#[test]
fn an_untagged_store() {
    assert_eq!(
        tracked(&format!("{X}; assign 1 x 5; store i32 %a, ptr %x; ret void")),
        "line 0: x: value 5; line 3: x: memory %stack.0;"
    );
}

#[test]
fn a_value_does_not_outlast_a_call_that_may_assign() {
    let after = |call: &str| {
        tracked(&format!("{X}; call void @use(ptr %x); assign 1 x 5; call void {call}; ret void"))
    };
    let start = "line 0: x: memory %stack.0; line 3: x: value 5; line 4: x:";
    assert_eq!(after("@use(ptr %x)"), format!("{start} memory %stack.0;"));
    assert_eq!(after("@fill(ptr %x)"), format!("{start} none;"));
    assert_eq!(after("@stop()"), format!("{start} none;"));
}

#[test]
fn a_struct_that_is_partly_overwritten() {
    let body = "%s = alloca [3 x i32] tag 0; assign 0 s poison; call void @stop(); assign 1 s 0; \
        %p = getelementptr i8, ptr %s, i64 4; store i32 %a, ptr %p tag 2; assign 2 s.1 %a; \
        store i16 7, ptr %s; call void @stop(); value s.2 %b; ret void";
    assert_eq!(
        tracked(body),
        "line 0: s: memory %stack.0; line 3: s: value 0; line 5: s[4..8]: memory %stack.0; \
         line 6: s[0..2]: memory %stack.0; line 7: s[8..12]: value %2;"
    );
}

#[test]
fn the_command_prints_the_same() {
    let (folder, text) = (scratch(), ir(&format!("{X}; call void @stop(); assign 1 x %a; ret void")));
    let path = folder.path().join("t.ll");
    std::fs::write(&path, &text).unwrap();
    let printed = String::from_utf8(
        attempt(tool(command_path()).args(["-print-var-locs", "-filetype=null"]).arg(path)).stderr,
    )
    .unwrap();
    assert_eq!(
        printed,
        "f:
  %bb.0, line 0, before %0:_(s1), %1:_(s32), %2:_(s32) = G_PARAMS
    x: memory %stack.0
  %bb.0, line 3, before G_RETURN
    x: value %1
"
    );
    let locations = Module::parse(&Text::llvm_ir("t.ll", &text)).unwrap().variable_locations("f").unwrap();
    assert_eq!((locations.to_string(), locations.changes[1].index), (printed, 3));
}

#[test]
fn the_builder_writes_every_kind_of_record() {
    let mut module = Module::new(MIPS.target());
    let id = module
        .declare_function("f", Signature::new([Param::BOOL, Param::I32], [Param::I32]), Linkage::External)
        .unwrap();
    let mut info = module.debug_info();
    let (file, int) = (info.file("t.x", "/").unwrap(), info.basic_type("int", 4, Encoding::Signed).unwrap());
    let (pair, [f, g]) = (
        info.array_type(int, 2).unwrap(),
        ["f", "g"].map(|name| info.function(name, file, 1, Some(int)).unwrap()),
    );
    let [kept, declared, homed] = [("kept", int), ("declared", int), ("homed", pair)]
        .map(|(name, ty)| info.variable(f, name, 1, ty).unwrap());
    let (inner, lines) = (
        info.parameter(g, 0, "inner", 1, int).unwrap(),
        [2, 3, 4].map(|line| info.location(f, line, 1).unwrap()),
    );
    let inlined = info.inlined(g, lines[2]).and_then(|scope| info.location(scope, 9, 1)).unwrap();

    let mut b = FunctionBuilder::new(&id);
    b.set_debug_function(f);
    let (condition, number, [yes, merge]) = (b.param(0), b.param(1), [b.new_block(), b.new_block()]);
    let (variable, [first, second]) =
        (b.variable("kept", Type::S32), [4, 8].map(|size| b.stack_object(size, 4)));
    let [birth, assignment] = [b.new_assignment(), b.new_assignment()];
    b.set_debug_location(lines[0]);
    b.debug_variable(kept, variable);
    b.debug_declare(declared, first);
    b.tag_stack_object(second, birth);
    b.debug_assign(homed, None, birth, second);
    b.debug_assign(homed.fragment(0, 4), Some(number), assignment, second);
    b.set(variable, number);
    b.branch(condition, yes, merge);
    b.switch_to(yes);
    b.set_debug_location(lines[1]);
    let doubled = b.add(number, number);
    b.set(variable, doubled);
    b.jump(merge);
    b.switch_to(merge);
    b.store(number, second, Access::aligned(4));
    b.tag_store(assignment);
    b.set_debug_location(inlined);
    let result = b.get(variable);
    b.debug_value(inner, Some(result));
    b.ret(&[result]);
    module.define_function(b).unwrap();

    let reread = Module::parse(&Text::mir("printed", &module.to_string())).unwrap();
    let definitions = |module: &Module| {
        let locations = module.variable_locations("f").unwrap();
        let all =
            locations.lasting.iter().chain(locations.changes.iter().flat_map(|change| &change.definitions));
        all.map(ToString::to_string).collect::<Vec<_>>().join("; ")
    };
    assert_eq!(
        definitions(&module),
        "declared: memory %stack.0; homed[0..4]: value %1; homed[4..8]: memory %stack.1; kept: value %1; kept: value %5; \
         kept: value %7; homed[0..4]: memory %stack.1; inner (inlined at line 4): value %7"
    );
    assert_eq!(definitions(&reread), definitions(&module));
    assert_eq!(Interpreter::new(&reread).unwrap().call("f", &[1, 21]).unwrap(), [Some(42)]);
}

#[test]
fn broken_debug_information_is_refused() {
    let good = ir(&format!("{X}; ret void"));
    for (from, to, message) in [
        ("scope: !2, type: !3", "scope: !77, type: !3", "!77 is not defined"),
        ("scope: !2, type: !3", "scope: !1, type: !3", "the scope must be a function, or a block in one"),
        ("name: \"S\",", "scope: !4,", "!4 lies within itself"),
        ("name: \"S\"", "name: \"\\00\"", "a name in debug information cannot hold a NUL character"),
        ("poison, !5", "poison, !3", "!3 is not a local variable"),
        ("!dbg !2 {", "!dbg !1 {", "!1 is not a subprogram"),
        ("!dbg !102", "!dbg !3", "the instruction's debug information is not valid in this function"),
    ] {
        let error = Module::parse(&Text::llvm_ir("t.ll", &good.replace(from, to))).unwrap_err();
        assert!(error.message() == message && error.line_and_column().is_some(), "{error}");
    }
}
