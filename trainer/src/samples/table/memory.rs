//! Refuses a table that cannot fit in memory, before the system ends the program for trying.

use scorelet_data::Error;
use std::sync::LazyLock;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// Training holds each cell in 4 bytes, twice.
const BYTES_PER_CELL: u64 = 8;
/// Any computer holds this many cells, so the system need not be asked.
const FEW_CELLS: usize = 1 << 22;

/// The memory and swap of the computer, or of the container that this runs in. It is 0 if not known.
static MEMORY_BYTES: LazyLock<u64> = LazyLock::new(|| {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::everything());
    let system = System::new_with_specifics(memory);
    let contained = system.cgroup_limits().map(|limits| limits.total_memory);
    contained.unwrap_or(system.total_memory()) + system.total_swap()
});

pub(super) fn check_room(cells: usize) -> Result<(), Error> {
    if cells < FEW_CELLS { Ok(()) } else { check_within(cells, *MEMORY_BYTES) }
}

fn check_within(cells: usize, bytes: u64) -> Result<(), Error> {
    if bytes == 0 || cells as u64 * BYTES_PER_CELL <= bytes {
        return Ok(());
    }
    let message = format!("the table is too large for the {} MiB of memory here", bytes >> 20);
    Err(Error::data(message).help("train on a sample of the rows, or on fewer columns"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_refused_once_its_cells_outgrow_the_memory() {
        assert!(check_within(1 << 27, 1 << 30).is_ok() && check_within(1 << 30, 0).is_ok());
        let error = check_within((1 << 27) + 1, 1 << 30).unwrap_err();
        assert!(error.message.contains("1024 MiB of memory"), "{error}");
        assert!(check_room(FEW_CELLS).is_ok());
    }
}
