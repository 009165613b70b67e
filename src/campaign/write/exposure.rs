//! What a write makes public, each thing in a few words.

use crate::base::error::Result;
use crate::campaign::read::reader::Reader;
use crate::model::{
    Attribute, Checkpoint, Entity, Event, Face, Fact, Link, Message, Scalar, Scene, Words, World, text,
};
use crate::store::{Past, WorldData};

const QUOTED: usize = 60;

fn short(whole: &str) -> String {
    text::clip(&text::one_line(text::prefix(whole, 4 * QUOTED)), QUOTED).into()
}

/// The entity itself, and each true value that was hidden.
pub fn of_entity(before: &Entity, after: &Entity) -> Vec<String> {
    if after.secret {
        return Vec::new();
    }
    let name = short(&after.name);
    let mut shown = Vec::from_iter(before.secret.then(|| name.clone()));
    for topic in before.hidden_topics().into_iter().filter(|topic| after.hidden_on(topic).is_none()) {
        let seen = after.fact(&topic, Face::Players);
        if seen != before.fact(&topic, Face::Players) {
            shown.push(format!("{name}: {}", short(&topic.to_string())));
        }
    }
    shown
}

pub fn of_link(data: WorldData, link: &Link) -> Result<String> {
    let name = |id| Result::<_>::Ok(short(&data.get::<Entity>(id)?.unwrap_or_default().name));
    Ok(format!("{} {} {}", name(link.from)?, short(&link.relation), name(link.to)?))
}

pub fn of_event(event: &Event) -> String {
    format!("event {}: {}", event.id, short(&event.summary()))
}

/// What players do not see now, and would see after a rewind to `then`. A way that `undoes` nothing only adds texts
/// that nobody has taken out since.
pub fn of_rewind(now: WorldData, then: &Past, undoes: bool) -> Result<Vec<String>> {
    let mut shown = Vec::new();
    let mut compare = |place: &str, present: &str, past: &str| {
        let kept: std::collections::HashSet<&str> = present.lines().map(str::trim).collect();
        let is_back = |line: &&str| !kept.contains(line) && !present.contains(line);
        let line = past.lines().map(str::trim).find(is_back).filter(|_| undoes);
        shown.extend(line.map(|line| format!("\"{}\" in {place}", short(line))));
    };
    let mut whole = Vec::new();
    for past in then.differing::<Entity>()?.iter().filter(|past| !past.secret) {
        let Some(present) = now.get::<Entity>(past.id)? else {
            whole.extend(undoes.then(|| short(&past.name)));
            continue;
        };
        // A hidden deed that is undone leaves another value than its truth, which was never the secret.
        let mut still_true = present.clone();
        still_true.hidden.retain(|hidden| {
            let topic = hidden.players_see.topic();
            past.fact(&topic, Face::Players) == present.fact(&topic, Face::Truth)
        });
        whole.extend(of_entity(&still_true, past));
        let texts = |entity: &Entity| {
            let words = [Words::Aliases, Words::Tags].map(|list| entity.words(list, Face::Players).join("\n"));
            format!("{}\n{}\n{}", entity.name, words.join("\n"), entity.description)
        };
        compare(&short(&present.name), &texts(&present), &texts(past));
        for topic in past.topics().iter().filter(|topic| present.fact(topic, Face::Players).is_unset()) {
            match past.fact(topic, Face::Players) {
                Fact::Status(text)
                | Fact::Role(text)
                | Fact::Attribute(Attribute { value: Some(Scalar::Text(text)), .. }) => {
                    compare(&short(&present.name), "", &text)
                }
                _ => {}
            }
        }
    }
    for past in then.differing::<Link>()?.iter().filter(|past| !past.secret) {
        if now.get::<Link>(past.id)?.map_or(undoes, |present| present.secret)
            && Reader::player(now).show_link(past.clone())?.is_some()
        {
            whole.push(of_link(now, past)?);
        }
    }
    for past in then.differing::<Event>()?.iter().filter(|past| !past.secret) {
        match now.get::<Event>(past.id)? {
            Some(present) if present.secret => whole.push(of_event(past)),
            present => compare(&format!("event {}", past.id), &present.unwrap_or_default().summary(), &past.summary()),
        }
    }
    for past in then.differing::<Message>()?.iter().filter(|past| !past.secret) {
        let present = now.get::<Message>(past.id)?.filter(|present| !present.secret);
        compare("the chat", &present.unwrap_or_default().text, &past.text);
    }
    for past in then.differing::<Scene>()? {
        let texts = |scene: &Scene| format!("{}\n{}", scene.title, scene.summary);
        compare("a scene", &texts(&now.get(past.id)?.unwrap_or_default()), &texts(&past));
    }
    for past in then.differing::<Checkpoint>()? {
        let texts = |own: &Checkpoint| format!("{}\n{}", own.title, own.player_recap);
        compare("a recap", &texts(&now.get(past.id)?.unwrap_or_default()), &texts(&past));
    }
    for past in then.differing::<World>()? {
        let texts = |world: &World| format!("{}\n{}", world.summary, world.description);
        compare("the world's texts", &texts(&now.world()?), &texts(&past));
    }
    whole.append(&mut shown);
    Ok(whole)
}
