//! Borrowed arrays and text.

use std::marker::PhantomData;

/// A borrowed array. `items` may be null when `length` is 0.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
#[cfg_attr(feature = "layouts", sabi(bound(T: 'a)))]
pub struct Slice<'a, T> {
    items: *const T,
    length: usize,
    _borrow: PhantomData<&'a T>,
}

/// Borrowed UTF-8, with no terminating zero. `bytes` may be null when `length` is 0.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Text<'a> {
    bytes: *const std::ffi::c_char,
    length: usize,
    _borrow: PhantomData<&'a u8>,
}

impl<'a, T> Slice<'a, T> {
    /// Borrows `items`.
    pub const fn new(items: &'a [T]) -> Self {
        Self { items: items.as_ptr(), length: items.len(), _borrow: PhantomData }
    }

    /// The items.
    #[inline]
    pub fn get(self) -> &'a [T] {
        if self.items.is_null() {
            return &[];
        }
        // SAFETY: the fields are private, so they come from `new` or from the other side of the
        // ABI, which promises `length` items that last for `'a`.
        unsafe { std::slice::from_raw_parts(self.items, self.length) }
    }
}

impl<'a> Text<'a> {
    /// Borrows `text`.
    pub const fn new(text: &'a str) -> Self {
        Self { bytes: text.as_ptr().cast(), length: text.len(), _borrow: PhantomData }
    }

    /// The text, or a replacement character if it is not UTF-8.
    pub fn get(self) -> &'a str {
        let bytes = Slice { items: self.bytes.cast(), length: self.length, _borrow: PhantomData };
        str::from_utf8(bytes.get()).unwrap_or("\u{fffd}")
    }
}

impl<T> Clone for Slice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slice<'_, T> {}

// SAFETY: a `Slice` is a `&[T]`, which may cross threads when `T` is `Sync`.
unsafe impl<T: Sync> Sync for Slice<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Send for Slice<'_, T> {}
// SAFETY: a `Text` is a `&str`.
unsafe impl Sync for Text<'_> {}
// SAFETY: as above.
unsafe impl Send for Text<'_> {}
