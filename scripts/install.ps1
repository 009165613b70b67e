# Installs a release on Windows. The release workflow fills in the address.
param([string] $Folder = (Join-Path $HOME '.rpg-worldstate/bin'))
$ErrorActionPreference = 'Stop'
[string] $downloads = '@DOWNLOADS@'
[string] $archive = 'rpg-worldstate-windows-x86_64.zip'
[string] $scratch = New-Item -ItemType Directory (Join-Path ([IO.Path]::GetTempPath()) ([guid]::NewGuid()))

try {
    foreach ($file in $archive, 'SHA256SUMS') {
        Invoke-WebRequest -UseBasicParsing "$downloads/$file" -OutFile (Join-Path $scratch $file)
    }
    [string] $sum = (Get-FileHash (Join-Path $scratch $archive)).Hash
    if ((Get-Content (Join-Path $scratch 'SHA256SUMS')) -notcontains "$sum  $archive") {
        throw "$archive does not have its checksum. Nothing was installed."
    }
    Add-Type -AssemblyName System.IO.Compression.FileSystem
    [IO.Compression.ZipFile]::ExtractToDirectory((Join-Path $scratch $archive), $scratch)
    New-Item -ItemType Directory -Force $Folder | Out-Null
    Move-Item -Force (Join-Path $scratch 'rpg-worldstate.exe') $Folder
}
finally {
    Remove-Item -Recurse -Force $scratch
}
Write-Output "Installed. Next: & '$(Join-Path $Folder 'rpg-worldstate.exe')' config claude-desktop --write"
