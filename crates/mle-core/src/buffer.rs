//! The memory that large results are written to.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

use crate::Sample;

/// From this many values on, the page faults of a `Vec` cost more than computing them.
const LARGE: usize = 1 << 20;

/// Computed values. It dereferences to a slice, and converts into a `Vec` or a [`Sample`].
///
/// It is no `Vec`, so that millions of them can lie in huge pages, which are far quicker to touch.
pub struct Buffer(Memory);

enum Memory {
    Heap(Vec<f64>),
    Mapped(MmapMut),
}

impl Buffer {
    /// So many zeros.
    pub fn zeros(count: usize) -> Self {
        let mapped = (count >= LARGE)
            .then(|| MmapMut::map_anon(count.checked_mul(size_of::<f64>())?).ok())
            .flatten();
        // This is only advice, and ordinary pages serve as well.
        #[cfg(target_os = "linux")]
        mapped.iter().for_each(|pages| _ = pages.advise(memmap2::Advice::HugePage));
        Self(mapped.map_or_else(|| Memory::Heap(vec![0.0; count]), Memory::Mapped))
    }

    /// The values as a `Vec`, which copies them if they are very many.
    pub fn into_vec(self) -> Vec<f64> {
        if let Memory::Heap(values) = self.0 { values } else { self.to_vec() }
    }
}

impl Deref for Buffer {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        match &self.0 {
            Memory::Heap(values) => values,
            Memory::Mapped(pages) => bytemuck::cast_slice(pages),
        }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [f64] {
        match &mut self.0 {
            Memory::Heap(values) => values,
            Memory::Mapped(pages) => bytemuck::cast_slice_mut(pages),
        }
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl AsRef<[f64]> for Buffer {
    fn as_ref(&self) -> &[f64] {
        self
    }
}

impl<T: AsRef<[f64]> + ?Sized> PartialEq<T> for Buffer {
    fn eq(&self, other: &T) -> bool {
        **self == *other.as_ref()
    }
}

impl From<Buffer> for Vec<f64> {
    fn from(buffer: Buffer) -> Self {
        buffer.into_vec()
    }
}

impl IntoIterator for Buffer {
    type Item = f64;
    type IntoIter = std::vec::IntoIter<f64>;

    fn into_iter(self) -> Self::IntoIter {
        self.into_vec().into_iter()
    }
}

impl<'a> IntoIterator for &'a Buffer {
    type Item = &'a f64;
    type IntoIter = std::slice::Iter<'a, f64>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl From<Buffer> for Cow<'_, [f64]> {
    fn from(buffer: Buffer) -> Self {
        Cow::Owned(buffer.into_vec())
    }
}

impl<'a> From<&'a Buffer> for Cow<'a, [f64]> {
    fn from(buffer: &'a Buffer) -> Self {
        Cow::Borrowed(buffer)
    }
}

impl From<Buffer> for Sample<'_> {
    fn from(buffer: Buffer) -> Self {
        Self::new(buffer)
    }
}

impl<'a> From<&'a Buffer> for Sample<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self::new(buffer)
    }
}
