//! The sorts of remark in a report.

use crate::campaign::Finding;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    NowHidden,
    StaysHidden,
    PlayWins,
    Skipped,
    Renamed,
    Note,
    Merged,
    Split,
    KeptAsText,
    Added,
    Dropped,
    Secret,
}

impl Action {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::NowHidden => "Now hidden",
            Self::StaysHidden => "Stays hidden",
            Self::PlayWins => "Play wins",
            Self::Skipped => "Skipped",
            Self::Renamed => "Renamed",
            Self::Note => "Note",
            Self::Merged => "Merged",
            Self::Split => "Split",
            Self::KeptAsText => "Kept as text",
            Self::Added => "Added",
            Self::Dropped => "Dropped",
            Self::Secret => "Secret",
        }
    }

    /// Its place on a screen that has no room for all. What changes who sees a text comes first.
    pub(super) fn rank(self) -> u8 {
        use Action::*;
        match self {
            Secret | NowHidden => 0,
            StaysHidden => 1,
            PlayWins => 2,
            Skipped | Renamed | Note | Merged | Split | KeptAsText | Added => 3,
            Dropped => 4,
        }
    }
}

impl From<Finding> for Action {
    fn from(finding: Finding) -> Self {
        match finding {
            Finding::PlayWins => Self::PlayWins,
            Finding::NowHidden => Self::NowHidden,
            Finding::StaysHidden => Self::StaysHidden,
            Finding::Renamed => Self::Renamed,
        }
    }
}
