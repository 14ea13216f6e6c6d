# Builds the release archive for this machine as a zip in a folder, and prints its path.
param([Parameter(Mandatory)][string]$Folder)
$ErrorActionPreference = 'Stop'

$source = Split-Path $PSScriptRoot
$name = 'sekisho-' + ((cargo -vV) -like 'host: *')[0].Substring('host: '.Length)
$scratch = Join-Path ([IO.Path]::GetTempPath()) ([guid]::NewGuid())
$archive = Join-Path (Convert-Path -LiteralPath $Folder) "$name.zip"
try {
    & (Join-Path $source 'install.ps1') -Prefix $scratch -NoRegister | Out-Host
    if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }
    $contents = Rename-Item -LiteralPath (Join-Path $scratch 'bin') $name -PassThru
    'install.ps1', 'README.md', 'CHANGELOG.md', 'LICENSE', 'docs' | ForEach-Object {
        Copy-Item -LiteralPath (Join-Path $source $_) $contents -Recurse
    }
    Compress-Archive -LiteralPath $contents -DestinationPath $archive -Force
    $archive
} finally {
    Remove-Item -LiteralPath $scratch -Recurse -Force -ErrorAction Ignore
}
