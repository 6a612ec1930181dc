//! The symbols of this process. Windows has no search of them all, so each library is asked in turn.

use super::linked;
use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use windows_sys::Win32::Foundation::{FreeLibrary, HMODULE};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GetModuleHandleA, GetModuleHandleExW, GetProcAddress,
    LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LoadLibraryExA,
};
use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

/// A process often has both. They share neither files nor, in MinGW's case, the size of `long double`.
const C_LIBRARIES: [&CStr; 2] = [c"ucrtbase.dll", c"msvcrt.dll"];

/// The runtimes of the compiler and of C++. They run no code of consequence when loaded, and stay loaded.
const RUNTIMES: &[&CStr] = match cfg!(target_env = "msvc") {
    true => &[c"vcruntime140.dll", c"msvcp140.dll"],
    false => &[c"libgcc_s_seh-1.dll", c"libatomic-1.dll", c"libssp-0.dll", c"libstdc++-6.dll"],
};

unsafe extern "C" {
    safe fn __acrt_iob_func(stream: u32) -> *mut c_void;
}

/// One that no other thread can unload until this is dropped.
struct Library(HMODULE);

impl Library {
    fn at(address: *mut c_void) -> Option<Library> {
        let mut handle = null_mut();
        // SAFETY: with this flag any address will do for a name.
        let is_found = unsafe {
            GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address.cast(), &mut handle)
        };
        (is_found != 0).then(|| Library(handle))
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: this gives up the reference that `at` took.
        unsafe { FreeLibrary(self.0) };
    }
}

fn find_in(library: HMODULE, name: &CStr) -> Option<u64> {
    // SAFETY: the library is loaded, and the name ends in NUL.
    unsafe { GetProcAddress(library, name.as_ptr().cast()) }.map(|address| address as usize as u64)
}

/// The executable, and then its libraries in the order of their loading.
fn loaded() -> Vec<HMODULE> {
    let mut handles = vec![null_mut(); 64];
    loop {
        let room = size_of_val(&handles[..]) as u32;
        let mut needed = 0;
        // SAFETY: the list has that many bytes.
        if unsafe { K32EnumProcessModules(GetCurrentProcess(), handles.as_mut_ptr(), room, &mut needed) } == 0
        {
            return Vec::new();
        }
        handles.resize(needed as usize / size_of::<HMODULE>(), null_mut());
        if needed <= room {
            return handles;
        }
    }
}

fn find_in_loaded(name: &CStr) -> Option<u64> {
    // The C library of this code is the one that holds its standard streams. It comes before ntdll, which has
    // lesser functions of the same names.
    let own = Library::at(__acrt_iob_func(0));
    own.and_then(|library| find_in(library.0, name)).or_else(|| {
        // SAFETY: the names end in NUL.
        let c_libraries = C_LIBRARIES.map(|file| unsafe { GetModuleHandleA(file.as_ptr().cast()) });
        let others = loaded().into_iter().filter(|handle| !c_libraries.contains(handle));
        others.filter_map(Library::at).find_map(|library| find_in(library.0, name))
    })
}

fn find_in_runtimes(name: &CStr) -> Option<u64> {
    static HANDLES: [OnceLock<usize>; RUNTIMES.len()] = [const { OnceLock::new() }; RUNTIMES.len()];
    RUNTIMES.iter().zip(&HANDLES).find_map(|(file, handle)| {
        // SAFETY: the name ends in NUL. The flag leaves out the current folder and PATH, where others may write.
        let open =
            || unsafe { LoadLibraryExA(file.as_ptr().cast(), null_mut(), LOAD_LIBRARY_SEARCH_DEFAULT_DIRS) };
        match *handle.get_or_init(|| open().expose_provenance()) {
            0 => None,
            handle => find_in(std::ptr::with_exposed_provenance_mut(handle), name),
        }
    })
}

pub(crate) fn find_in_process(name: &str) -> Option<u64> {
    linked::find(name).or_else(|| {
        let name = CString::new(name).ok()?;
        find_in_loaded(&name).or_else(|| find_in_runtimes(&name))
    })
}
