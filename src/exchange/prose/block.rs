//! The blocks of a text. Their inline text stays as it was written.

#[derive(Debug, Clone, PartialEq)]
pub enum Block {
    Heading {
        level: usize,
        text: String,
        is_underlined: bool,
    },
    Lines(Vec<String>),
    Quote {
        callout: Option<Callout>,
        blocks: Vec<Block>,
    },
    Item {
        marker: String,
        blocks: Vec<Block>,
    },
    /// The first row is the head.
    Table(Vec<Vec<String>>),
    Code {
        language: String,
        text: String,
    },
    Rule,
    Hidden(Vec<Block>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Callout {
    pub kind: String,
    pub title: String,
}

impl Block {
    /// What a list item starts with, or else the block itself. An outliner puts its headings into items.
    pub fn lead(&self) -> &Self {
        match self {
            Self::Item { blocks, .. } => blocks.first().unwrap_or(self),
            _ => self,
        }
    }

    pub fn has_hidden(&self) -> bool {
        match self {
            Self::Hidden(_) => true,
            Self::Quote { blocks, .. } | Self::Item { blocks, .. } => blocks.iter().any(Self::has_hidden),
            _ => false,
        }
    }
}
