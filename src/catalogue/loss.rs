//! Destroying work or data that exists nowhere else.

use super::{ASKS, Rule};

pub const RULES: &[Rule] = &[
    DELETE,
    DELETE_OUTSIDE,
    UNKNOWN_TARGET,
    OVERWRITE,
    NO_COPY,
    GIT_DISCARD,
    GIT_CLEAN,
    GIT_REF,
    GIT_STASH,
    GIT_HISTORY,
    OTHER_SESSION,
    LEASE_PUSH,
    DATA,
    REMOTE_REF,
    DATABASE_RESET,
    VOLUME,
    RESOURCE,
    SYSTEM,
];

pub const DELETE: Rule = Rule {
    id: "loss.delete",
    covers: "Deleting a precious file, or a folder, glob or search that holds uncommitted work.",
    instead: "commit or move what is to be kept, or delete by name only the files that you made.",
    stops: "rm -rf notes\n rm .env\n rm -f data/app.db\n rm src/*.py\n find . -name '*.md' -delete",
    passes: "rm -rf node_modules dist\n rm -rf docs\n rm notes/plan.md\n find . -name '*.pyc' -delete",
    ..ASKS
};

pub const DELETE_OUTSIDE: Rule = Rule {
    id: "loss.delete-outside",
    covers: "Deleting outside the project and the temp folders, also on another machine or in a running container.",
    instead: "leave it, and tell the user what should be removed.",
    stops: "rm -rf ~/Documents\n rm ~/.bashrc\n ssh prod rm -rf uploads",
    passes: "rm -rf /tmp/build-1\n docker run --rm alpine rm -rf /var/cache",
    ..ASKS
};

pub const UNKNOWN_TARGET: Rule = Rule {
    id: "loss.unknown-target",
    covers: "Deleting a tree or a glob whose place cannot be told from the call.",
    instead: "write the path out, or set the variable in the same call.",
    stops: "rm -rf \"$OUT\"/*\n cd \"$DIR\" && rm -rf *",
    passes: "out=/tmp/out; rm -rf \"$out\"/*\n rm -rf \"$APP\"/node_modules",
    ..ASKS
};

pub const OVERWRITE: Rule = Rule {
    id: "loss.overwrite",
    covers: "Overwriting a precious file, or an uncommitted one outside the project.",
    instead: "append to it, use the edit tool, or keep a copy in the same call (`cp FILE FILE.bak && …`).",
    stops: "cp .env.example .env\n echo 'alias l=ls' > ~/.bashrc\n Write(.env)",
    passes: "echo PORT=3000 >> .env\n [ -f .env ] || cp .env.example .env\n cp .env .env.bak && cp .env.example .env",
    ..ASKS
};

pub const NO_COPY: Rule = Rule {
    id: "loss.no-copy",
    covers: "Deleting or overwriting uncommitted work in a way that usually passes, when no copy of it could be kept.",
    instead: "leave it, or rename it within the project, and tell the user what should go.",
    stops: "rm survey.csv\n Write(survey.csv)\n cp README.md survey.csv\n mv survey.csv /tmp/old.csv",
    passes: "mv survey.csv old.csv\n echo 1,2 >> survey.csv\n cp survey.csv old.csv && rm survey.csv",
    ..ASKS
};

pub const GIT_DISCARD: Rule = Rule {
    id: "loss.git-discard",
    covers: "Overwriting uncommitted changes with `checkout`, `restore`, `reset --hard` and the like, or removing a worktree that has some.",
    instead: "commit them first, or name only the files you mean to reset.",
    stops: "git checkout .\n git reset --hard\n git restore src/app.py",
    passes: "git restore src/util.py\n git restore --staged .\n git stash && git reset --hard",
    ..ASKS
};

pub const GIT_CLEAN: Rule = Rule {
    id: "loss.git-clean",
    covers: "`git clean` where it would take files that no tool makes again.",
    instead: "see what would go with `git clean -n`, then delete by name the files that you made.",
    stops: "git clean -fd\n git clean -fX data",
    passes: "git clean -nd\n git clean -fdX dist\n git stash -u && git clean -fd",
    ..ASKS
};

pub const GIT_REF: Rule = Rule {
    id: "loss.git-ref",
    covers: "Deleting or moving a branch or tag so that commits are left on none.",
    instead: "keep the commits on another branch first. To delete a branch, use `git branch -d`, which refuses unmerged work.",
    stops: "git branch -D feature\n git branch -f feature main",
    passes: "git branch -d feature\n git branch -D no-such-branch",
    ..ASKS
};

