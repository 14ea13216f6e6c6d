//! Whether short Python or JavaScript uses nothing but a small list of reading calls.

use super::tokens::{Token, arguments, until};
use crate::plumbing::Names;
use crate::programs::Language;
use crate::vocabulary::HOLE;

const PYTHON_MODULES: Names = Names(
    "json sys re os path pathlib glob fnmatch collections itertools functools math statistics \
    datetime time string textwrap pprint csv hashlib base64 ast tomllib yaml shlex difflib unicodedata platform typing \
    decimal struct urllib parse html __future__",
);

/// Python reaches everything through attributes, so each one must be known.
const PYTHON_NAMES: Names = Names(
    "load loads dump dumps safe_load safe_load_all JSONDecodeError JSONDecoder raw_decode stdin stdout \
    stderr argv exit version version_info executable platform prefix buffer read readline readlines read_text read_bytes write \
    flush close seek tell open get items keys values append extend insert pop add update setdefault sort reverse copy index \
    count discard union intersection difference most_common split rsplit splitlines strip lstrip rstrip join format lower \
    upper title capitalize casefold startswith endswith find rfind partition rpartition removeprefix removesuffix encode \
    decode ljust rjust center zfill is* hex match search findall finditer fullmatch sub subn compile escape group groups \
    groupdict start end span I M S X DOTALL MULTILINE IGNORECASE VERBOSE path exists basename dirname abspath realpath \
    relpath normpath splitext expanduser getsize getmtime getcwd listdir scandir walk stat st_* sep environ getenv Path home \
    cwd glob iglob rglob iterdir name stem suffix parent parents parts resolve relative_to fnmatch Counter defaultdict \
    OrderedDict deque namedtuple chain groupby islice product combinations permutations reduce mean median stdev floor ceil \
    sqrt log log2 log10 pi inf datetime date timedelta timezone utc now today time sleep fromisoformat fromtimestamp strftime \
    strptime timestamp total_seconds year month day hour minute second days seconds pprint pformat reader DictReader \
    fieldnames md5 sha1 sha256 sha512 hexdigest digest b64* urlsafe_b64* parse literal_eval body lineno end_lineno id *Def \
    unified_diff dedent indent fill wrap shorten quote unquote urlparse parse_qs unescape unpack normalize machine \
    python_version annotations Decimal __name__",
);
/// With one of these, code can reach a function without naming it.
const PYTHON_ESCAPES: Names =
    Names("eval exec compile getattr setattr delattr globals locals vars breakpoint help __*");

const JAVASCRIPT_MODULES: Names = Names("fs path os util url fs/promises *.json");
const JAVASCRIPT_CALLS: Names = Names(
    "if for while switch catch function return of in typeof async require log error warn info table dir \
    parse stringify keys values entries fromEntries assign from isArray map filter forEach reduce find findIndex some every \
    sort reverse slice splice concat push pop shift flat flatMap includes indexOf lastIndexOf join split trim* to* replace \
    replaceAll match matchAll test startsWith endsWith sub* pad* repeat char* at localeCompare has get set add then on \
    setEncoding write exit cwd resolve basename dirname extname relative homedir inspect hasOwnProperty readFile readFileSync \
    readdir readdirSync existsSync statSync lstatSync isFile isDirectory min max round floor ceil abs now getTime parseInt \
    parseFloat String Number Boolean Set Map Date RegExp URL Error",
);
const JAVASCRIPT_ESCAPES: Names = Names(
    "eval Function constructor prototype __proto__ import global globalThis Reflect module mainModule \
    *inding dlopen kill fetch report rm rmdir unlink rename writeFile appendFile copyFile cp mkdir truncate chmod symlink open flag \
    *WriteStream",
);

/// Whether code uses only the listed names. `open(…, "w")` passes here, because `calls.rs` reports it as a write.
pub fn only_reads(tokens: &[Token], language: Language) -> bool {
    let holds = |at| match language {
        Language::Python => python(tokens, at),
        Language::JavaScript => javascript(tokens, at),
        _ => false,
    };
    // What the shell puts into the code can be code, even between quotes.
    let has_hole = |token: &Token| token.name().contains(HOLE);
    !tokens.iter().any(has_hole) && (0..tokens.len()).all(holds)
}

fn python(tokens: &[Token], at: usize) -> bool {
    let before = &tokens[..at];
    let after = &tokens[at + 1..];
    let is_called = after.first().is_some_and(|next| next.is("("));
    match (before, tokens[at].name()) {
        (_, "") => true,
        (_, "open") => is_called,
        ([.., Token::Sign('=' | '(' | '[')], "os") => after.first().is_some_and(|next| next.is(".")),
        // `os.replace(a, b)` and `path.replace(b)` rename a file, while `text.replace(a, b)` only reads.
        ([.., owner, Token::Sign('.')], "replace") => {
            is_called && arguments(&after[1..]).len() > 1 && !Names("os Path").has(owner.name())
        }
        ([.., Token::Sign('.')], name) => {
            name.starts_with(|first: char| first.is_ascii_digit()) || PYTHON_NAMES.has(name)
        }
        (_, "import") => {
            let is_from =
                before.iter().rev().take(6).take_while(|it| !it.is(";")).any(|it| it.name() == "from");
            let imported = until(after, ";");
            let known = |token: &Token| match token.name() {
                "" => !token.is("*"),
                name => {
                    if is_from {
                        PYTHON_NAMES.has(name)
                    } else {
                        PYTHON_MODULES.has(name)
                    }
                }
            };
            arguments(imported).iter().all(|entry| match entry {
                [name, Token::Name("as"), _] => name.name() != "os" && name.name() != "open" && known(name),
                names => names.iter().all(known),
            })
        }
        ([] | [.., Token::Sign(';' | ':')], "from") => {
            after.first().is_some_and(|module| PYTHON_MODULES.has(module.name()))
        }
        (_, name) => name == "__name__" || !PYTHON_ESCAPES.has(name),
    }
}

fn javascript(tokens: &[Token], at: usize) -> bool {
    match &tokens[at..] {
        [Token::Name("require"), Token::Sign('('), Token::Text(module), Token::Sign(')'), rest @ ..] => {
            JAVASCRIPT_MODULES.has(module.trim_start_matches("node:"))
                && (module.ends_with(".json") || !rest.first().is_some_and(|next| next.is("[")))
        }
        [Token::Name("require"), ..]
        | [Token::Name("fs" | "process"), Token::Sign('['), ..]
        | [Token::Sign(']' | ')'), Token::Sign('('), ..] => false,
        [Token::Name(name), rest @ ..]
            if name.ends_with("Sync") || rest.first().is_some_and(|next| next.is("(")) =>
        {
            JAVASCRIPT_CALLS.has(name)
        }
        [token, ..] => !JAVASCRIPT_ESCAPES.has(token.name()),
        [] => true,
    }
}
