//! Where saves, models and Claude Desktop's settings are, unless the user says.

use std::path::{Path, PathBuf};

const NAME: &str = "rpg-worldstate";

/// `None` if this user has no such place.
pub fn usual(name: &str) -> Option<PathBuf> {
    if cfg!(windows) {
        Some(on_windows(dirs::home_dir()?, dirs::data_dir()?, dirs::data_local_dir()?, name))
    } else {
        Some(dirs::data_dir()?.join(NAME).join(name))
    }
}

pub fn claude_settings() -> Option<PathBuf> {
    let moved = claude_packages(&dirs::data_local_dir()?).map(|folder| folder.join("Claude")).find(|own| own.exists());
    moved.or(dirs::config_dir().map(|folder| folder.join("Claude")))
}

/// What Claude Desktop on Windows has in place of `%APPDATA%`.
fn claude_packages(local: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let packages = std::fs::read_dir(local.join("Packages")).into_iter().flatten().flatten();
    let packages = packages.filter(|package| package.file_name().to_string_lossy().contains("Claude_"));
    packages.map(|package| package.path().join("LocalCache").join("Roaming"))
}

/// Claude Desktop moves what its servers make in AppData into its own package, where other programs do not look and
/// uninstalling deletes it. So what is new goes into the home folder, and what is old is found in either place.
fn on_windows(home: PathBuf, roaming: PathBuf, local: PathBuf, name: &str) -> PathBuf {
    let own = home.join(format!(".{NAME}")).join(name);
    // Claude Desktop itself sees the package's copy first.
    let mut earlier = claude_packages(&local).chain([roaming]).map(|folder| folder.join(NAME).join(name));
    if own.exists() { own } else { earlier.find(|path| path.exists()).unwrap_or(own) }
}

/// A client's configuration is read by no shell, so `~` arrives as it is.
pub fn with_home(path: PathBuf) -> PathBuf {
    path.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest))).unwrap_or(path)
}

#[test]
fn on_windows_a_new_save_is_outside_app_data_and_an_old_one_is_found() {
    let home = tempfile::tempdir().unwrap();
    let at = |path: &str| home.path().join(path);
    let find = || on_windows(at(""), at("Roaming"), at("Local"), "save");
    assert_eq!(find(), at(".rpg-worldstate/save"));
    let moved = "Local/Packages/Claude_abc/LocalCache/Roaming/rpg-worldstate/save";
    for path in ["Roaming/rpg-worldstate/save", moved, ".rpg-worldstate/save"] {
        std::fs::create_dir_all(at(path)).unwrap();
        assert_eq!(find(), at(path));
    }
}
