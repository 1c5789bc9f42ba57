//! Counts different customers, for the rule that nothing stored stands for only a few.

/// Nothing that a file stores, and no group that a report shows, stands for fewer customers than this.
pub(crate) const MIN_CUSTOMERS: usize = 5;

/// Counts different customers, up to [`MIN_CUSTOMERS`].
#[derive(Clone, Copy, Default)]
pub(crate) struct CustomerTally {
    seen: [u32; MIN_CUSTOMERS],
    count: u8,
}

impl CustomerTally {
    #[inline]
    pub fn add(&mut self, customer: u32) {
        let count = usize::from(self.count);
        if count < MIN_CUSTOMERS && !self.seen[..count].contains(&customer) {
            self.seen[count] = customer;
            self.count += 1;
        }
    }

    /// Counts another tally's customers too.
    pub fn merge(&mut self, other: &Self) {
        other.seen[..usize::from(other.count)].iter().for_each(|&customer| self.add(customer));
    }

    pub fn is_enough(&self) -> bool {
        usize::from(self.count) == MIN_CUSTOMERS
    }
}

/// Given each row's customer, the places of the rows at which a new one first appears.
pub(crate) fn first_appearances(
    customers: impl Iterator<Item = u32>,
) -> impl Iterator<Item = usize> {
    // Callers take only the first few, for which a list is faster than a set.
    let mut seen = Vec::new();
    customers.enumerate().filter_map(move |(place, customer)| {
        if seen.contains(&customer) {
            return None;
        }
        seen.push(customer);
        Some(place)
    })
}

/// Whether these rows belong to at least [`MIN_CUSTOMERS`] customers.
pub(crate) fn are_enough(customers: impl Iterator<Item = u32>) -> bool {
    first_appearances(customers).nth(MIN_CUSTOMERS - 1).is_some()
}
