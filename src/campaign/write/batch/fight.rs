//! Starting a fight, and passing the turn.

use super::input::NewScene;
use super::run::{Run, ids};
use crate::base::error::{At, Result, refuse};
use crate::campaign::read::reader::Reader;
use crate::model::{Entity, EntityId, Face, Fight, Scene};

impl Run<'_, '_, '_> {
    /// Returns those who joined the scene by it.
    pub(super) fn set_order(&mut self, scene: &mut Scene, new: &NewScene) -> Result<Vec<EntityId>> {
        let Some(order) = new.order.as_deref() else { return Ok(Vec::new()) };
        if matches!(order, [only] if only.trim().eq_ignore_ascii_case("none")) {
            scene.fight = None;
            return Ok(Vec::new());
        }
        let mut fighters = self.cast("order", Some(order))?;
        let mut fight = Fight::between(&ids(&fighters));
        self.give_turn(&mut fight).at("order")?;
        scene.fight = Some(fight);
        fighters.retain(|fighter| !scene.participants.contains(&fighter.id));
        self.check_whereabouts("order", &fighters)?;
        let joined = ids(&fighters);
        scene.participants.extend(&joined);
        Ok(joined)
    }

    /// Returns whether a new round starts.
    pub(super) fn pass_turn(&mut self) -> Result<bool> {
        let mut scene = self.current_scene()?.unwrap_or_default();
        let Some(fight) = &mut scene.fight else {
            refuse!("\"next\" needs a fight, and there is none.", hint = "scene.order starts one.");
        };
        let round = fight.round;
        self.give_turn(fight)?;
        let has_wrapped = fight.round > round;
        self.edit.put(&scene)?;
        Ok(has_wrapped)
    }

    pub(super) fn pass_rounds(&mut self, rounds: u64) -> Result<()> {
        let mut scene = self.current_scene()?.unwrap_or_default();
        let Some(fight) = &mut scene.fight else { return Ok(()) };
        fight.pass_rounds(rounds);
        self.edit.put(&scene)
    }

    pub(super) fn whose_turn(&self) -> Result<Option<String>> {
        let fight = self.current_scene()?.and_then(|scene| scene.fight);
        self.reader().name_of(fight.as_ref().and_then(Fight::now).map(|fighter| fighter.id))
    }

    /// The fighter whose turn it is, if players see that too.
    pub(super) fn turn_in_sight(&self) -> Result<Option<EntityId>> {
        let holder = |scene: Option<Scene>| Some(scene?.fight?.now()?.id);
        let Some(truth) = holder(self.current_scene()?) else { return Ok(None) };
        Ok(holder(Reader::player(self.edit.data()).current_scene()?.map(|view| view.scene))
            .filter(|&seen| seen == truth))
    }

    /// Skipping one whom players see as active would tell them that it is not.
    pub(super) fn able(&self, fight: &Fight) -> Result<Vec<Entity>> {
        let mut able = self.reader().entities(fight.order.iter().map(|fighter| fighter.id))?;
        able.retain(|fighter| fighter.active || fighter.is_active(Face::Players));
        Ok(able)
    }

    fn give_turn(&self, fight: &mut Fight) -> Result<()> {
        let able = self.able(fight)?;
        let seem_able: Vec<EntityId> =
            able.iter().filter(|own| own.is_active(Face::Players)).map(|own| own.id).collect();
        if !fight.pass_turn(&ids(&able), &seem_able) {
            refuse!("Nobody in the order is active.", hint = "scene.order: [\"none\"] ends a fight.");
        }
        Ok(())
    }
}
