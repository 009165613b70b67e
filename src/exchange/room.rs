//! Refusing an import that would not fit in memory, before the system ends the process for it.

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

/// What Linux says that the machine and the container have left. Other systems page out instead.
fn available() -> Option<usize> {
    let number = |path: &str, label: &str| {
        let text = std::fs::read_to_string(path).ok()?;
        text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse::<usize>().ok()
    };
    let machine = (number("/proc/meminfo", "MemAvailable:")? + number("/proc/meminfo", "SwapFree:")?) * 1_024;
    let container = number("/sys/fs/cgroup/memory.max", "").zip(number("/sys/fs/cgroup/memory.stat", "anon "));
    Some(container.map_or(machine, |(most, used)| machine.min(most.saturating_sub(used))))
}
