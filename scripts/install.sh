#!/bin/sh
# Installs a release on Linux or macOS, into the given folder or ~/.local/bin. The release workflow fills in the address.
set -eu
downloads="@DOWNLOADS@"
folder="${1:-$HOME/.local/bin}"
archive="rpg-worldstate-$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m).tar.gz"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

for file in "$archive" SHA256SUMS; do
    curl -fsSL -o "$scratch/$file" "$downloads/$file"
done
sum="$({ sha256sum 2>/dev/null || shasum -a 256; } <"$scratch/$archive")"
if ! grep -qx "${sum%% *}  $archive" "$scratch/SHA256SUMS"; then
    echo "$archive does not have its checksum. Nothing was installed." >&2
    exit 1
fi
tar -xzf "$scratch/$archive" -C "$scratch"
mkdir -p "$folder"
mv -f "$scratch/rpg-worldstate" "$folder/"
echo "Installed. Next: $folder/rpg-worldstate config claude-desktop --write"
