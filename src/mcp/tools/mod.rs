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

use super::tool::Offered;

pub static ALL: LazyLock<[Offered; 23]> = LazyLock::new(|| {
    [
        Offered::of::<worlds::ListWorlds>(),
        Offered::of::<worlds::CreateWorld>(),
        Offered::of::<worlds::UpdateWorld>(),
        Offered::of::<worlds::DeleteWorld>(),
        Offered::of::<entities::Recall>(),
        Offered::of::<changes::ApplyWorldChanges>(),
        Offered::of::<entities::SearchEntities>(),
        Offered::of::<entities::GetEntity>(),
        Offered::of::<show::Show>(),
        Offered::of::<changes::SetCurrentScene>(),
        Offered::of::<worlds::GetWorldOverview>(),
        Offered::of::<worlds::GetCurrentContext>(),
        Offered::of::<timeline::CreateCheckpoint>(),
        Offered::of::<timeline::GetRecentEvents>(),
        Offered::of::<timeline::ListCheckpoints>(),
        Offered::of::<history::RewindWorld>(),
        Offered::of::<history::ForkWorld>(),
        Offered::of::<history::GetHistory>(),
        Offered::of::<dice::RandomNumbers>(),
        Offered::of::<dice::RollDice>(),
        Offered::of::<play::DungeonMaster>(),
        Offered::of::<play::RollD20>(),
        Offered::of::<play::DebugGameState>(),
    ]
});
