//! The mongo shell's JavaScript.

use super::tokens::{self, Token};
use crate::plumbing::Names;
use crate::programs::{Language, Run};
use crate::vocabulary::{Database, Effect, Extent};

pub fn read_mongo(run: &mut Run, code: &str, mut database: Database) {
    const READS: Names = Names(
        "find findOne count countDocuments estimatedDocumentCount distinct limit skip sort toArray pretty \
        forEach print printjson stats getCollection getCollectionNames getSiblingDB getIndexes explain ObjectId ISODate",
    );
    let tokens = tokens::split(code, Language::JavaScript, 0);
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [Token::Name("use"), Token::Name(name), ..] => database = database.sibling(Some(name)),
            // Which of several databases a later call is made on is not followed.
            [Token::Name("use" | "getSiblingDB" | "getDB"), ..] => database = database.sibling(None),
            [Token::Name("Mongo" | "connect"), ..] => database = Database::Server,
            _ => {}
        }
        let [Token::Name(name), Token::Sign('('), inside @ ..] = &tokens[at..] else { continue };
        let takes_all = matches!(inside, [Token::Sign(')'), ..] | [Token::Sign('{'), Token::Sign('}'), ..]);
        let (what, extent) = match *name {
            "dropDatabase" => ("drop a database", Extent::Whole),
            "drop" => ("drop a collection", Extent::Whole),
            "deleteMany" | "remove" if takes_all => ("delete every document of a collection", Extent::Whole),
            "deleteMany" | "remove" => ("delete documents", Extent::Rows),
            "updateMany" if takes_all => ("overwrite every document of a collection", Extent::Column),
            _ => {
                run.unknown_unless(READS.has(name));
                continue;
            }
        };
        run.effects.push(Effect::Data { what: what.into(), extent, database: database.clone() });
    }
}
