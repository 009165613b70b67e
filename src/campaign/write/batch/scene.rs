//! Starting a scene.

use super::hiding::Staging;
use super::input::NewScene;
use super::nesting;
use super::run::{Run, ids};
use crate::base::error::{At, Error, Result, refuse};
use crate::campaign::grant::Power;
use crate::campaign::read::reader::SceneView;
use crate::campaign::write::warnings::Concern;
use crate::campaign::write::worlds::not_blank;
use crate::model::{Entity, EntityId, Face, Fact, Kind, Scene, Topic, Whereabouts, World, distinct_ids};

pub(super) struct Cast {
    pub seen: Vec<Entity>,
    pub unseen: Vec<Entity>,
}

fn is_out_of_sight(entity: &Entity) -> bool {
    entity.hidden_on(&Topic::Whereabouts).is_some()
}

impl Run<'_, '_, '_> {
    pub(super) fn scene(&mut self, new: &NewScene) -> Result<SceneView> {
        let location = self.pointed_at("location", None, new.location_ref.as_ref(), &[Kind::Location])?;
        let mut seen = self.cast("participants", new.participants.as_deref())?;
        let unseen = self.cast("unseen", new.unseen.as_deref())?;
        if !unseen.is_empty() {
            self.grant.require(Power::KeepSecrets).at("unseen")?;
        }
        seen.retain(|participant| unseen.iter().all(|lurker| lurker.id != participant.id));
        self.check_whereabouts("participants", &seen)?;
        if new.title.is_some() {
            return self.start_scene(new, "scene.", location, Cast { seen, unseen });
        }
        let changes_cast = new.join.is_some() || new.leave.is_some() || new.order.is_some() || !unseen.is_empty();
        let is_new = location.is_some() || !seen.is_empty() || new.summary.is_some() || new.time.is_some();
        let Some(mut scene) = self.current_scene()?.filter(|_| changes_cast && !is_new) else {
            refuse!(
                at = "title",
                "A new scene needs it.",
                hint = "Without one, give only join, leave, unseen and order, for the current scene."
            );
        };
        let lurkers = unseen.iter().map(|own| own.id);
        scene.participants = distinct_ids(scene.participants.iter().copied().chain(lurkers.clone()));
        scene.unseen = distinct_ids(scene.unseen.iter().copied().chain(lurkers));
        let joined = self.join_and_leave(&mut scene, new)?;
        self.edit.put(&scene)?;
        if new.moves == Some(true) {
            self.gather(&Scene { participants: [joined, ids(&unseen)].concat(), ..scene })?;
        }
        self.scene_view()
    }

    fn scene_view(&self) -> Result<SceneView> {
        self.writer().current_scene()?.ok_or_else(|| Error::Internal("The scene is missing".into()))
    }

    /// Returns those who joined.
    fn join_and_leave(&mut self, scene: &mut Scene, new: &NewScene) -> Result<Vec<EntityId>> {
        let mut joining = self.cast("join", new.join.as_deref())?;
        let lurkers = ids(&self.cast("unseen", new.unseen.as_deref())?);
        joining.retain(|own| !lurkers.contains(&own.id));
        self.check_whereabouts("join", &joining)?;
        let mut joined = ids(&joining);
        scene.participants = distinct_ids([&scene.participants[..], &joined].concat());
        scene.unseen.retain(|id| !joined.contains(id));
        joined.extend(self.set_order(scene, new)?);
        scene.left.retain(|id| !scene.participants.contains(id));
        for leaver in self.cast("leave", new.leave.as_deref())? {
            if !scene.participants.contains(&leaver.id) {
                self.warnings
                    .add(Concern::Scene, format!("{} cannot leave, and was not in the scene.", leaver.label()));
            } else if !scene.unseen.contains(&leaver.id) && !leaver.secret && new.title.is_none() {
                scene.left.push(leaver.id);
            }
            [&mut scene.participants, &mut scene.unseen]
                .into_iter()
                .for_each(|list| list.retain(|id| *id != leaver.id));
        }
        scene.drop_absent_fighters();
        Ok(joined)
    }

    /// Showing someone in a scene tells players where they are.
    pub(super) fn check_whereabouts(&self, argument: &str, seen: &[Entity]) -> Result<()> {
        let Some(hidden) = seen.iter().find(|entity| is_out_of_sight(entity)) else { return Ok(()) };
        self.keep_in_view(true)?;
        refuse!(
            at = argument,
            "The whereabouts of {} are hidden, and players would see them in the scene.",
            hidden.label(),
            hint = "In apply_world_changes, put them in scene.unseen, or update them with reveal: [\"whereabouts\"]."
        )
    }

    /// `prefix` comes before the arguments that a warning names.
    pub(super) fn start_scene(
        &mut self,
        new: &NewScene,
        prefix: &str,
        location: Option<Entity>,
        cast: Cast,
    ) -> Result<SceneView> {
        let world: World = self.edit.data().world()?;
        let last = world.current_scene.map_or(Ok(None), |id| self.reader().scene(id))?.unwrap_or_default();
        let mut scene = Scene {
            id: self.edit.next_id::<Scene>()?,
            title: not_blank(new.title.as_deref().unwrap_or_default()).at("title")?,
            summary: new.summary.clone().unwrap_or_default(),
            left: Vec::new(),
            fight: None,
            location: location.map(|place| place.id),
            participants: ids(&cast.seen),
            unseen: ids(&cast.unseen),
            time: new.time.as_deref().unwrap_or_default().trim().into(),
            when: world.clock.now,
            created_at: self.edit.now(),
            updated_at: self.edit.now(),
        };
        if new.keep == Some(true) {
            self.keep_from(&mut scene, &last)?;
        }
        scene.participants = distinct_ids([&scene.participants[..], &scene.unseen].concat());
        self.join_and_leave(&mut scene, new)?;
        self.edit.put(&scene)?;
        self.edit.put(&World { current_scene: Some(scene.id), ..world })?;
        if new.moves == Some(true) {
            self.gather(&scene)?;
        }
        for (argument, text) in [("title", &scene.title), ("summary", &scene.summary), ("time", &scene.time)] {
            self.warnings.check_public_text(self.edit.data(), &format!("{prefix}{argument}"), text)?;
        }
        let view = self.scene_view()?;
        self.check_cast(&view, &last)?;
        Ok(view)
    }

    fn keep_from(&self, scene: &mut Scene, last: &Scene) -> Result<()> {
        scene.location = scene.location.or(last.location);
        if scene.time.is_empty() {
            scene.time.clone_from(&last.time);
        }
        if !scene.participants.is_empty() {
            let lurkers =
                last.unseen.iter().filter(|id| !scene.participants.contains(id) && !self.entering.contains(id));
            if scene.unseen.is_empty() {
                scene.unseen = lurkers.copied().collect();
            }
            return Ok(());
        }
        scene.participants.clone_from(&last.participants);
        for entity in self.reader().entities(last.participants.iter().copied())? {
            let was_secret = entity.secret || self.entering.contains(&entity.id);
            let stays_unseen = if was_secret && is_out_of_sight(&entity) {
                true
            } else {
                last.unseen.contains(&entity.id) && !self.entering.contains(&entity.id)
            };
            if stays_unseen && !scene.unseen.contains(&entity.id) {
                scene.unseen.push(entity.id);
            }
        }
        Ok(())
    }

    fn gather(&mut self, scene: &Scene) -> Result<()> {
        if scene.location.is_none() {
            self.warnings.add(Concern::Scene, "scene.move moved nobody: the scene has no place.".into());
            return Ok(());
        }
        let there = Fact::Whereabouts(Whereabouts { location: scene.location, holder: None });
        for before in self.reader().entities(scene.participants.iter().copied())? {
            let mut entity = before.clone();
            entity.set_fact(there.clone());
            if !scene.unseen.contains(&entity.id) {
                self.arrive_in_sight(&before, &mut entity, &there)?;
            } else if entity != before {
                self.stage(Some(&before), &mut entity, &[Topic::Whereabouts], &Staging::off_stage())?;
            }
            if entity != before {
                if entity.secret {
                    self.touch_secret(|| format!("the secret {} {}", entity.kind, entity.label()));
                }
                self.save_subject(Some(&before), &mut entity)?;
            }
        }
        Ok(())
    }

    /// Players see them arrive, whatever they believed. One who has gone elsewhere off stage stays there in truth.
    fn arrive_in_sight(&mut self, before: &Entity, entity: &mut Entity, there: &Fact) -> Result<()> {
        let truth = before.fact(&Topic::Whereabouts, Face::Truth);
        if truth == *there || truth == before.fact(&Topic::Whereabouts, Face::Players) {
            entity.reveal(&Topic::Whereabouts);
            return Ok(());
        }
        entity.set_fact(truth);
        entity.beliefs_mut(&Topic::Whereabouts).for_each(|belief| *belief = there.clone());
        let place = self.reader().name_of(before.location)?.unwrap_or("no place".into());
        let message = format!(
            "{} had gone to {place} off stage, so scene.move moved them only in the players' belief.",
            before.label()
        );
        self.warnings.add(Concern::Scene, message);
        Ok(())
    }

    fn check_cast(&mut self, view: &SceneView, last: &Scene) -> Result<()> {
        let lost = [
            ("no place", view.scene.location.is_none() && last.location.is_some()),
            ("nobody in it", view.participants.is_empty() && !last.participants.is_empty()),
        ];
        for (what, _) in lost.into_iter().filter(|(_, is_lost)| *is_lost) {
            self.warnings.add(
                Concern::Scene,
                format!("The new scene has {what}, unlike the last. scene.keep carries that over."),
            );
        }
        for participant in &view.participants {
            let who = participant.label();
            if !participant.active {
                self.warnings.add(Concern::Scene, format!("{who} is inactive, and joins the scene."));
            }
            let Some(place) = &view.location else { continue };
            if let Some(other) = self.elsewhere(participant, place, Face::Truth)? {
                self.warnings.add(
                    Concern::Scene,
                    format!("{who} is somewhere else: at {other}. scene.move brings the participants along."),
                );
            } else if let Some(other) = self
                .elsewhere(participant, place, Face::Players)?
                .filter(|_| !participant.secret && !view.scene.unseen.contains(&participant.id))
            {
                self.warnings.add(
                    Concern::Exposure,
                    format!(
                        "Players see {who} in the scene, but believe them to be at {other}. Reveal the whereabouts."
                    ),
                );
            }
        }
        Ok(())
    }

    /// Where someone is, if that is known and is not within `place`.
    fn elsewhere(&self, participant: &Entity, place: &Entity, face: Face) -> Result<Option<String>> {
        match participant.whereabouts(face).location {
            Some(at) if !nesting::is_within(self.edit.data(), face, at, place.id)? => {
                Ok(self.reader().entity(at)?.map(|at| at.label()))
            }
            _ => Ok(None),
        }
    }
}
