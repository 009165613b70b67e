//! The tools. Each is a struct of its arguments, whose doc comments a model reads.

mod arguments;
mod changes;
mod dice;
mod entities;
mod history;
pub mod play;
mod show;
mod timeline;
mod worlds;

use std::sync::LazyLock;

use super::tool::Entry;

pub static ALL: LazyLock<[Entry; 23]> = LazyLock::new(|| {
    [
        Entry::of::<worlds::ListWorlds>(),
        Entry::of::<worlds::CreateWorld>(),
        Entry::of::<worlds::UpdateWorld>(),
        Entry::of::<worlds::DeleteWorld>(),
        Entry::of::<entities::Recall>(),
        Entry::of::<changes::ApplyWorldChanges>(),
        Entry::of::<entities::SearchEntities>(),
        Entry::of::<entities::GetEntity>(),
        Entry::of::<show::Show>(),
        Entry::of::<changes::SetCurrentScene>(),
        Entry::of::<worlds::GetWorldOverview>(),
        Entry::of::<worlds::GetCurrentContext>(),
        Entry::of::<timeline::CreateCheckpoint>(),
        Entry::of::<timeline::GetRecentEvents>(),
        Entry::of::<timeline::ListCheckpoints>(),
        Entry::of::<history::RewindWorld>(),
        Entry::of::<history::ForkWorld>(),
        Entry::of::<history::GetHistory>(),
        Entry::of::<dice::RandomNumbers>(),
        Entry::of::<dice::RollDice>(),
        Entry::of::<play::DungeonMaster>(),
        Entry::of::<play::RollD20>(),
        Entry::of::<play::DebugGameState>(),
    ]
});
