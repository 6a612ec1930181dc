//! The page of `-view-passes`, in headless Chromium, with a mouse and keys.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use support::{attempt, command_path, run, scratch, tool};

/// Chromium, driven through its DevTools protocol on a pipe.
struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
}

impl Browser {
    fn open(page: &Path) -> Browser {
        // Chromium reads descriptor 3 and writes 4. As root, it does not start with its sandbox.
        let script = r#"((EUID)) || set -- --no-sandbox "$@"; exec timeout 120 chromium "$@" 3<&0 4>&1 >&2"#;
        let mut process = Command::new("bash")
            .args(["-c", script, "-", "--headless", "--remote-debugging-pipe", "--window-size=1900,700"])
            .args(["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
            .args(["--disable-background-networking", "--disable-component-update"])
            .args(["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"])
            .arg(format!("--user-data-dir={}", page.with_extension("profile").display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut browser =
            Browser { replies: BufReader::new(process.stdout.take().unwrap()), process, session: None };
        let target = browser.send("Target.createTarget", json!({ "url": "about:blank" }));
        let attached =
            browser.send("Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }));
        browser.session = Some(attached["sessionId"].clone());
        browser.send("Page.enable", json!({}));
        browser.post("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        browser.wait(|message| message["method"] == "Page.loadEventFired");
        browser
    }

    fn post(&mut self, method: &str, params: Value) {
        let mut message =
            json!({ "id": u8::from(method != "Page.navigate"), "method": method, "params": params });
        self.session.iter().for_each(|session| message["sessionId"] = session.clone());
        write!(self.process.stdin.as_ref().unwrap(), "{message}\0").unwrap();
    }

    fn wait(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut messages =
            (&mut self.replies).split(0).map(|bytes| serde_json::from_slice(&bytes.unwrap()).unwrap());
        messages.find(is_wanted).expect("chromium is missing, or has stopped")
    }

    fn send(&mut self, method: &str, params: Value) -> Value {
        self.post(method, params);
        let reply = self.wait(|message| message["id"] == 1);
        assert!(
            reply["error"].is_null() && reply["result"]["exceptionDetails"].is_null(),
            "{method}: {reply}"
        );
        reply["result"].clone()
    }

    /// The value of an expression, in which `all(selector, within)` is an array of elements.
    fn read(&mut self, expression: &str) -> Value {
        let all = "(selector, within = document) => [...within.querySelectorAll(selector)]";
        let expression =
            format!("new Promise(requestAnimationFrame).then(() => (all => {expression})({all}))");
        let params = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        self.send("Runtime.evaluate", params)["result"]["value"].clone()
    }

    fn click(&mut self, element: &str) {
        let place = self.read(&format!(
            "({element}.scrollIntoView({{ block: 'nearest' }}), {element}.getBoundingClientRect().toJSON())"
        ));
        let [x, y] = ["x", "y"].map(|axis| place[axis].as_f64().unwrap() + 4.0);
        for kind in ["mousePressed", "mouseReleased"] {
            self.send(
                "Input.dispatchMouseEvent",
                json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 }),
            );
        }
    }

    fn press(&mut self, key: &str, code: u8) {
        for kind in ["rawKeyDown", "keyUp"] {
            self.send(
                "Input.dispatchKeyEvent",
                json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code }),
            );
        }
    }

    /// For each pass, the names that are marked in it.
    fn followed(&mut self) -> Vec<Vec<String>> {
        serde_json::from_value(
            self.read("all('section').map(pass => all('.followed', pass).map(token => token.textContent))"),
        )
        .unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It ends when its pipe closes, which `wait` does first.
        let _ = self.process.wait();
    }
}

/// A name that would run a script, end the page's elements or pass for a register if it were not kept as text.
const NAME: &str = "</template></pre><img src=x onerror=\"ran=1\"><script>ran=1</script> &amp; %0 $rax";

fn program() -> String {
    let name = NAME.replace('"', "\\22");
    format!(
        "define i64 @product(i64 %a, i64 %b) {{\n %c = mul i64 %a, %b\n %d = xor i64 %c, 85\n ret i64 %d\n}}\n\
         define void @\"{name}\"() {{\n call void @\"{name}\"()\n ret void\n}}\n"
    )
}

#[test]
fn a_click_follows_a_register_through_the_passes() {
    let folder = scratch();
    let [input, page] = ["in.ll", "page.html"].map(|name| folder.path().join(name));
    std::fs::write(&input, program()).unwrap();
    run(tool(command_path())
        .args(["-mtriple=x86_64", "-filetype=null", "-view-passes"])
        .arg(&page)
        .arg(&input));
    let mut browser = Browser::open(&page);

    let dumps = attempt(
        tool(command_path())
            .args(["-mtriple=x86_64", "-filetype=null", "-print-after-all", "-filter-print-funcs=product"])
            .arg(&input),
    );
    let dumps = String::from_utf8(dumps.stderr).unwrap();
    let passes: Vec<_> = dumps
        .lines()
        .filter_map(|line| line.strip_prefix("# *** IR Dump After ")?.strip_suffix(" ***"))
        .collect();
    assert_eq!(browser.read("all('button').map(button => button.textContent.split(' ')[0])"), json!(passes));
    let side_by_side = "all('section').every((pass, i, each) => !i || pass.offsetLeft > each[i - 1].offsetLeft && pass.offsetTop == each[0].offsetTop)";
    assert_eq!(browser.read(side_by_side), true);

    // The product is defined once and used once. The allocator may move it in between.
    let product = "all('div').find(line => line.textContent.includes('G_MUL')).firstElementChild";
    let name = browser.read(&format!("{product}.textContent"));
    browser.click(product);
    let allocation = passes.iter().position(|&pass| pass == "regalloc").unwrap();
    let physical = [("IMUL", 0), ("XOR", 1)].map(|(opcode, operand)| {
        browser.read(&format!("all('div').findLast(line => line.textContent.includes('{opcode}')).children[{operand}].textContent"))
    });
    assert!(physical.iter().all(|name| name.as_str().unwrap().starts_with("$r")), "{physical:?}");
    for (index, marked) in browser.followed().iter().enumerate() {
        let expected = if index < allocation { json!([name, name]) } else { json!(physical) };
        assert_eq!(json!(marked), expected, "{}", passes[index]);
    }
    assert_eq!(browser.read("getComputedStyle(all('.followed')[0]).backgroundColor"), "rgb(255, 204, 0)");
    browser.press("Escape", 27);
    assert!(browser.followed().concat().is_empty());

    let unfolded = "all('pre').map(code => code.checkVisibility())";
    let mut changed = browser.read("all('button').map(button => !button.textContent.includes('no change'))");
    assert_eq!((&browser.read(unfolded), &changed[0]), (&changed, &json!(true)));
    browser.click("all('button')[0]");
    changed[0] = json!(false);
    assert_eq!(browser.read(unfolded), changed);

    assert_eq!(browser.read("all('option').map(option => option.textContent)"), json!(["product", NAME]));
    browser.read("all('select')[0].focus()");
    browser.press("ArrowDown", 40);
    browser.read("new Promise(function poll(done) { document.title.startsWith('product') ? setTimeout(poll, 10, done) : done() })");
    let call = "all('div').find(line => line.textContent.includes('G_CALL'))";
    let text = browser.read(&format!("{call}.textContent"));
    assert!(text.as_str().unwrap().contains(&NAME.replace('"', "\\22")), "{text}");
    let strays =
        format!("[{call}.childElementCount, all('img').length, all('script').length, 'ran' in window]");
    assert_eq!(browser.read(&strays), json!([0, 0, 1, false]));
    assert_eq!(browser.read("performance.getEntriesByType('resource').length"), 0);
}

#[test]
fn the_library_records_chosen_functions_in_a_jit_and_up_to_a_failure() {
    use mirlin::{Compiler, Format, Jit, Module, OptLevel, PassView, Text};
    let (view, mut options) = (PassView::new(), support::checked(OptLevel::O0));
    (options.view_passes, options.filter_print_funcs) = (Some(view.clone()), vec!["product".into()]);
    let module = Module::parse(&Text::llvm_ir("in.ll", &program())).unwrap();
    Jit::new(options.clone()).unwrap().load(&module).unwrap();
    options.start_before = Some("regalloc".into());
    assert_eq!(
        Compiler::new(options).unwrap().compile(&module, Format::Object).unwrap_err().pass(),
        Some("regalloc")
    );

    let page = view.to_string();
    let functions: Vec<_> = page.split("<template title=").skip(1).collect();
    assert!(
        functions.len() == 2
            && functions.iter().all(|html| html.starts_with("\"product\"") && html.contains("G_MUL"))
    );
    assert!(functions[0].contains("\"regalloc\"") && !functions[1].contains("\"regalloc\""));
}

#[test]
fn a_failure_leaves_neither_the_page_nor_the_output() {
    let folder = scratch();
    std::fs::write(folder.path().join("in.ll"), program()).unwrap();
    for (flags, message) in [
        (["-view-passes=missing/page.html", "-o=out.o"], "missing/page.html: cannot be written"),
        (["-view-passes=page.html", "-o=missing/out.o"], "missing/out.o: cannot be written"),
        (["-view-passes=page.html", "-start-before=regalloc"], "start at an earlier pass"),
        (["-view-passes=./out.o", "-o=out.o"], "would replace"),
        (["-view-passes=in.ll", "-o=out.o"], "would replace"),
    ] {
        let output = attempt(
            tool(command_path()).current_dir(folder.path()).args(flags).args(["-filetype=obj", "in.ll"]),
        );
        let printed = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && printed.contains(message), "{flags:?}: {printed}");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1, "{flags:?}");
        assert_eq!(std::fs::read_to_string(folder.path().join("in.ll")).unwrap(), program());
    }
}
