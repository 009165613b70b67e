/// A write makes thousands of small allocations, which took a sixth of its processor time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    rpg_worldstate::run()
}
