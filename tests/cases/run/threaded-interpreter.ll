; Each handler has its own indirect branch to all of them, and PHIs for the interpreter's state. Two more branches
; share other targets.
; not by llc on MIPS: after opt -O2, its build faults.

@program = constant [8 x ptr] [ptr blockaddress(@run, %add), ptr blockaddress(@run, %double), ptr blockaddress(@run, %swap),
  ptr blockaddress(@run, %add), ptr blockaddress(@run, %add), ptr blockaddress(@run, %swap), ptr blockaddress(@run, %double),
  ptr blockaddress(@run, %halt)]
@ends = global [2 x ptr] [ptr blockaddress(@run, %done), ptr blockaddress(@run, %again)]

define i32 @run(i32 %first, i32 %second) noinline {
entry:
  %to = load volatile ptr, ptr @program
  indirectbr ptr %to, [label %add, label %double, label %swap, label %halt]
add:
  %add.pc = phi ptr [@program, %entry], [%add.next, %add], [%double.next, %double], [%swap.next, %swap]
  %add.x = phi i32 [%first, %entry], [%sum, %add], [%twice, %double], [%swap.y, %swap]
  %add.y = phi i32 [%second, %entry], [%add.y, %add], [%double.y, %double], [%swap.x, %swap]
  %sum = add i32 %add.x, %add.y
  %add.next = getelementptr ptr, ptr %add.pc, i32 1
  %add.to = load volatile ptr, ptr %add.next
  indirectbr ptr %add.to, [label %halt, label %swap, label %double, label %add]
double:
  %double.pc = phi ptr [@program, %entry], [%add.next, %add], [%double.next, %double], [%swap.next, %swap]
  %double.x = phi i32 [%first, %entry], [%sum, %add], [%twice, %double], [%swap.y, %swap]
  %double.y = phi i32 [%second, %entry], [%add.y, %add], [%double.y, %double], [%swap.x, %swap]
  %twice = shl i32 %double.x, 1
  %double.next = getelementptr ptr, ptr %double.pc, i32 1
  %double.to = load volatile ptr, ptr %double.next
  indirectbr ptr %double.to, [label %add, label %double, label %swap, label %halt]
swap:
  %swap.pc = phi ptr [%swap.next, %swap], [%double.next, %double], [%add.next, %add], [@program, %entry]
  %swap.x = phi i32 [%swap.y, %swap], [%twice, %double], [%sum, %add], [%first, %entry]
  %swap.y = phi i32 [%swap.x, %swap], [%double.y, %double], [%add.y, %add], [%second, %entry]
  %swap.next = getelementptr ptr, ptr %swap.pc, i32 1
  %swap.to = load volatile ptr, ptr %swap.next
  indirectbr ptr %swap.to, [label %add, label %double, label %swap, label %halt]
halt:
  %x = phi i32 [0, %entry], [%sum, %add], [%twice, %double], [%swap.y, %swap]
  %last = phi i32 [0, %entry], [100, %add], [200, %double], [300, %swap]
  %halt.to = load volatile ptr, ptr getelementptr (ptr, ptr @ends, i32 1)
  indirectbr ptr %halt.to, [label %done, label %again]
again:
  %more = add i32 %x, %last
  %again.to = load volatile ptr, ptr @ends
  indirectbr ptr %again.to, [label %done, label %again]
done:
  %result = phi i32 [%x, %halt], [%more, %again]
  ret i32 %result
}

define i32 @main() {
  ; (3, 4), (7, 4), (14, 4), (4, 14), (18, 14), (32, 14), (14, 32), (28, 32)
  %result = call i32 @run(i32 3, i32 4)
  %wrong = icmp ne i32 %result, 228
  %status = zext i1 %wrong to i32
  ret i32 %status
}
