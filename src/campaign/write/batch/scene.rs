//! Starting a scene.

use super::hiding::Staging;
use super::input::NewScene;
use super::nesting;
use super::run::{Run, ids};
use crate::base::error::{At, Error, Result};
use crate::campaign::read::reader::SceneView;
use crate::campaign::write::warnings::Concern;
use crate::campaign::write::worlds::not_blank;
use crate::model::{Entity, Face, Kind, Scene, Topic, World};

impl Run<'_, '_, '_> {
    pub(super) fn scene(&mut self, new: &NewScene) -> Result<SceneView> {
        let location = self.pointed_at("location", None, new.location_ref.as_ref(), &[Kind::Location])?;
        let participants = self.characters("participants", new.participants.as_deref().unwrap_or_default())?;
        self.start_scene(new, "scene.", location, participants)
    }

    /// `prefix` comes before the arguments that a warning names.
    pub(super) fn start_scene(
        &mut self,
        new: &NewScene,
        prefix: &str,
        location: Option<Entity>,
        participants: Vec<Entity>,
    ) -> Result<SceneView> {
        let world: World = self.edit.data().world()?;
        let last = world.current_scene.map_or(Ok(None), |id| self.reader().scene(id))?.unwrap_or_default();
        let mut scene = Scene {
            id: self.edit.next_id::<Scene>()?,
            title: not_blank(&new.title).at("title")?,
            summary: new.summary.clone(),
            location: location.map(|place| place.id),
            participants: ids(&participants),
            unseen: Vec::new(),
            time: new.time.as_deref().unwrap_or_default().trim().into(),
            when: world.clock.now,
            created_at: self.edit.now(),
            updated_at: self.edit.now(),
        };
        if new.keep == Some(true) {
            keep_from(&mut scene, &last);
        }
        self.edit.put(&scene)?;
        self.edit.put(&World { current_scene: Some(scene.id), ..world })?;
        if new.moves == Some(true) {
            self.gather(&scene)?;
        }
        for (argument, text) in [("title", &scene.title), ("summary", &scene.summary), ("time", &scene.time)] {
            self.warnings.check_public_text(self.edit.data(), &format!("{prefix}{argument}"), text)?;
        }
        let view = self.writer().current_scene()?.ok_or_else(|| Error::Internal("The new scene is missing".into()))?;
        self.check_cast(&view, &last)?;
        Ok(view)
    }

    /// A move like any other: whoever's whereabouts are hidden moves off stage.
    fn gather(&mut self, scene: &Scene) -> Result<()> {
        if scene.location.is_none() {
            self.warnings.add(Concern::Scene, "scene.move moved nobody: the scene has no place.".into());
            return Ok(());
        }
        for before in self.reader().entities(scene.participants.iter().copied())? {
            if before.location != scene.location {
                let mut entity = Entity { location: scene.location, holder: None, ..before.clone() };
                self.stage(Some(&before), &mut entity, &[Topic::Whereabouts], &Staging::default());
                if entity.secret {
                    self.touch_secret(|| format!("the secret {} {}", entity.kind, entity.label()));
                }
                self.save_subject(Some(&before), &mut entity)?;
            }
        }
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
            } else if let Some(other) =
                self.elsewhere(participant, place, Face::Players)?.filter(|_| !participant.secret)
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

fn keep_from(scene: &mut Scene, last: &Scene) {
    scene.location = scene.location.or(last.location);
    if scene.participants.is_empty() {
        scene.participants.clone_from(&last.participants);
    }
    if scene.time.is_empty() {
        scene.time.clone_from(&last.time);
    }
}
