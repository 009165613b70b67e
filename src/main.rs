fn main() -> std::process::ExitCode {
    rpg_worldstate::run()
}
