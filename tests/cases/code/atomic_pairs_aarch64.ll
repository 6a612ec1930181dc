; An aligned access of 128 bits takes no lock, which other compilers' code would not see.
; has: load:
; has: ldaxp
; has: stlxp
; has: store:
; has: stlxp
; has: exchange:
; has: stlxp
; has: update:
; has: stlxp
; has: compare:
; has: stlxp
; never: __atomic
define fp128 @load(ptr %p) {
  %old = load atomic fp128, ptr %p unordered, align 16
  ret fp128 %old
}
define void @store(ptr %p, i128 %new) {
  store atomic i128 %new, ptr %p release, align 16
  ret void
}
define i128 @exchange(ptr %p, i128 %new) {
  %old = atomicrmw xchg ptr %p, i128 %new monotonic, align 16
  ret i128 %old
}
define fp128 @update(ptr %p, fp128 %step) {
  %old = atomicrmw fadd ptr %p, fp128 %step acq_rel, align 16
  ret fp128 %old
}
define i1 @compare(ptr %p, i128 %expected, i128 %new) {
  %pair = cmpxchg weak ptr %p, i128 %expected, i128 %new seq_cst acquire, align 16
  %done = extractvalue { i128, i1 } %pair, 1
  ret i1 %done
}
