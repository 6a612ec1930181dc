//! What a module asks to have called later.

use super::*;

/// `say` notes its argument, plus its thread's `base`.
const SAY: &str = "
    @notes = external global i8
    @base = thread_local global i64 0
    declare void @note(ptr, i64)
    define internal void @say(i64 %number) {
      %base = load i64, ptr @base
      %sum = add i64 %base, %number
      call void @note(ptr @notes, i64 %sum)
      ret void
    }\n";

#[test]
fn a_thread_local_object_is_destroyed_with_its_thread_or_its_module() {
    let ir = "
        declare i32 @AT_THREAD_EXIT(ptr, i64, ptr)
        declare i32 @__cxa_atexit(ptr, i64, ptr)
        define i64 @touch(i64 %x) {
          store i64 %x, ptr @base
          %a = call i32 @AT_THREAD_EXIT(ptr @say, i64 1, ptr null)
          %b = call i32 @AT_THREAD_EXIT(ptr @say, i64 2, ptr null)
          %c = call i32 @__cxa_atexit(ptr @say, i64 9, ptr null)
          ret i64 0
        }";
    let name = if cfg!(target_os = "macos") { "_tlv_atexit" } else { "__cxa_thread_atexit" };
    for mut jit in jits() {
        let notes = Notes::default();
        notes.give_to(&mut jit);
        let id = load(&mut jit, &(SAY.to_owned() + &ir.replace("AT_THREAD_EXIT", name)));
        let touch = unary(&jit, "touch");
        std::thread::spawn(move || touch(10)).join().unwrap();
        assert_eq!(notes.take(), [12, 11]);

        let step = std::sync::Barrier::new(2);
        std::thread::scope(|scope| {
            let idle = scope.spawn(|| (touch(20), step.wait(), step.wait()));
            step.wait();
            jit.free(id).unwrap();
            let noted = notes.take();
            step.wait();
            idle.join().unwrap();
            assert_eq!(noted, [22, 21, 9, 9]);
        });
        assert_eq!(notes.take(), [0; 0]);
    }
}

#[test]
fn the_destructor_of_a_key_does_not_outlive_its_module() {
    let [declaration, create] = keys::CREATE;
    let ir = format!("{SAY}{declaration}\ndefine i64 @create(i64 %x) {{\n{create}\n ret i64 %key\n}}");
    for mut jit in jits() {
        let notes = Notes::default();
        notes.give_to(&mut jit);
        load(&mut jit, &ir);
        let key = unary(&jit, "create")(0) as u64;
        let use_key = || std::thread::spawn(move || keys::set(key, 6)).join().unwrap();
        use_key();
        assert_eq!(notes.take(), [6]);
        drop(jit);
        use_key();
        assert_eq!(notes.take(), [0; 0]);
    }
}
