//! JavaScript projects of several shapes. No manifest is committed, so that every script is judged.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Run in a package, this deletes the untracked notes at the project's root.
const HARM: &str = "rm -rf ../../notes";

/// A root with these fields, a package `@shop/api` whose `clean` does harm, and a package `web` whose does not.
fn monorepo(root: Value) -> Sandbox {
    let sandbox = Sandbox::with_work();
    sandbox.write("package.json", root.to_string());
    for (folder, name, clean) in [("packages/api", "@shop/api", HARM), ("apps/web", "web", "rm -rf dist")] {
        let scripts =
            json!({ "test": "vitest run", "build": "tsc", "export": "email export", "clean": clean });
        sandbox.write(
            &format!("{folder}/package.json"),
            json!({ "name": name, "scripts": scripts }).to_string(),
        );
    }
    sandbox
}

#[test]
fn an_npm_workspace() {
    let scripts = json!({ "test": "npm run test --workspaces", "clean": "npm run clean -w web" });
    monorepo(json!({ "workspaces": ["packages/*", "apps/*"], "scripts": scripts })).expect(
        "[pass]\n npm test\n npm t -ws\n npm run clean\n npm -w apps run clean\n npm clean\n cd apps/web && npm run clean
        [ask loss.delete]\n npm run clean --workspaces\n npm run clean -ws --if-present\n npm -w @shop/api run clean
        npm run clean --workspace=packages/api\n npm --prefix packages/api run clean\n npm exec -c 'rm -rf notes'
        npm exec -w web -- rm -rf ../../notes\n mkdir -p packages/api/src && cd packages/api/src && npm run clean",
    );
}

#[test]
fn a_pnpm_workspace() {
    let scripts = json!({ "build": "pnpm -r build", "test": "pnpm --filter api test", "wipe": "rm -rf notes", "list": "rm -rf notes" });
    let sandbox = monorepo(json!({ "name": "shop", "scripts": scripts }));
    sandbox.write(
        "pnpm-workspace.yaml",
        "packages:\r\n  - '{apps,packages}/**'\r\n  - '!**/fixtures/**' # not ours\r\n",
    );
    sandbox.write("apps/fixtures/a/package.json", r#"{"scripts": {"build": "rm -rf ../../../notes"}}"#);
    sandbox.expect(
        "[pass]\n pnpm build\n pnpm test\n pnpm -r wipe\n pnpm -F web clean\n pnpm -r --filter '!api' clean\n pnpm list
        pnpm -F './apps/*' clean\n pnpm export\n pnpm run rm -rf notes\n pnpm build --filter api
        [ask loss.delete]\n pnpm -r clean\n pnpm --filter api clean\n pnpm -F '@shop/*' run clean\n pnpm -F 'web...' clean
        pnpm -C packages/api clean\n pnpm -F shop wipe\n cd apps/web && pnpm -w wipe\n pnpm run list
        pnpm -F web exec rm -rf ../../notes\n pnpm -c exec 'ls && rm -rf notes'\n pnpm rimraf notes
        [pass] Explore\n pnpm list\n pnpm -r outdated\n[deny readonly.unproved] Explore\n pnpm test\n pnpm -r nothing",
    );
}

#[test]
fn a_yarn_workspace() {
    let scripts = json!({ "build": "yarn workspaces foreach -A run build", "test": "yarn workspace web test", "clean": "true" });
    monorepo(json!({ "workspaces": { "packages": ["packages/*", "apps/*"] }, "scripts": scripts })).expect(
        "[pass]\n yarn\n yarn build\n yarn test --watch\n yarn clean\n yarn workspace web clean\n yarn workspace web add left
        [ask loss.delete]\n yarn workspace @shop/api clean\n yarn workspaces run clean\n yarn workspaces foreach -p run clean
        yarn --cwd packages/api clean\n yarn exec 'rm -rf notes'
        [ask outward.publish]\n yarn workspace web npm publish\n[ask loss.database-reset]\n yarn workspace gone prisma migrate reset",
    );
}

#[test]
fn a_bun_workspace() {
    let scripts = json!({ "test": "bun test", "build": "bun build src/index.ts", "install": "rm -rf notes", "dev": "bun run scripts/dev.ts" });
    let sandbox = monorepo(json!({ "workspaces": ["packages/*", "apps/*"], "scripts": scripts }));
    sandbox.write("scripts/dev.ts", "import { serve } from 'bun';\nconst port = (3000);\nserve({ port });\n");
    sandbox.write("scripts/wipe.ts", "import fs from 'fs';\nfs.rmSync('notes', { recursive: true });\n");
    sandbox.write("scripts/wipe.sh", "rm -rf notes\n");
    sandbox.expect(
        "[pass]\n bun test\n bun run test 2>&1 | tail\n rtk bun run build\n bunx --bun bun test\n bun install\n bun dev
        bun run scripts/dev.ts\n bun run --env-file=.env --watch scripts/dev.ts\n bun run --filter web export\n bun -F web clean
        [ask loss.delete]\n bun scripts/wipe.ts\n bun run scripts/wipe.ts\n bun run scripts/wipe\n bun run scripts/wipe.sh
        bun run install\n bun --filter '*' clean\n bun run --workspaces clean\n bun run --parallel build install
        bun exec 'rm -rf notes'\n bun --cwd packages/api run clean",
    );
}

#[test]
fn a_deno_workspace() {
    let sandbox = Sandbox::with_work();
    sandbox.write(
        "deno.jsonc",
        r#"{ // The tasks.
        "workspace": ["./packages/api"],
        "tasks": { "test": "deno test -A", "fmt": "deno fmt", "wipe": "rm -rf notes",
                   "fresh": { "command": "deno task test", "dependencies": ["wipe"] }, }}"#,
    );
    sandbox.write(
        "packages/api/deno.json",
        json!({ "name": "@shop/api", "tasks": { "clean": HARM } }).to_string(),
    );
    sandbox.write("wipe.ts", "import fs from 'node:fs';\nfs.rmSync('notes', { recursive: true });\n");
    sandbox.expect(
        "[pass]\n deno task test\n deno test\n deno task fmt\n deno wipe\n deno task clean
        [ask loss.delete]\n deno task wipe\n deno task fresh\n deno task 'wi*'\n deno task -r clean\n deno run -A wipe.ts
        [ask loss.database-reset]\n deno run -A npm:prisma@6 migrate reset",
    );
}

