//! Arguments and answers, for every front end.

pub mod arguments;
pub mod room;
pub mod rows;
