//! The cmdlets for processes, the network, disks and the machine's set-up.

use super::object::Object;
use super::table::Does::Risks;
use super::table::{Cmdlet, Use, cmdlet};
use crate::programs::http::Request;
use crate::programs::windows::{is_from_listing, kill};
use crate::shell::command_line;
use crate::vocabulary::{Change, Effect, HOLE, Hazard, Listing, Source, Value};

pub const CMDLETS: &[Cmdlet] = &[
    cmdlet(
        "Get-Date Get-Clipboard gcb Get-Help help man Get-Module gmo Get-Alias gal Get-Host Get-History h history \
        Get-Job gjb Receive-Job rcjb Wait-Job wjb Wait-Process Get-Service gsv Get-PSDrive gdr Get-Volume Get-Disk \
        Get-Partition Get-Acl Get-ItemProperty gp Get-ItemPropertyValue gpv Get-ComputerInfo Get-Culture Get-TimeZone \
        Get-Uptime Get-Error Get-ExecutionPolicy Get-NetTCPConnection Get-NetUDPEndpoint Get-NetIPAddress \
        Get-NetAdapter Get-NetFirewallRule Get-ScheduledTask Get-WinEvent Get-EventLog Get-AppxPackage Get-Package \
        Get-InstalledModule Get-PSRepository Get-AuthenticodeSignature Get-LocalUser Get-Counter Get-HotFix \
        Test-Connection Test-NetConnection tnc Resolve-DnsName Find-Module New-Guid New-TimeSpan Read-Host",
        "a",
        "nothing",
    ),
    // As with `which`, only the end of the path is known.
cmdlet("Get-Command gcm", "ri | % { & $_ a }", "delete a").positional("Name").valued("CommandType|Type Module").then(|it| {
let found = |name: &Value| Object::Text(format!("{HOLE}/{}", name.text).into());
Object::from_items(it.bound.values("Name").iter().map(found).collect())
}),
cmdlet("Invoke-Sqlcmd", "-Query 'drop table t'", "unknown; drop the table t")
.positional("Query")
.valued("InputFile ServerInstance Database Username Password ConnectionString")
.then(|it| {
let options = [("Query", "-Q"), ("InputFile", "-i"), ("ServerInstance", "-S"), ("ConnectionString", "-S"), ("Database", "-d")];
let given = options.into_iter().filter_map(|(name, option)| Some([option.into(), it.bound.get(name)?.value()]));
it.run.acts_as("sqlcmd", &Vec::from_iter(given.flatten()));
Object::unknown()
}),
cmdlet("Get-Process gps ps", "a | spps", "KillByName")
        .positional("Name|ProcessName")
        .valued("Id|PID InputObject")
        .switches("IncludeUserName Module FileVersionInfo")
        .then(|it| if it.bound.has("Id") { Object::unknown() } else { Object::Lines(Value::of(Source::Processes(Listing::All))) }),
    cmdlet("Get-CimInstance gcim Get-WmiObject gwmi", "Win32_Process | % { spps $_.ProcessId }", "KillByName").then(|it| {
        let words = Value::joined(it.run.args, " ").text.to_lowercase();
        let lists_processes = words.contains("win32_process") && !words.contains("processid");
        if lists_processes { Object::Lines(Value::of(Source::Processes(Listing::All))) } else { Object::unknown() }
    }),
    cmdlet("Stop-Process spps kill", "-Name a", "KillByName")
        .positional("Id")
        .valued("Name|ProcessName InputObject")
        .switches("Force PassThru")
        .then(|it| {
            let picked = it.bound.get("Id").unwrap_or(it.input);
            kill(it.run, it.bound.has("Name") || is_from_listing(&picked.value()));
            Object::Null
        }),
    cmdlet("Start-Process saps start", "rm '-r \"a b\"', c -Wait", "unknown; delete a b and all below it; delete c and all below it")
        .positional("FilePath|PSPath|Path ArgumentList|Args")
        .valued(
            "Credential|RunAs WorkingDirectory RedirectStandardError|RSE RedirectStandardInput|RSI \
            RedirectStandardOutput|RSO Verb WindowStyle Environment",
        )
        .switches("LoadUserProfile|Lup NoNewWindow|nnw PassThru Wait UseNewEnvironment")
        .then(start_process),
    cmdlet("Invoke-WebRequest iwr Invoke-RestMethod irm curl wget", "https://h/a -OutFile b", "write b")
        .positional("Uri")
        .valued(
            "Method CustomMethod|CM Body Form InFile OutFile Headers ContentType UserAgent Token Authentication Credential \
            ConnectionTimeoutSeconds|TimeoutSec OperationTimeoutSeconds MaximumRedirection MaximumRetryCount \
            RetryIntervalSec WebSession SessionVariable|SV Proxy HttpVersion StatusCodeVariable ResponseHeadersVariable|RHV",
        )
        .switches("UseBasicParsing|useb UseDefaultCredentials SkipCertificateCheck SkipHttpErrorCheck NoProxy PassThru Resume")
        .then(request),
    cmdlet("Get-Secret Get-StoredCredential Get-AzKeyVaultSecret Get-AzAccessToken", "a", "show a stored credential")
        .then(|_| Object::Text(Value::of(Source::Credential("a stored credential".into())))),
    cmdlet("Set-Clipboard scb clip", "(gc a)", "read a; send what is in a").positional("Value").then(|it| {
it.run.send(&it.bound.get("Value").unwrap_or(it.input).value());
        Object::Null
    }),
    cmdlet("Format-Volume Clear-Disk Initialize-Disk Remove-Partition Remove-VirtualDisk", "1", "WriteDevice")
        .does(Risks(Hazard::WriteDevice, "erase a disk")),
    cmdlet("Clear-RecycleBin", "-Force", "DestroySystem")
        .does(Risks(Hazard::DestroySystem, "empty the recycle bin, from which deleted files could be brought back")),
    cmdlet(
        "Stop-Computer Restart-Computer Stop-Service spsv Remove-Service Remove-LocalUser Remove-LocalGroup \
        Unregister-ScheduledTask Disable-NetAdapter Remove-NetFirewallRule Clear-EventLog Disable-ComputerRestore",
        "a",
        "DestroySystem",
    )
    .does(Risks(Hazard::DestroySystem, "take down or remove a part of this machine's set-up")),
    cmdlet("Remove-VM Remove-AzResource Remove-AzResourceGroup Remove-AzVM Remove-AzStorageAccount Remove-AzSqlDatabase Remove-S3Bucket", "a", "DestroyResource")
        .does(Risks(Hazard::DestroyResource, "destroy hosted resources, and any data in them")),
    cmdlet(
        "Install-Module Uninstall-Module Update-Module Install-PSResource Install-Package Uninstall-Package \
        Add-AppxPackage Remove-AppxPackage",
        "a",
        "Install",
    )
    .does(Risks(Hazard::Install, "change the software installed outside the project")),
    cmdlet("Publish-Module Publish-PSResource Publish-Script", "a", "Publish")
        .does(Risks(Hazard::Publish, "publish, which cannot be taken back")),
];

