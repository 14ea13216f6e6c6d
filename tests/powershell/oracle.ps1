# Reads one JSON string a line, parses each with PowerShell's own parser, and prints the words of its commands.
# For a text that does not parse it prints null. It runs none of them.
using namespace System.Management.Automation.Language
param([string]$File)

[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
foreach ($line in [IO.File]::ReadLines($File)) {
    $errors = $null
    $text = [Text.Json.JsonDocument]::Parse($line).RootElement.GetString()
    $tree = [Parser]::ParseInput($text, [ref]$null, [ref]$errors)
    $commands = [Collections.Generic.List[object]]::new()
    foreach ($command in $tree.FindAll({ $args[0] -is [CommandAst] }, $true)) {
        $commands.Add(@($command.CommandElements.Extent.Text))
    }
    if ($errors) { 'null' } else { ConvertTo-Json -InputObject $commands -Compress }
}
