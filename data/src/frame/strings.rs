//! Many strings in one allocation.

/// A list of strings, of less than 4 GiB in all.
#[derive(Clone, Debug)]
pub struct Strings {
    /// The strings, each followed by one byte, so that a line of delimited text is copied whole.
    pub(crate) text: String,
    /// Where each string starts, and where one more would.
    pub(crate) starts: Vec<u32>,
}

impl Default for Strings {
    fn default() -> Self {
        Self { text: String::new(), starts: vec![0] }
    }
}

impl Strings {
    /// Adds a string at the end.
    #[inline]
    pub fn push(&mut self, string: &str) {
        self.text.push_str(string);
        self.text.push('\n');
        self.starts.push(self.text.len() as u32);
    }

    /// How many strings there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there is no string.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One string.
    ///
    /// # Panics
    /// If there are not that many.
    #[inline]
    pub fn get(&self, index: usize) -> &str {
        &self.text[self.starts[index] as usize..self.starts[index + 1] as usize - 1]
    }

    /// The bytes from a string's start to the end of the list, and the string's length.
    #[inline(always)]
    pub(crate) fn padded(&self, index: usize) -> Option<(&[u8], usize)> {
        let &[start, next] = self.starts.get(index..index + 2)? else { return None };
        Some((self.text.as_bytes().get(start as usize..)?, (next - start - 1) as usize))
    }

    pub(crate) fn truncate(&mut self, count: usize) {
        self.starts.truncate(count + 1);
        self.text.truncate(self.starts[count] as usize);
    }
}

impl<S: AsRef<str>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(strings: I) -> Self {
        let mut list = Self::default();
        for string in strings {
            list.push(string.as_ref());
        }
        list
    }
}