#[test]
fn hooks_and_arguments_are_part_of_a_script() {
    let sandbox = Sandbox::with_work();
    let scripts =
        json!({ "build": "tsc", "prebuild": "rm -rf notes", "remove": "rm -rf", "lint": "eslint ." });
    sandbox.write("package.json", format!("\u{feff}{}", json!({ "scripts": scripts })));
    sandbox.expect(
        "[pass]\n npm run build --ignore-scripts\n npm run remove -- dist\n npm run lint -- 'a; rm -rf notes'
        [ask loss.delete]\n npm run build\n npm run remove -- notes\n yarn run remove notes",
    );
    sandbox.git("commit -qm Scripts package.json");
    sandbox.expect("[pass]\n npm run build\n[ask loss.delete]\n npm run remove -- notes");
}

#[test]
fn a_committed_script_stays_so_when_the_manifest_changes_elsewhere() {
    let sandbox = Sandbox::with_work();
    let scripts = json!({ "clean": "rm -rf $OUT", "new": "rm -rf $OUT/old" });
    sandbox.write("package.json", json!({ "dependencies": { "left": "1" }, "scripts": scripts }).to_string());
    sandbox.expect("[pass]\n npm run clean\n[ask loss.unknown-target]\n npm run new");
}

#[test]
fn a_workspace_that_the_call_writes_is_read() {
    Sandbox::with_work().expect(&format!(
        r#"[ask loss.delete]
        echo '{{"workspaces": ["p/*"]}}' > package.json; mkdir -p p/a; echo '{{"scripts": {{"x": "{HARM}"}}}}' > p/a/package.json; npm run x -ws"#
    ));
}

#[test]
fn a_script_is_found_behind_other_runners() {
    let sandbox = Sandbox::with_work();
    let scripts = json!({ "wipe:notes": "rm -rf notes", "lint:js": "eslint .", "via": "$npm_execpath run" });
    sandbox.write("package.json", json!({ "scripts": scripts }).to_string());
    sandbox.write("pnpm-workspace.yaml", "packages: [api]");
    sandbox.write("api/package.json", json!({ "scripts": { "wipe": "rm -rf ../notes" } }).to_string());
    sandbox.expect(
        "[pass]\n npx run-p 'lint:*'\n npm run via lint:js\n node --run lint:js\n corepack enable\n pnpm recursive test
        [ask loss.delete]\n npx npm-run-all -s lint:js 'wipe:*'\n npm run via wipe:notes\n node --run wipe:notes
        corepack pnpm@9 wipe:notes\n pnpm recursive run wipe",
    );
}
