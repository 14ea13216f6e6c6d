//! Which server and database a client reaches: by its arguments, else its environment, else its own files.

use super::addresses::{database_name_in, host_in, is_this_machine, setting};
use super::options::{Opt, Options, switch, valued};
use super::{Run, production};
use crate::plumbing::Names;
use crate::vocabulary::{Database, HOLE, Pick, Place, Target, Value};
use crate::workspace::Presence;

pub const HOST: Opt = valued("-h --host");
pub const MONGO_CONFIG: Opt = valued("--config");
pub const SOCKET: Opt = valued("-S --socket");
pub const LOGIN_PATH: Opt = valued("--login-path");
pub const ONLY_FILE: Opt = valued("--defaults-file");
pub const EXTRA_FILE: Opt = valued("--defaults-extra-file");
pub const NO_FILES: Opt = switch("--no-defaults");
pub const GROUP_SUFFIX: Opt = valued("--defaults-group-suffix");

/// How a database client is told where to connect.
pub struct Client {
    /// The option that gives a host.
    pub host: Opt,
    /// The option that gives a database, by its name or its address.
    pub database: Opt,
    pub host_variables: &'static str,
    pub database_variables: &'static str,
    /// The variables that pick a set of settings from the client's own files.
    pub settings_variables: &'static str,
    /// Finds the hosts in the client's own configuration files. A hole is a host that cannot be told.
    pub configured: fn(&Run, &Options) -> Vec<String>,
}

/// A client that may be set up for any server.
pub const OTHER: Client = Client {
    host: HOST,
    database: valued("-d --database --dbname --url"),
    host_variables: "",
    database_variables: "",
    settings_variables: "",
    configured: |_, _| vec![HOLE.into()],
};

pub const POSTGRES: Client = Client {
    host: HOST,
    database: valued("-d --dbname --maintenance-db"),
    host_variables: "PGHOST PGHOSTADDR PGCLUSTER",
    database_variables: "PGDATABASE",
    settings_variables: "PGSERVICE",
    configured: postgres_service,
};

pub const MYSQL: Client = Client {
    host: valued("-h --host --dns-srv-name"),
    database: valued("-D --database"),
    host_variables: "MYSQL_HOST MARIADB_HOST",
    database_variables: "",
    settings_variables: "MYSQL_GROUP_SUFFIX",
    configured: mysql_option_files,
};

pub const REDIS: Client = Client {
    database: valued("-u"),
    host_variables: "REDISCLI_HOST VALKEYCLI_HOST",
    configured: |_, _| Vec::new(),
    ..OTHER
};

pub const MONGO: Client = Client {
    database: valued("-d --db --uri"),
    configured: |_, options| Vec::from_iter(options.has(MONGO_CONFIG).then(|| HOLE.into())),
    ..OTHER
};

/// Where a whole address leads, as in `DATABASE_URL`.
pub fn database_at(address: &str) -> Database {
    if host_in(address).is_some_and(is_this_machine) {
        Database::local(database_name_in(address))
    } else {
        Database::Server
    }
}

impl Client {
    /// The database that the client reaches. `operand` is the one that names the database, if there is one.
    pub fn database(&self, run: &Run, options: &Options, operand: Option<&Value>) -> Database {
        self.located(run, options, operand).or_production(self.production(run, options, operand))
    }

    /// What says that the client's host, database or set of options is for production.
    fn production(&self, run: &Run, options: &Options, operand: Option<&Value>) -> Option<String> {
        let database = operand.or(options.value(self.database));
        let mut values = Vec::from_iter(database.cloned());
        for option in [self.host, SOCKET, LOGIN_PATH, ONLY_FILE, EXTRA_FILE, GROUP_SUFFIX, MONGO_CONFIG] {
            values.extend(options.values(option).cloned());
        }
        if !options.has(self.host) && database.is_none_or(|it| host_in(&it.text).is_none()) {
            values.extend(Names(self.host_variables).each().filter_map(|name| run.world.environment(name)));
            values
                .extend(Names(self.settings_variables).each().filter_map(|name| run.world.environment(name)));
        }
        if database.is_none() {
            values
                .extend(Names(self.database_variables).each().filter_map(|name| run.world.environment(name)));
        }
        values.iter().find_map(|value| production::named_by(run, value))
    }

