//! The mongo shell's JavaScript.

use super::tokens::{self, Token};
use crate::plumbing::Names;
use crate::programs::{Language, Run, production};
use crate::vocabulary::{Database, Extent};

pub fn read_mongo(run: &mut Run, code: &str, mut database: Database) {
    const READS: Names = Names(
        "find findOne count countDocuments estimatedDocumentCount distinct limit skip sort toArray pretty \
        forEach print printjson stats getCollection getCollectionNames getSiblingDB getIndexes explain ObjectId ISODate",
    );
    const CHANGES: Names =
        Names("deleteOne update updateOne updateMany replaceOne findOneAnd* findAndModify bulkWrite");
    let tokens = tokens::split(code, Language::JavaScript, 0);
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [Token::Name("use"), Token::Name(name), ..] => {
                database = database.sibling(Some(name)).or_production(production::named(name))
            }
            [Token::Name("use" | "getSiblingDB" | "getDB"), Token::Sign('('), Token::Text(name), ..] => {
                database = database.sibling(None).or_production(production::named(name))
            }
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
            _ if CHANGES.has(name) => {
                run.changes_rows("change or delete documents", database.clone());
                continue;
            }
            _ => {
                run.unknown_unless(READS.has(name));
                continue;
            }
        };
        run.destroys_data(what, extent, database.clone());
    }
}
