//! How much of a row is shown.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// An entity's name, or the gist of a text.
    Glance,
    /// An entity's state in a few words.
    Line,
    Brief,
    Fair,
    Long,
    Whole,
}

impl Detail {
    /// For each text of an entity.
    pub fn entity_bytes(self) -> usize {
        match self {
            Self::Glance => 0,
            Self::Line => 70,
            Self::Brief => 160,
            Self::Fair => 480,
            Self::Long => 1_400,
            Self::Whole => usize::MAX,
        }
    }

    /// For each list of an entity.
    pub fn list_items(self) -> usize {
        match self {
            Self::Glance | Self::Line => 0,
            Self::Brief => 5,
            Self::Fair => 12,
            Self::Long => 30,
            Self::Whole => 200,
        }
    }

    pub fn participants(self) -> usize {
        match self {
            Self::Glance | Self::Line => 5,
            Self::Brief => 12,
            Self::Fair => 30,
            Self::Long | Self::Whole => 200,
        }
    }

    /// For an event or a passage.
    pub fn event_bytes(self) -> usize {
        match self {
            Self::Glance | Self::Line => 225,
            Self::Brief => 700,
            Self::Fair => 1_500,
            Self::Long | Self::Whole => 4_000,
        }
    }

    /// For a summary or a recap.
    pub fn summary_bytes(self) -> usize {
        match self {
            Self::Glance | Self::Line => 80,
            Self::Brief => 400,
            Self::Fair => 1_500,
            Self::Long | Self::Whole => 8_000,
        }
    }
}
