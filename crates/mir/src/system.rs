//! The operating systems that code can be for.

/// Each has its own calling convention and its own C types.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum System {
    #[default]
    Linux,
    MacOs,
    /// Windows, with the runtime and the linker of MinGW.
    WindowsGnu,
    /// Windows, with Microsoft's.
    WindowsMsvc,
}

impl System {
    #[inline]
    pub fn is_windows(self) -> bool {
        matches!(self, System::WindowsGnu | System::WindowsMsvc)
    }

    /// What the linker's name for a symbol has before C's.
    pub fn symbol_prefix(self) -> &'static str {
        if self == System::MacOs { "_" } else { "" }
    }

    /// What begins the name of a label that an assembler keeps to itself.
    pub fn label_prefix(self) -> &'static str {
        if self == System::MacOs { "L" } else { ".L" }
    }

    /// The two parts of the linker's name for a symbol. As in LLVM, a name that begins with `\x01` gets no prefix.
    pub fn linker_name(self, name: &str) -> [&str; 2] {
        match name.strip_prefix('\x01') {
            Some(verbatim) if self == System::MacOs => ["", verbatim],
            _ => [self.symbol_prefix(), name],
        }
    }

    /// The name of the symbol that a linker knows as `name`.
    pub fn own_name(self, name: &str) -> String {
        name.strip_prefix(self.symbol_prefix()).map_or_else(|| format!("\x01{name}"), String::from)
    }
}
