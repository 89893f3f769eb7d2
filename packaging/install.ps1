# Installs Pillion for one user on Windows, from a release archive whose checksum it verifies.
param(
    # The folder or URL with the archive and SHA256SUMS: beside this script, or else at the release.
    [string]$From,
    # Where pillion.exe goes.
    [string]$To = $(if ($env:PILLION_INSTALL_DIR) { $env:PILLION_INSTALL_DIR } else { Join-Path $env:LOCALAPPDATA 'Programs\Pillion' })
)
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'

$version = '@VERSION@'
$downloadUrl = '@DOWNLOAD_URL@'

$cpu = if ('ARM64' -in $env:PROCESSOR_ARCHITECTURE, $env:PROCESSOR_ARCHITEW6432) { 'arm64' } else { 'x64' }
$name = "pillion-$version-win32-$cpu"
$archive = "$name.tar.gz"
if (-not $From) {
    $isBeside = $PSScriptRoot -and (Test-Path -LiteralPath (Join-Path $PSScriptRoot $archive))
    $From = if ($isBeside) { $PSScriptRoot } else { $downloadUrl }
}
if (-not $From) { throw "Name the folder or URL that holds $archive with -From." }

$work = Join-Path ([IO.Path]::GetTempPath()) ([IO.Path]::GetRandomFileName())
New-Item -ItemType Directory -Path $work | Out-Null
try {
    foreach ($file in $archive, 'SHA256SUMS') {
        if ($From -match '^https?://') {
            Invoke-WebRequest -UseBasicParsing -Uri "$($From.TrimEnd('/'))/$file" -OutFile (Join-Path $work $file)
        } else {
            Copy-Item -LiteralPath (Join-Path $From $file) -Destination $work
        }
    }
    $actual = (Get-FileHash -Algorithm SHA256 -LiteralPath (Join-Path $work $archive)).Hash
    if ("$actual  $archive" -notin (Get-Content -LiteralPath (Join-Path $work 'SHA256SUMS'))) {
        throw "$archive does not match its checksum, so nothing was installed. Get it again."
    }
    # Git's tar takes a drive letter for a host, so the archive is named from its own folder.
    Push-Location -LiteralPath $work
    try { tar -xzf $archive "$name/pillion.exe" } finally { Pop-Location }
    if ($LASTEXITCODE) { throw "tar could not unpack $archive, so nothing was installed." }

    New-Item -ItemType Directory -Force -Path $To | Out-Null
    $program = Join-Path $To 'pillion.exe'
    # A running program cannot be replaced, but it can be moved aside.
    if (Test-Path -LiteralPath $program) { Move-Item -LiteralPath $program -Destination "$program.$([Guid]::NewGuid()).old" }
    Move-Item -LiteralPath (Join-Path $work "$name/pillion.exe") -Destination $program
    Get-ChildItem -LiteralPath $To -Filter 'pillion.exe.*.old' | Remove-Item -ErrorAction SilentlyContinue
} finally {
    Remove-Item -Recurse -Force -LiteralPath $work
}

Write-Output "Installed Pillion $version as $program"
if ($To -notin ($env:PATH -split [IO.Path]::PathSeparator)) { Write-Output "Add $To to PATH, so that editors and agents find it." }
Write-Output 'Next, in a project: pillion init'
