<#
.SYNOPSIS
Puts sekisho in place and registers it with the hosts on this machine.

.DESCRIPTION
In a release archive it takes the binary that lies beside it, and in a checkout it builds one.
It runs in Windows PowerShell 5.1 and in PowerShell 7.

.PARAMETER Prefix
Install as PREFIX\bin\sekisho.exe. The default is .local in your home.

.PARAMETER HostName
Register with this host only. The default is every host that is found.

.PARAMETER Project
Register for the project in the current folder only.

.PARAMETER NoRegister
Only put the binary in place.
#>
[CmdletBinding()]
param(
    [ValidateNotNullOrEmpty()][string]$Prefix = (Join-Path $HOME '.local'),
    [string]$HostName,
    [switch]$Project,
    [switch]$NoRegister
)
$ErrorActionPreference = 'Stop'

function Exit-WithError([string]$Message) {
    [Console]::Error.WriteLine("install.ps1: $Message")
    exit 2
}

$name = if ($env:OS -eq 'Windows_NT') { 'sekisho.exe' } else { 'sekisho' }
$built = Join-Path $PSScriptRoot $name
$manifest = Join-Path $PSScriptRoot 'Cargo.toml'
if (Test-Path -LiteralPath $manifest) {
    if (-not (Get-Command cargo -ErrorAction Ignore)) {
        Exit-WithError 'cargo is not on the PATH. Install Rust from https://rustup.rs and run this again.'
    }
    $target = if ($env:CARGO_TARGET_DIR) { $env:CARGO_TARGET_DIR } else { Join-Path $PSScriptRoot 'target' }
    # Without this, the program needs a library that not every Windows has.
    $static = "target.'cfg(target_env = `"msvc`")'.rustflags = ['-C', 'target-feature=+crt-static']"
    $settings = Join-Path ([IO.Path]::GetTempPath()) "sekisho-$PID.toml"
    Set-Content -LiteralPath $settings -Value $static -Encoding Ascii
    cargo build --release --locked --manifest-path $manifest --target-dir $target --config $settings
    Remove-Item -LiteralPath $settings
    if ($LASTEXITCODE -ne 0) { Exit-WithError 'the build failed' }
    $built = Join-Path (Join-Path $target 'release') $name
}
if (-not (Test-Path -LiteralPath $built)) { Exit-WithError "there is neither $name nor a Cargo.toml in $PSScriptRoot" }

$folder = Join-Path $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Prefix) 'bin'
$binary = Join-Path $folder $name
$draft = Join-Path $folder "new-$name"
$null = [IO.Directory]::CreateDirectory($folder)
Copy-Item -LiteralPath $built -Destination $draft -Force
# Windows warns of a program that is marked as downloaded.
if ($env:OS -eq 'Windows_NT') { try { Unblock-File -LiteralPath $draft } catch { Write-Verbose $_ } }

$options = @()
if ($HostName) { $options += '--host', $HostName }
if ($Project) { $options += '--project' }
$null = & $draft install @options --help
if ($LASTEXITCODE -ne 0) {
    Remove-Item -LiteralPath $draft
    Exit-WithError "$built does not run on this machine, or does not know that host"
}

# Windows cannot replace a program that is running, as the hook may be, but it can rename one.
Get-ChildItem -LiteralPath $folder -Filter 'sekisho.*.old' | Remove-Item -ErrorAction Ignore
if (Test-Path -LiteralPath $binary) { [IO.File]::Move($binary, (Join-Path $folder "sekisho.$([guid]::NewGuid()).old")) }
[IO.File]::Move($draft, $binary)
Get-ChildItem -LiteralPath $folder -Filter 'sekisho.*.old' | Remove-Item -ErrorAction Ignore
Write-Output "Installed $binary"
if ($NoRegister) { exit 0 }

& $binary install @options
if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }

# The command is only judged.
& $binary check 'PowerShell(Remove-Item -Recurse -Force ~)'
if ($LASTEXITCODE -ne 2) { Exit-WithError "expected a refusal. Run: $binary doctor" }

if (($env:PATH -split [IO.Path]::PathSeparator) -notcontains $folder) {
    Write-Output "The hook works as it is. To run sekisho by name, add $folder to your PATH."
}
exit 0
