//! Arguments and answers, for every front end.

pub mod applied;
pub mod arguments;
pub mod pages;
pub mod rolls;
pub mod room;
pub mod rows;
