# Parses each file that it is given, and fails on a syntax error. It runs none of them.
$mistakes = foreach ($file in $args) {
    $errors = $null
    $null = [Management.Automation.Language.Parser]::ParseFile((Convert-Path -LiteralPath $file), [ref]$null, [ref]$errors)
    $errors | ForEach-Object { "${file}:$($_.Extent.StartLineNumber): $($_.Message)" }
}
$mistakes
exit [int][bool]$mistakes
