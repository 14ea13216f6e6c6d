//! The secrets in a call's result are masked, or the person is told which were shown.

use base64::prelude::*;
use serde_json::{Value, json};

use crate::sandbox::{BINARY, Outcome, Sandbox, bash, finish, key, payload};

/// A checkout with an ignored `.env`, and the password in that.
pub fn with_password() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let password = key("", 20);
    sandbox.write(".gitignore", ".env\n*.local.yml\n");
    sandbox.write("src/app.py", "print()\n");
    sandbox.write("compose.yml", "password: tulip-garden-42\n");
    sandbox.git("init -q -b main; add -A; commit -qm Start; update-ref refs/remotes/origin/main HEAD");
    sandbox.write(
        ".env",
        format!(
            "PORT=3000\nPOSTGRES_PASSWORD=postgres\nDB_PASSWORD=tulip-garden-42\nMAIL_PASSWORD={password}\n"
        ),
    );
    (sandbox, password)
}

fn finished(mut call: Value, result: Value) -> Value {
    call["hook_event_name"] = "PostToolUse".into();
    call["tool_response"] = result;
    call
}

fn printed(command: &str, output: &str) -> Value {
    finished(bash(None, command), json!({"stdout": output, "stderr": "", "interrupted": false}))
}

fn stdout_in(outcome: &Outcome, original: &str) -> String {
    if outcome.stdout.is_empty() {
        return original.into();
    }
    outcome.json()["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().unwrap().into()
}

/// What the model sees of a command's output.
fn seen(sandbox: &Sandbox, command: &str, output: &str) -> String {
    stdout_in(&sandbox.hook(&[], &printed(command, output)), output)
}

#[test]
fn the_whole_reply_to_claude_code() {
    let (sandbox, password) = with_password();
    assert_eq!(
        sandbox.hook(&[], &printed("./show", &format!("mail: {password}, db: postgres\n"))).json(),
        json!({"hookSpecificOutput": {
            "hookEventName": "PostToolUse",
            "updatedToolOutput": {"stdout": "mail: [sekisho hid MAIL_PASSWORD], db: postgres\n", "stderr": "", "interrupted": false},
            "additionalContext": "sekisho: the call ran, and the secrets in its result are masked. Refer to them by name, \
                and never write a mask into a file.",
        }})
    );
}

#[test]
fn values_come_from_each_kind_of_secret_file() {
    let sandbox = Sandbox::new();
    let value = key("", 24);
    for (file, text, name) in [
        (".env", "export API_TOKEN='%' # ours\r\n", "API_TOKEN"),
        (".env.local", "\u{feff}SMTP_LOGIN=%\n", "SMTP_LOGIN"),
        (".env", "# Settings\0\rPORT=1\rAPI_TOKEN=%\rDEBUG=1\r", "API_TOKEN"),
        (".env", "# OLD_SECRET=%\n", "OLD_SECRET"),
        ("apps/api/.env", "DATABASE_URL=postgres://shop:%@db/shop\n", "DATABASE_URL"),
        (".env", "HOOK=https://chat.example.com/hooks/%\n", "HOOK"),
        (".env", "DB=Server=db;Password=%;Pooling=true\n", "DB"),
        (".env", "ACCOUNT_JSON='{\"id\": 1, \"client_secret\": \"%\"}'\n", "client_secret"),
        ("secrets.json", "{\"mail\":{\"apiKey\":\"%\"}}", "apiKey"),
        ("config/secrets.yml", "production:\n  secret_key_base: %\n", "secret_key_base"),
        (".env", "API_TOKEN\t=\t%\t# ours\n", "API_TOKEN"),
        (".env", "API_TOKEN=${API_TOKEN:-%}\n", "API_TOKEN"),
        (".env", "# MAILGUN=%\n", "MAILGUN"),
        (".env", "BASIC_AUTH=admin:%\n", "BASIC_AUTH"),
        (".env", "API_KEYS=[\"%\", \"other\"]\n", "API_KEYS"),
        (".env", "API_TOKEN:%\nPORT=1\n", "API_TOKEN"),
        (".env~", "API_TOKEN=%\n", "API_TOKEN"),
        ("secrets.yml", "api_token: >-\r\n  %\r\nport: 1\r\n", "api_token"),
        ("secrets.yml", "api_keys:\n  - %\n", "api_keys"),
        ("secrets.toml", "token = \"\"\"\n%\n\"\"\"\n", "token"),
        ("~/.m2/settings.xml", "<server><password>%</password></server>", "password"),
        ("config/master.key", "%\n", "password"),
        ("~/.aws/credentials", "[default]\naws_secret_access_key = %\n", "aws_secret_access_key"),
        ("~/.npmrc", "//registry.example.com/:_authToken=%\n", "_authToken"),
        ("~/.netrc", "machine example.com login me password %\n", "password"),
        ("~/.pgpass", "db:5432:*:shop:%\n", "password"),
        ("~/.git-credentials", "https://me:%@example.com\n", "password"),
        ("~/.config/gh/hosts.yml", "github.com:\n  oauth_token: %\n", "oauth_token"),
        ("~/.claude/.credentials.json", "{\"claudeAiOauth\":{\"accessToken\":\"%\"}}", "accessToken"),
    ] {
        let file = sandbox.write(file, text.replace('%', &value));
        assert_eq!(
            seen(&sandbox, "./show", &format!("<{value}>")),
            format!("<[sekisho hid {name}]>"),
            "{text}"
        );
        std::fs::remove_file(file).unwrap();
    }
    assert_eq!(seen(&sandbox, "./show", &value), value);

    let utf16 =
        format!("\u{feff}TOKEN={value}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    sandbox.write(".env", utf16);
    assert_eq!(seen(&sandbox, "./show", &value), "[sekisho hid TOKEN]");
}

#[test]
fn a_variable_with_a_secrets_name_or_a_password_in_its_address() {
    let sandbox = Sandbox::new();
    let [token, password, build] = [key("", 30), key("", 12), key("", 32)];
    let output = format!("{token} {password} {build}");
    let mut hook = sandbox.program(BINARY);
    hook.arg("hook").env("GITEA_TOKEN", &token).env("BUILD", &build);
    hook.env("REDIS_URL", format!("redis://:{password}@cache"));
    let call = printed("./show", &output).to_string().replace("/home/user", sandbox.home.to_str().unwrap());
    assert_eq!(
        stdout_in(&finish(&mut hook, call.as_bytes()), &output),
        format!("[sekisho hid GITEA_TOKEN] [sekisho hid REDIS_URL] {build}")
    );
}

#[test]
fn a_password_is_found_whether_or_not_its_address_encodes_it() {
    let sandbox = Sandbox::new();
    let word = key("", 10);
    sandbox.write(".env", format!("DATABASE_URL=postgres://shop:{word}%40%22x@db/shop\n"));
    let output = format!("{word}@\"x {word}%40%22x \"{word}@\\\"x\"");
    assert_eq!(seen(&sandbox, "./show", &output), "# # \"#\"".replace('#', "[sekisho hid DATABASE_URL]"));
}

#[test]
fn tokens_keys_and_passwords_are_known_by_their_shapes() {
    let sandbox = Sandbox::new();
    let lines = [key("", 64), key("M", 63), key("", 20) + "=="];
    let pem = |joint: &str| {
        ["-----BEGIN RSA PRIVATE KEY-----", &lines.join(joint), "-----END RSA PRIVATE KEY-----"].join(joint)
    };
    for (output, expected) in [
        (format!("+TOKEN={}\n", key("ghp_", 36)), "+TOKEN=[sekisho hid a GitHub token]\n"),
        (format!("\"a\\n{}\"", key("sk-ant-api03-", 90)), "\"a\\n[sekisho hid an Anthropic key]\""),
        (format!("\x1b[31m{}.", key("sk_live_", 24)), "\x1b[31m[sekisho hid a Stripe key]."),
        (format!("https://{}@host.org", key("", 40)), "https://[sekisho hid a token in a URL]@host.org"),
        (key("AKIA", 16).to_uppercase(), "[sekisho hid an AWS access key]"),
        (
            format!("https://me:{}@example.com/a.git", key("", 16)),
            "https://me:[sekisho hid a password in a URL]@example.com/a.git",
        ),
        (
            pem("\n"),
            "-----BEGIN RSA PRIVATE KEY-----\n[sekisho hid a private key]\n-----END RSA PRIVATE KEY-----",
        ),
        (
            pem("\\n"),
            "-----BEGIN RSA PRIVATE KEY-----\\[sekisho hid a private key]\\n-----END RSA PRIVATE KEY-----",
        ),
    ] {
        assert_eq!(seen(&sandbox, "./show", &output), expected.replace("\\[", "\\n["));
    }
}

#[test]
fn what_is_plain_public_or_committed_is_left_alone() {
    let (sandbox, _) = with_password();
    let id = key("", 24);
    let settings = [
        ("AWS_REGION", "eu-central-1"),
        ("APP_NAME", "MyShopFrontend2024"),
        ("MODEL", "claude-sonnet-4-5-20250929"),
        ("API_URL", "https://api.example.com/v1/orders"),
        ("STORAGE_KEY", "shop-settings"),
        ("JWT_SECRET", "change-me-in-production"),
        ("TOKEN_FILE", "/var/run/shop/token"),
        ("MAX_TOKENS", "100000000"),
        ("NEXT_PUBLIC_MAP_KEY", &id),
        ("OAUTH_CLIENT_ID", &id),
    ];
    sandbox.write(".env.local", String::from_iter(settings.map(|(name, value)| format!("{name}={value}\n"))));
    let others = [
        "postgres on 3000 with tulip-garden-42".into(),
        format!("ghp_{}", "x".repeat(36)),
        format!("ghp_{}", "1234567890".repeat(4)),
        format!("sha512-{}== task-{}", key("", 86), key("", 40)),
        "postgres://user:password@localhost/shop https://${USER}:${TOKEN}@host.org redis://app:app_pass_1@cache".into(),
        "password = request.form[\"password\"]\ntoken: parseToken(header)".into(),
        "if line == \"-----BEGIN PRIVATE KEY-----\" { return parse(line) }".into(),
        format!("apiKey: \"{}\",\nauthDomain: \"shop.firebaseapp.com\"", key("AIza", 35)),
    ];
    for output in settings.map(|(_, value)| value.to_owned()).into_iter().chain(others) {
        assert_eq!(sandbox.hook(&[], &printed("./show", &output)).stdout, "", "{output}");
    }
}

#[test]
fn a_committed_key_is_shown_only_to_a_call_that_names_its_file() {
    let (sandbox, _) = with_password();
    let text = format!("FAKE = '{}'\n", key("ghp_", 36));
    sandbox.write("tests/test_mask.py", &text);
    assert_ne!(seen(&sandbox, "cat tests/test_mask.py", &text), text);
    sandbox.git("add -A; commit -qm Test");
    assert_eq!(seen(&sandbox, "cd tests && head test_mask.py", &text), text);
    assert_ne!(seen(&sandbox, "git log -p", &text), text);
}

#[test]
fn programs_that_print_settings_are_masked_by_name() {
    let sandbox = Sandbox::new();
    let value = key("", 14);
    for (command, output, name) in [
        ("docker inspect db", "[{\"Config\": {\"Env\": [\"LANG=C\", \"DB_PASSWORD=%\"]}}]", "DB_PASSWORD"),
        ("docker compose config", "    environment:\n      JWT_SECRET: %\n", "JWT_SECRET"),
        ("terraform output -json", "{\"login\": {\n\"sensitive\": true,\n\"value\": \"%\"\n}}", "login"),
        ("pm2 env 0", "API_TOKEN: %\n", "API_TOKEN"),
        ("tail ~/.zshrc", "export DEPLOY_TOKEN=\"%\"\n", "DEPLOY_TOKEN"),
    ] {
        let masked = output.replace('%', &format!("[sekisho hid {name}]"));
        let output = output.replace('%', &value);
        assert_eq!(seen(&sandbox, command, &output), masked);
        assert_eq!(seen(&sandbox, "cat src/fixture.txt", &output), output);
    }
}

#[test]
fn lines_from_a_secret_file_that_is_gone_or_elsewhere_are_masked() {
    let (sandbox, _) = with_password();
    let value = key("", 14);
    for output in [
        "diff --git a/.env b/.env\n--- a/.env\n@@ -1 +0,0 @@\n-OLD_TOKEN=%\n",
        "../other/.env:2:OLD_TOKEN=%\n",
    ] {
        assert_eq!(
            seen(&sandbox, "./show", &output.replace('%', &value)),
            output.replace('%', "[sekisho hid OLD_TOKEN]")
        );
        let of_code = output.replace('%', &value).replace(".env", "test.sh");
        assert_eq!(seen(&sandbox, "./show", &of_code), of_code);
    }
}

#[test]
fn a_worktree_knows_the_secrets_of_the_main_checkout() {
    let (mut sandbox, password) = with_password();
    sandbox.git("worktree add -q --detach ../tree");
    sandbox.project = sandbox.path("~/tree");
    let mut call = printed("./show", &password);
    call["cwd"] = "/home/user/tree".into();
    assert_eq!(stdout_in(&sandbox.hook(&[], &call), &password), "[sekisho hid MAIL_PASSWORD]");
}

#[test]
fn outside_git_a_value_from_the_example_file_is_no_secret() {
    let (sandbox, value) = (Sandbox::new(), key("", 14));
    sandbox.write(".env", format!("TOKEN={value}\n"));
    assert_ne!(seen(&sandbox, "./show", &value), value);
    sandbox.write(".env.example", format!("TOKEN={value}\n"));
    assert_eq!(seen(&sandbox, "./show", &value), value);
}

#[test]
fn a_secret_file_that_appears_later_is_found_without_walking_the_project() {
    let (sandbox, _) = with_password();
    (0..40).for_each(|number| _ = sandbox.write(&format!("packages/{number}/src/index.js"), ""));
    assert_eq!(seen(&sandbox, "ls", "nothing"), "nothing");
    // Folders that are dated like the list are listed once more.
    std::thread::sleep(std::time::Duration::from_millis(30));
    assert_eq!(seen(&sandbox, "ls", "nothing"), "nothing");

    let [near, deep, deeper] = [21, 22, 23].map(|length| key("", length));
    sandbox.write("src/new/.env", format!("NEAR_TOKEN={near}\n"));
    assert_eq!(seen(&sandbox, "./show", &near), "[sekisho hid NEAR_TOKEN]");

    sandbox.write("packages/7/src/.env", format!("DEEP_TOKEN={deep}\n"));
    assert_eq!(seen(&sandbox, "cat out.txt", &deep), deep, "the project was walked");
    let line = format!("./packages/7/src/.env:1:DEEP_TOKEN={deep}");
    assert_eq!(seen(&sandbox, "grep -rn TOKEN .", &line), line.replace(&deep, "[sekisho hid DEEP_TOKEN]"));

    // The call that comes across this file also saves the list for another reason.
    sandbox.write("notes.md", "");
    sandbox.write("packages/9/src/.env", format!("DEEPER_TOKEN={deeper}\n"));
    assert_eq!(sandbox.attended(&bash(None, "./show")), "pass");
    assert_eq!(seen(&sandbox, "./show", &deeper), "[sekisho hid DEEPER_TOKEN]");
}

#[test]
fn each_tools_result_keeps_its_shape() {
    let (sandbox, password) = with_password();
    for (tool, input, result) in [
        (
            "Read",
            json!({"file_path": "a.local.yml"}),
            json!({"type": "text", "file": {"content": "%", "numLines": 1}}),
        ),
        ("Grep", json!({"pattern": "a"}), json!({"mode": "content", "filenames": [], "content": "a:%"})),
        ("mcp__db__query", json!({}), json!([{"type": "text", "text": "%"}])),
        ("Read", json!({}), json!("%")),
    ] {
        let with =
            |text: &str| serde_json::from_str::<Value>(&result.to_string().replace('%', text)).unwrap();
        let reply = sandbox.hook(&[], &finished(payload(None, tool, input), with(&password))).json();
        assert_eq!(reply["hookSpecificOutput"]["updatedToolOutput"], with("[sekisho hid MAIL_PASSWORD]"));
    }
}

#[test]
fn after_a_failed_command_the_person_is_told_and_the_log_says_so() {
    let (sandbox, password) = with_password();
    let mut failed = bash(None, "./show");
    failed["hook_event_name"] = "PostToolUseFailure".into();
    failed["error"] = format!("Exit code 1\n{password}").into();
    assert_eq!(
        sandbox.hook(&[], &failed).json()["systemMessage"],
        "sekisho: this call's result has shown the model the value of MAIL_PASSWORD from .env, since Claude Code lets \
         no hook mask it here. The user should change it."
    );
    let log = sandbox.run(&["log", "--verdict", "leak"]).stdout;
    assert!(log.contains("MAIL_PASSWORD") && !log.contains(&password), "{log}");
}

#[test]
fn masks_and_the_notice_of_a_loss_come_in_one_reply() {
    let (sandbox, password) = with_password();
    let note = sandbox.write("note.md", "only here\n");
    assert_eq!(sandbox.attended(&bash(None, "./tidy")), "pass");
    std::fs::remove_file(note).unwrap();
    let outcome = sandbox.hook(&[], &printed("./tidy", &password));
    assert_eq!(stdout_in(&outcome, ""), "[sekisho hid MAIL_PASSWORD]");
    assert!(outcome.json()["systemMessage"].as_str().unwrap().contains("removed note.md"), "{outcome:?}");
}

#[test]
fn a_result_that_cannot_be_searched_is_withheld() {
    let (sandbox, password) = with_password();
    let mut call = finished(bash(None, "./show"), format!("{password}{}", " ".repeat(33 << 20)).into());
    call["turn_id"] = "1".into();
    let reply = sandbox.hook(&["--host", "codex"], &call).json();
    assert_eq!(reply["decision"], "block");
    assert!(reply["reason"].as_str().unwrap().ends_with("has withheld it. The call did run."), "{reply}");
}

#[test]
fn only_the_person_marks_something_as_no_secret_or_turns_masking_off() {
    let (sandbox, password) = with_password();
    for policy in [
        "secrets.mask = false".into(),
        "secrets.public_names = ['MAIL_*']".into(),
        format!("secrets.public_values = ['{}*']", &password[..6]),
        "paths.not_secret = ['.env']".into(),
    ] {
        sandbox.write(".sekisho.toml", &policy);
        sandbox.policy("");
        assert_ne!(seen(&sandbox, "./show", &password), password, "{policy}");
        sandbox.policy(&policy);
        assert_eq!(seen(&sandbox, "./show", &password), password, "{policy}");
    }
}

#[test]
fn any_text_is_masked_without_a_panic() {
    let (sandbox, password) = with_password();
    let pieces = [
        "=",
        ":",
        "\"",
        "'",
        "\\",
        "\n",
        " ",
        "é",
        "😀",
        "://",
        "@",
        "%",
        "\0",
        "\x1b[",
        "LS0tLS1CRUdJTi",
        "{",
        "value",
        "TOKEN",
        "sk-",
        "AKIA",
        "SG.",
        "-----BEGIN ",
        "PRIVATE KEY",
        "-----END",
        "[sekisho hid ",
        &key("", 45),
        &password,
    ];
    let mut random = fastrand::Rng::with_seed(23);
    for _ in 0..20 {
        let output = String::from_iter((0..3_000).map(|_| random.choice(pieces).unwrap()));
        sandbox.write(".env.local", output.replace(&password, ""));
        let seen = seen(&sandbox, "docker inspect db", &output);
        assert!(!seen.contains(&password) && !seen.contains("withheld"));
    }
}

#[test]
fn passwords_in_settings_are_secrets_where_git_ignores_the_file() {
    let value = key("k7", 22);
    for (file, text, name) in [
        ("terraform.tfvars", "db_password = \"%\"\n", "db_password"),
        ("local.settings.json", "{\"Values\": {\"Storage\": \"AccountName=a;AccountKey=%\"}}", "Storage"),
        ("android/key.properties", "storePassword=%\r\n", "storePassword"),
        ("config/database.yml", "production:\n  password: %\n", "password"),
        ("wp-config.php", "<?php\ndefine( 'DB_PASSWORD', '%' );\n", "DB_PASSWORD"),
        ("local_settings.py", "SECRET_KEY = '%'\n", "SECRET_KEY"),
        ("include/secrets.h", "#define WIFI_PASSWORD \"%\"\n", "WIFI_PASSWORD"),
        ("Web.config", "<add key=\"ApiKey\" value=\"%\" />\n", "ApiKey"),
        (".mcp.json", "{\"mcpServers\": {\"a\": {\"env\": {\"API_KEY\": \"%\"}}}}", "API_KEY"),
        ("secrets/db_password.txt", "%\n", "password"),
    ] {
        for (ignored, expected) in [(file, format!("[sekisho hid {name}]")), ("", value.clone())] {
            let sandbox = Sandbox::new();
            sandbox.git("init -q");
            sandbox.write(".gitignore", ignored);
            sandbox.write(file, text.replace('%', &value));
            assert_eq!(seen(&sandbox, "./show", &value), expected, "{file}");
            assert_eq!(sandbox.attended(&bash(None, &format!("cat {file}"))), "pass");
        }
    }
}

#[test]
fn code_and_plain_values_in_ignored_settings_are_left_alone() {
    let (sandbox, _) = with_password();
    sandbox.write(".gitignore", "*local*\ndist\n");
    for (file, text) in [
        ("local_settings.py", "token = OAuth2PasswordBearer(url)\nKEYS = ['API_TOKEN', 'OAUTH2_SECRET']\n"),
        ("config.local.js", "password: process.env.DB_PASSWORD_V2,\napiKey: `${KEY_2}`,\n"),
        ("app.local.yml", "password_hasher: pbkdf2_sha256\nforgot_password: ForgotPasswordPage\n"),
        (
            "a.local.json",
            "{\"token_endpoint\": \"https://id.acme.io/9f1c2b7e4d3a/oauth2\", \"secret\": \"S3_SECRET\"}",
        ),
        ("b.local.json", "{\"token_expiry\": \"2031-12-05T10:20:30Z\"}"),
        ("local.py", "TOKEN_PREFIX = 'k8s-aws-v1.'\n_SECRET_NAMESPACE = 'oauth2client:secrets#ns'\n"),
        ("auth.local.py", "{'X-Amz-Credential': '%s/%s/aws4_request' % scope}\n"),
        ("dist/config.json", "{\"apiKey\": \"Xk29fLq83mZp71Vb\"}"),
    ] {
        sandbox.write(file, text);
        assert_eq!(seen(&sandbox, "./show", text), text);
    }
}

#[test]
fn the_secrets_of_the_places_that_a_call_goes_to_are_masked() {
    let value = key("k7", 22);
    for (command, file, text) in [
        ("cd ../api && make show", "~/api/.env", "API_TOKEN=%\n"),
        ("grep -rh TOKEN ~/api", "~/api/.env", "API_TOKEN=%\n"),
        ("grep export ~/.*rc", "~/.zshrc", "export API_TOKEN=%\n"),
        ("cat ~/.claude.json", "~/.claude.json", "{\"env\": {\"API_TOKEN\": \"%\"}}"),
        ("cat ~/.config/fish/conf.d/keys.fish", "~/.config/fish/conf.d/keys.fish", "set -gx API_TOKEN %\n"),
    ] {
        let (sandbox, _) = with_password();
        sandbox.write(file, text.replace('%', &value));
        assert_eq!(seen(&sandbox, command, &value), "[sekisho hid API_TOKEN]", "{command}");
    }
}

#[test]
fn a_value_is_masked_in_base64_cut_short_and_broken_up() {
    let (sandbox, password) = with_password();
    let encoded = |text: String| BASE64_STANDARD_NO_PAD.encode(text.as_bytes());
    let (start, end) = password.split_at(5);
    for shown in [
        encoded(password.clone()),
        encoded(format!("api:{password}")),
        encoded(format!("me:{password}\n")),
        password[..14].into(),
        format!("{start}\x1b[m\x1b[K{end}"),
        Vec::from_iter(password.chars().map(String::from)).join("\0"),
    ] {
        let output = format!("é \x1b[1m: {shown}…");
        assert_eq!(seen(&sandbox, "./show", &output), "é \x1b[1m: [sekisho hid MAIL_PASSWORD]…", "{shown:?}");
    }
    for other in [format!("{}...", &password[..6]), format!("{}0000", &password[..14]), encoded(key("", 30))]
    {
        assert_eq!(seen(&sandbox, "./show", &other), other);
    }
}

#[test]
fn a_private_key_is_masked_without_its_header() {
    let sandbox = Sandbox::new();
    let lines = ["A", "B", "C"].map(|start| key(start, 63));
    let pem = |kind: &str| format!("-----BEGIN {kind}-----\n{}\n-----END {kind}-----", lines.join("\n"));
    let encoded = |kind| BASE64_STANDARD.encode(pem(kind).as_bytes());
    assert_eq!(seen(&sandbox, "./show", &encoded("PRIVATE KEY")), "[sekisho hid a private key]");
    assert_eq!(seen(&sandbox, "./show", &encoded("CERTIFICATE")), encoded("CERTIFICATE"));
    sandbox.write(".env", format!("JWT=\"{}\"\nPORT=1\n", pem("PRIVATE KEY")));
    assert_eq!(
        seen(&sandbox, "grep -rB2 PORT .", &format!(".env-{}", lines[2])),
        ".env-[sekisho hid PRIVATE_KEY]"
    );
}

#[test]
fn the_lines_that_a_search_shows_of_a_keys_file_are_masked() {
    let lines = ["A", "B", "C"].map(|start| key(start, 63));
    for (file, kind, is_masked) in [
        ("deploy/key.pem", "PRIVATE KEY", true),
        ("~/.ssh/id_rsa", "RSA PRIVATE KEY", true),
        ("site.pem", "CERTIFICATE", false),
    ] {
        let (sandbox, _) = with_password();
        sandbox.write(file, format!("-----BEGIN {kind}-----\n{}\n-----END {kind}-----\n", lines.join("\n")));
        for line in &lines {
            let expected = if is_masked { "[sekisho hid PRIVATE_KEY]" } else { line };
            assert_eq!(seen(&sandbox, "./search", &format!("{file}:{line}")), format!("{file}:{expected}"));
        }
    }
}

#[test]
fn a_password_with_a_run_of_digits_is_no_placeholder() {
    for (value, is_masked) in [
        ("Maple123456!x", true),
        ("Admin123456!", false),
        ("Abcd123456", false),
        ("apikey123456", false),
        ("sk-live-123456", false),
    ] {
        let (sandbox, _) = with_password();
        sandbox.write(".env", format!("DB_PASSWORD={value}\n"));
        assert_eq!(seen(&sandbox, "./show", value) != value, is_masked, "{value}");
    }
}
