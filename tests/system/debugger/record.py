"""Runs in gdb, and writes what it shows of a program as lines of JSON. `session.rs` calls `record`."""

import json
import re

import gdb

# What a call may clobber, apart from what an empty function needs in order to return.
CLOBBERED = {
    "i386": ["rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"] + [f"xmm{n}.v2_int64[0]" for n in range(16)],
    "aarch64": [f"x{n}" for n in range(18)] + [f"d{n}.u" for n in [*range(8), *range(16, 32)]],
    "mips": [f"r{n}" for n in [*range(1, 16), 24]] + [f"f{n}" for n in range(20)],
}
GLOBALS = ["out", "real_out", "counter", "global", "file_local", "greeting", "shapes::made", "shapes::Named::last"]


def clobber():
    """gdb supposes that a callee keeps every register, so a location in one must be made to give a wrong value."""
    name = gdb.newest_frame().architecture().name()
    registers = next(registers for start, registers in CLOBBERED.items() if name.startswith(start))
    gdb.parse_and_eval(", ".join(f"${register} = 1515870810" for register in registers))


def flatten(path, value, leaves):
    """Adds each number in `value`. One that is optimised out is None. Only pointers to constants are followed."""
    ty = value.type.strip_typedefs()
    if ty.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        for field in ty.fields():
            if not field.artificial:
                flatten(f"{path}.{field.name}", value[field], leaves)
    elif ty.code == gdb.TYPE_CODE_ARRAY:
        # An array whose length is optimised out has no size.
        for index in range(min(ty.sizeof // ty.target().sizeof, 8)):
            flatten(f"{path}.{index}", value[index], leaves)
    elif ty.code in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF):
        if ty.target() == ty.target().const() and not value.is_optimized_out:
            flatten(path, value.referenced_value(), leaves)
    elif value.is_optimized_out:
        leaves[path] = None
    else:
        leaves[path] = repr(float(value)) if ty.code == gdb.TYPE_CODE_FLT else str(value)


def add_variable(symbol, frame, into):
    try:
        if symbol.type.dynamic:
            # gdb looks for an array's length in the selected frame.
            frame.select()
        value = symbol.value(frame)
        into["in_memory"] += [symbol.name] * (value.address is not None)
        # Only once it is read does a value in pieces know which bits it lacks.
        value.fetch_lazy()
        flatten(symbol.name, value, into["values"])
    except gdb.error as error:
        if "optimized out" not in str(error):
            into["values"][symbol.name] = f"<{error}>"


def describe(frame, is_truth, with_statics):
    place = frame.find_sal()
    name = re.sub(r"\(.*", "", frame.name())
    shown = {"function": name, "file": place.symtab.fullname(), "line": place.line, "values": {}, "in_memory": []}
    blocks = [frame.block()]
    while blocks[-1].function is None:
        blocks.append(blocks[-1].superblock)
    if with_statics and name == "main":
        blocks.append(
            filter(None, (gdb.lookup_global_symbol(name) or gdb.lookup_static_symbol(name) for name in GLOBALS))
        )
    seen = set()
    for symbol in (symbol for block in blocks for symbol in block):
        is_local = symbol.is_argument or symbol.needs_frame or symbol.addr_class != gdb.SYMBOL_LOC_STATIC
        is_data = symbol.is_variable or symbol.is_argument or (symbol.is_constant and symbol.line > 0)
        # Programs give each variable a value on the line that declares it.
        is_unset = is_truth and is_local and not symbol.is_argument and symbol.line >= place.line
        if is_data and (is_local or with_statics) and not is_unset and symbol.name not in seen:
            seen.add(symbol.name)
            add_variable(symbol, frame, shown)
    return shown


def is_described(frame):
    return frame.find_sal().symtab is not None and frame.function() is not None


def backtrace(is_truth, with_statics):
    frames, frame = [], gdb.newest_frame()
    while frame is not None and is_described(frame):
        if frame.name() != "stop":
            frames.append(describe(frame, is_truth, with_statics))
        frame = frame.older() if frame.name() != "main" else None
    return frames


class OnLine(gdb.Breakpoint):
    """Until the JIT has compiled a line, gdb takes the next one that it knows instead."""

    def stop(self):
        return self.location.endswith(f":{gdb.newest_frame().find_sal().line}")


def record(start, lines, motion, is_truth):
    """Goes from the first stop to the last by the command `motion`."""
    stop, the_end = gdb.Breakpoint("stop"), gdb.Breakpoint("the_end")
    breakpoints = [stop] + [OnLine(line) for line in lines]
    gdb.execute(start, to_string=True)
    stops = hits = 0
    with open("events", "w") as events:
        while the_end.hit_count == 0:
            if stop.hit_count > stops and not is_truth:
                clobber()
            earlier, stops, hits = hits, stop.hit_count, sum(point.hit_count for point in breakpoints)
            is_stop = hits > earlier
            if is_stop or gdb.newest_frame().name() != "stop":
                event = {"is_stop": is_stop, "pc": gdb.newest_frame().pc(), "frames": backtrace(is_truth, is_stop)}
                print(json.dumps(event), file=events)
            gdb.newest_frame().select()
            gdb.execute(motion, to_string=True)
    gdb.execute("delete")
    gdb.execute("continue")