/// The arguments are joined by spaces and get no quotes, so a path with a space in it becomes two.
fn start_process(it: &mut Use) -> Object {
    it.run.unknown();
    let Some(program) = it.bound.get("FilePath").map(Object::value) else { return Object::Null };
    if it.bound.word("Verb") == "runas" {
        it.run.hazard(Hazard::Privilege, "run a command as an administrator");
    }
    let line = Value::joined(&it.bound.values("ArgumentList"), " ");
    let args = command_line::split(&line.text).into_iter().map(|word| line.with_text(&word));
    // An address is opened and not run, and so is most of what is not written out.
    if !(program.text.contains("://") || program == Value::unknown()) {
        let folder = it.path("WorkingDirectory");
        it.run.runs(&Vec::from_iter([program].into_iter().chain(args))).folder = folder;
    }
    for file in [it.path("RedirectStandardOutput"), it.path("RedirectStandardError")].iter().flatten() {
        it.run.replace(file);
    }
    Object::unknown()
}

fn request(it: &mut Use) -> Object {
    let mut body = it.bound.get("Body").unwrap_or(it.input).value();
    let form =
        if let Some(Object::Table(fields)) = it.bound.get("Form") { fields.to_vec() } else { Vec::new() };
    for (_, field) in form {
        body.push(&if let Object::File(file) = &field { it.run.read(file) } else { field.value() });
    }
    if let Some(file) = it.path("InFile") {
        body.push(&it.run.read(&file));
    }
    body.add_sources(&it.bound.get("Headers").map(Object::value).unwrap_or_default().sources);
    let method = [it.bound.word("Method"), it.bound.word("CustomMethod"), "get".into()]
        .into_iter()
        .find(|it| !it.is_empty());
    let url = it.bound.get("Uri").map(Object::value).unwrap_or_default();
    it.run.output = Value::of(Source::Download);
    Request { method: method.unwrap_or_default().to_uppercase(), url, body }.describe(it.run);
    let Some(file) = it.path("OutFile") else { return Object::Text(it.run.output.clone()) };
    it.run.effects.push(Effect::Write(it.run.target(&file), Change::Replace(it.run.output.clone())));
    Object::Null
}
