//! The words in which the stages of the decision speak to each other.

mod call;
mod charter;
mod effect;
mod git;
mod pattern;
mod recipe;
mod search;
mod target;
mod value;
mod verdict;

pub use call::*;
pub use charter::*;
pub use effect::*;
pub use git::*;
pub use pattern::*;
pub use recipe::*;
pub use search::*;
pub use target::*;
pub use value::*;
pub use verdict::*;
