//! Refusing an import that would not fit in memory, before the system ends the process for it.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::base::error::{Result, refuse};

/// Less is not worth asking for.
const SMALL: usize = 8 << 20;
/// For storing the world, beside what is asked for.
const RESERVE: usize = 128 << 20;

pub fn require(bytes: usize) -> Result<()> {
    if bytes < SMALL {
        return Ok(());
    }
    let needed = bytes.saturating_add(RESERVE);
    // Untouched memory costs nothing, and is refused under a limit on the address space.
    let is_granted = std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(needed).is_ok();
    if !is_granted || available().is_some_and(|available| available < needed) {
        refuse!(
            TooLarge,
            "It needs another {} MB of memory, which this process cannot have. Nothing was stored.",
            needed >> 20,
            hint = "Import it in parts, with --skip and --into."
        );
    }
    Ok(())
}

/// What the machine and the container have left. Only Linux ends a process for it: other systems page out.
fn available() -> Option<usize> {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything())).ok()?;
    let in_container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    let free = in_container.min(system.available_memory() + system.free_swap());
    free.try_into().ok().filter(|_| cfg!(target_os = "linux"))
}