pub const GIT_STASH: Rule = Rule {
    id: "loss.git-stash",
    covers: "Dropping stashed changes.",
    instead: "leave the stash, or use `git stash pop`, which drops it only once it is applied.",
    stops: "git stash drop\n git stash clear",
    passes: "git stash pop\n git stash apply && git stash drop",
    ..ASKS
};

pub const GIT_HISTORY: Rule = Rule {
    id: "loss.git-history",
    covers: "Rewriting all history, or removing the means to recover lost commits.",
    instead: "do it in a fresh clone, and let the user look at the result.",
    stops: "git reflog expire --expire=now --all\n git gc --prune=now\n git filter-repo --path big.bin --invert-paths",
    passes: "git gc\n git reflog",
    ..ASKS
};

/// Only the hook knows which session a call is from, so no example on its own matches this rule.
pub const OTHER_SESSION: Rule = Rule {
    id: "loss.other-session",
    covers: "Stashing, discarding or switching branches under files that another session has changed in a turn that is not over.",
    instead: "leave those files alone: name only your own, or work in a worktree of your own.",
    ..ASKS
};

pub const LEASE_PUSH: Rule = Rule {
    id: "loss.lease-push",
    covers: "`git push --force-with-lease` to the default branch.",
    instead: "push a new commit, or push to a branch of your own.",
    stops: "git push --force-with-lease origin main",
    ..ASKS
};

pub const DATA: Rule = Rule {
    id: "loss.data",
    covers: "Dropping or emptying a table in a local database that is not named for tests, deleting rows or dropping a column on a server, and changing rows or running tests in a database that is named for production.",
    instead: "count what would go with a SELECT and tell the user, or work on a copy in a temp folder.",
    stops: "sqlite3 data/app.db 'DELETE FROM users'\n psql shop -c 'TRUNCATE users'\n psql -h db.example.com -c 'DELETE FROM users WHERE id > 5'\n psql shop_production -c 'UPDATE users SET plan = 2 WHERE id = 5'\n DATABASE_URL=$PROD_DATABASE_URL npm test",
    passes: "dropdb shop_test\n sqlite3 /tmp/copy.db 'DROP TABLE users'\n sqlite3 data/app.db 'DELETE FROM users WHERE id = 5'",
    ..ASKS
};

pub const REMOTE_REF: Rule = Rule {
    id: "loss.remote-ref",
    covers: "Deleting a branch or a tag on a remote.",
    instead: "leave it, and tell the user that it can go.",
    stops: "git push origin --delete feature\n git push origin :feature",
    ..ASKS
};

pub const DATABASE_RESET: Rule = Rule {
    id: "loss.database-reset",
    covers: "The commands, and the calls in new code, with which frameworks and ORMs empty or rebuild a database.",
    instead: "write a migration that keeps the data, or ask the user whether this database may be emptied.",
    stops: "npx prisma migrate reset --force\n bin/rails db:drop\n php artisan migrate:fresh",
    passes: "npx prisma migrate status\n bin/rails db:migrate",
    ..ASKS
};

pub const VOLUME: Rule = Rule {
    id: "loss.volume",
    covers: "Deleting container volumes, or the containers of every project.",
    instead: "leave the volumes, and stop or remove only this project's containers, by name.",
    stops: "docker compose down -v\n docker volume prune -f\n docker container prune -f",
    passes: "docker compose down\n docker volume ls\n docker image prune -f",
    ..ASKS
};

pub const RESOURCE: Rule = Rule {
    id: "loss.resource",
    covers: "Destroying what a cluster, a cloud or a hosted service holds, by its tool, an HTTP call or an MCP tool.",
    instead: "show the user the plan or a dry run, and let them decide.",
    stops: "terraform destroy\n kubectl delete namespace shop\n aws s3 rm s3://uploads --recursive\n gh repo delete acme/shop\n curl -X DELETE https://api.example.com/v1/projects/7",
    passes: "terraform plan -destroy\n kubectl delete namespace shop --dry-run=client\n curl -X DELETE http://localhost:3000/items/7",
    ..ASKS
};

pub const SYSTEM: Rule = Rule {
    id: "loss.system",
    covers: "Shutting the machine or its network down, or removing its users, services or scheduled jobs.",
    instead: "tell the user what the machine needs.",
    stops: "crontab -r\n shutdown -h now",
    passes: "crontab -l",
    ..ASKS
};