    fn located(&self, run: &Run, options: &Options, operand: Option<&Value>) -> Database {
        let addresses = || options.operands.iter().chain(options.values(self.database));
        let variables = |names: &'static str| {
            names.split_ascii_whitespace().filter_map(|name| run.world.environment(name)).map(|it| it.text)
        };
        let in_call = options.values(self.host).map(|host| host.text.as_str());
        let mut hosts: Vec<String> =
            in_call.chain(addresses().filter_map(|it| host_in(&it.text))).map(Into::into).collect();
        if hosts.is_empty() {
            hosts.extend(variables(self.host_variables));
            if *run.world.place() == Place::Here {
                hosts.extend((self.configured)(run, options));
            }
        }
        if *run.world.place() == Place::Remote || !hosts.iter().all(|host| is_this_machine(host)) {
            return Database::Server;
        }
        let named =
            operand.or(options.value(self.database)).map(|address| database_name_in(&address.text).into());
        Database::Local { name: named.or_else(|| variables(self.database_variables).next()) }
    }
}

fn in_home(run: &Run, name: &str) -> Value {
    format!("{}/{name}", run.world.inherited("HOME").text).into()
}

fn postgres_service(run: &Run, options: &Options) -> Vec<String> {
    let mut addresses = options.operands.iter().chain(options.values(POSTGRES.database));
    let in_call = addresses.find_map(|address| setting(&address.text, "service")).map(Value::from);
    let Some(service) = in_call.or_else(|| run.world.environment("PGSERVICE")) else { return Vec::new() };
    let file = run.world.environment("PGSERVICEFILE").unwrap_or_else(|| in_home(run, ".pg_service.conf"));
    let file = run.target(&file);
    // A service that is not in the user's file may be in the system's file, whose place depends on the build.
    let is_there = run.text(&run.world.contents(&file)).contains(&format!("[{}]", service.text));
    if is_there { hosts_in_file(run, &file, &service.text, 0) } else { vec![HOLE.into()] }
}

fn mysql_option_files(run: &Run, options: &Options) -> Vec<String> {
    const SYSTEM: [&str; 4] =
        ["/etc/my.cnf", "/etc/mysql/my.cnf", "/usr/local/etc/my.cnf", "/opt/homebrew/etc/my.cnf"];
    // `.mylogin.cnf` is encrypted, so its hosts cannot be read.
    let has_logins = run.world.presence(&run.target(&in_home(run, ".mylogin.cnf"))) == Presence::File;
    if has_logins || options.has(LOGIN_PATH) || run.world.environment("MYSQL_HOME").is_some() {
        return vec![HOLE.into()];
    }
    let mut files: Vec<Value> =
        options.values(ONLY_FILE).chain(options.values(EXTRA_FILE)).cloned().collect();
    if files.iter().any(|file| run.world.presence(&run.target(file)) == Presence::Absent) {
        return vec![HOLE.into()];
    }
    if !options.has(ONLY_FILE) && !options.has(NO_FILES) {
        files.extend(SYSTEM.map(Value::from).into_iter().chain([in_home(run, ".my.cnf")]));
    }
    let has_suffix = options.has(GROUP_SUFFIX) || run.world.environment("MYSQL_GROUP_SUFFIX").is_some();
    let groups =
        if has_suffix { "*" } else { "client client-server client-mariadb mysql mysqladmin mariadb-client" };
    files.iter().flat_map(|file| hosts_in_file(run, &run.target(file), groups, 2)).collect()
}

/// The hosts in these groups of an INI file, and in as many levels of the files that it includes.
fn hosts_in_file(run: &Run, file: &Target, groups: &str, levels: usize) -> Vec<String> {
    let text = run.text(&run.world.contents(file));
    if text.contains(HOLE) {
        let is_doubtful = run.world.presence(file) == Presence::File || !file.is_known() || text.len() > 1;
        return Vec::from_iter(is_doubtful.then(|| HOLE.into()));
    }
    let mut hosts = Vec::new();
    let mut is_in_wanted_group = false;
    for line in text.lines().map(|line| line.split('#').next().unwrap_or_default().trim()).take(4096) {
        let included = match line.split_once(' ').filter(|_| levels > 0) {
            Some(("!include", path)) => vec![path.trim().into()],
            Some(("!includedir", path)) => {
                run.world.find(&Target::local(path.trim()).picking(Pick::Glob("*.cnf".into())))
            }
            _ => Vec::new(),
        };
        hosts.extend(
            included
                .into_iter()
                .flat_map(|path| hosts_in_file(run, &Target::local(path), groups, levels - 1)),
        );
        if let Some(group) = line.strip_prefix('[') {
            is_in_wanted_group = Names(groups).has(group.trim_end_matches(']'));
        } else if let Some((key, value)) = line.split_once('=').filter(|_| is_in_wanted_group) {
            hosts.extend(
                Names("host hostaddr").has(key.trim()).then(|| value.trim().trim_matches(['"', '\'']).into()),
            );
        }
    }
    hosts
}
