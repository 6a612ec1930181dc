//! Thread-local data. A thread gets its copy of an object when it first asks, and the copy is freed with the
//! thread or with the module, whichever goes first.

use crate::os::{LastError, thread_slot};
use crate::{lock, thread_exit};
use mirlin_mir::{Error, Result};
use rustc_hash::FxHashMap;
use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, Weak};

/// The address of a thread's [`Table`].
pub(crate) type ThreadId = usize;

/// One thread-local object.
pub(crate) struct Object {
    /// Where its first contents are, unless they are zero.
    template: Option<u64>,
    layout: Layout,
    /// The address of each copy.
    copies: Mutex<FxHashMap<ThreadId, usize>>,
}

/// What a thread-local symbol stands for in compiled code. An alias shares the object of its target.
pub(crate) struct Variable {
    pub object: Arc<Object>,
    pub offset: i64,
}

/// One thread's copies.
#[derive(Default)]
struct Table {
    /// The weak reference keeps a freed object's address from being given to another.
    copies: FxHashMap<*const Object, (Weak<Object>, *mut u8)>,
    rounds_waited: u8,
}

fn own_table() -> *mut Table {
    if thread_slot::get().is_null() {
        thread_slot::set(Box::into_raw(Box::<Table>::default()).cast());
    }
    thread_slot::get().cast()
}

pub(crate) fn this_thread() -> ThreadId {
    own_table().addr()
}

/// Frees a thread's table.
///
/// # Safety
/// The value is that of this thread's slot.
pub(crate) unsafe extern "C" fn end_thread(value: *mut c_void) {
    // The system may have emptied the slot. To fill it also asks for another round.
    thread_slot::set(value);
    // The destructor of another key may have made an object, after the C library ran the destructors of those.
    thread_exit::run_for_this_thread();
    let table = value.cast::<Table>();
    // SAFETY: this is the thread's own table, from a `Box`.
    unsafe {
        // The destructors of other keys may use the data, so wait for the last round.
        (*table).rounds_waited += 1;
        if (*table).rounds_waited < thread_slot::ROUNDS {
            return;
        }
        thread_slot::set(null_mut());
        for object in Box::from_raw(table).copies.values().filter_map(|(object, _)| object.upgrade()) {
            let copy = lock(&object.copies).remove(&table.addr());
            if let Some(copy) = copy {
                object.free(copy);
            }
        }
    }
}

impl Object {
    pub fn new(template: Option<u64>, size: u64, align: u64) -> Result<Arc<Object>> {
        let layout = Layout::from_size_align(size.max(1) as usize, align as usize).ok();
        let Some(layout) = layout.filter(|_| thread_slot::exists()) else {
            return Err(Error::system("thread-local data cannot be set up"));
        };
        Ok(Arc::new(Object { template, layout, copies: Mutex::default() }))
    }

    fn new_copy(&self) -> *mut u8 {
        // SAFETY: the size is not zero, and the template is as large as that.
        unsafe {
            let copy = alloc::alloc_zeroed(self.layout);
            if copy.is_null() {
                alloc::handle_alloc_error(self.layout);
            }
            if let Some(template) = self.template {
                copy.copy_from(std::ptr::with_exposed_provenance(template as usize), self.layout.size());
            }
            copy
        }
    }

    /// Puts the copy that belongs to `thread` in this thread's table.
    #[cold]
    fn enter_copy_of(self: &Arc<Object>, thread: ThreadId) -> *mut u8 {
        let copy = *lock(&self.copies).entry(thread).or_insert_with(|| self.new_copy().expose_provenance());
        let copy = std::ptr::with_exposed_provenance_mut(copy);
        // SAFETY: only this thread uses its table.
        let copies = unsafe { &mut (*own_table()).copies };
        // Forget freed objects before growing. Leaving room for as many again keeps that rare.
        if copies.len() == copies.capacity() {
            copies.retain(|_, (object, _)| object.strong_count() > 0);
            copies.reserve(copies.len());
        }
        copies.insert(Arc::as_ptr(self), (Arc::downgrade(self), copy));
        copy
    }

    /// # Safety
    /// `copy` was taken out of this object's copies.
    unsafe fn free(&self, copy: usize) {
        // SAFETY: `new_copy` allocated it with this layout.
        unsafe { alloc::dealloc(std::ptr::with_exposed_provenance_mut(copy), self.layout) }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: each is taken out as it is freed.
        for (_, copy) in lock(&self.copies).drain() {
            unsafe { self.free(copy) };
        }
    }
}

impl Variable {
    /// The variable's address in this thread. Compiled code calls this.
    pub extern "C" fn address(&self) -> *mut u8 {
        // SAFETY: only this thread uses its table.
        let table = unsafe { thread_slot::get().cast::<Table>().as_ref() };
        let known = table.and_then(|table| table.copies.get(&Arc::as_ptr(&self.object))).map(|entry| entry.1);
        let copy = known.unwrap_or_else(|| {
            let error = LastError::save();
            let copy = self.object.enter_copy_of(this_thread());
            error.restore();
            copy
        });
        copy.wrapping_offset(self.offset as isize)
    }
}

/// Until this is dropped, this thread sees another's copies of some objects, which that one no longer uses.
pub(crate) struct Borrowed<'a>(&'a [&'a Arc<Object>]);

impl<'a> Borrowed<'a> {
    pub fn from_thread(thread: ThreadId, objects: &'a [&'a Arc<Object>]) -> Borrowed<'a> {
        if thread == this_thread() {
            return Borrowed(&[]);
        }
        for object in objects {
            object.enter_copy_of(thread);
        }
        Borrowed(objects)
    }
}

impl Drop for Borrowed<'_> {
    fn drop(&mut self) {
        for object in self.0 {
            // SAFETY: only this thread uses its table.
            unsafe { (*own_table()).copies.remove(&Arc::as_ptr(object)) };
        }
    }
}
