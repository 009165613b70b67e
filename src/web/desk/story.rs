//! Correcting the story: events, scenes, recaps, the chat and the clock.

use serde_json::{Value, json};

use super::batch;
use crate::base::error::{Result, refuse};
use crate::campaign::{Campaign, Happening, MessageText, NewCheckpoint, Strand, Written};
use crate::model::{Checkpoint, Circle, EntityId, Event, Id, Kind, Roll, Roller, Scene, Witnesses, WorldId, text};
use crate::web::chronicle;
use crate::web::form::{Control, Editor, Field, Plan, Sheet, Typed};
use crate::web::page::{Page, Section};
use crate::web::receipts::Saved;
use crate::web::visit::no_such_page;
use crate::wire::arguments;

const EVERYONE: &str = "everyone";

pub const EVENT: Editor = Editor { sheet: |page| sheet(page, Strand::Event), plan: event };
pub const SCENE: Editor = Editor { sheet: |page| sheet(page, Strand::Scene), plan: scene };
pub const RECAP: Editor = Editor { sheet: |page| sheet(page, Strand::Checkpoint), plan: recap };
pub const NEW_SCENE: Editor = Editor { sheet: new_scene_sheet, plan: new_scene };
pub const NEW_RECAP: Editor = Editor {
    sheet: |page| Ok(Sheet::new("New checkpoint", page.base.clone(), recap_fields(&Checkpoint::default()))),
    plan: new_recap,
};
pub const CHAT: Editor = Editor { sheet: |page| sheet(page, Strand::Message), plan: chat };
pub const CLOCK: Editor = Editor { sheet: clock_sheet, plan: clock };

fn sheet(page: &Page, strand: Strand) -> Result<Sheet> {
    let entry = page.reader.entry(strand, page.visit.id)?.ok_or_else(no_such_page)?;
    let new = |title: &str, delete: Option<&'static str>, fields: Vec<Field>| Sheet {
        delete,
        ..Sheet::new(title, chronicle::url_at(page, &entry), fields)
    };

    Ok(match &entry {
        Happening::Event(event) => {
            let mut fields = reason_fields(event);
            if event.rolls().is_empty() {
                fields.push(Field::new("summary", "What happened", Control::Text(6), &event.summary()));
            }
            if event.secret || event.rolls().is_empty() {
                fields.extend([Field::check("secret", "Secret", event.secret), witness_field(page, &event.witnesses)?]);
            }
            new("Correct an event", event.rolls().is_empty().then_some("Delete the event"), fields)
        }
        Happening::Scene(scene) => new("Correct a scene", Some("Delete the scene"), scene_fields(page, scene)?),
        Happening::Checkpoint(own) => new("Correct a recap", Some("Delete the checkpoint"), recap_fields(own)),
        Happening::Message(message) if message.turn().is_some() => return Err(no_such_page()),
        Happening::Message(message) => {
            let fields = vec![
                Field::new("speaker", "Speaker", Control::Line, &message.speaker),
                Field::new("text", "The words", Control::Text(6), &message.text),
                Field::check("secret", "Secret", message.secret),
                witness_field(page, &message.witnesses)?,
                Field::check("all", "When deleting, delete the whole chat", false),
            ];
            new("Correct a message", Some("Delete"), fields)
        }
    })
}

fn witness_field(page: &Page, witnesses: &Witnesses) -> Result<Field> {
    let mut field = batch::characters_field(page, "witnesses", "Witnesses", &witnesses.ids)?;
    if witnesses.circle == Circle::Everyone {
        field.value = EVERYONE.into();
    }
    Ok(field.hint("Characters, one on each line, or “everyone”. Of a secret, their seats can read it"))
}

/// `None` if they are as they were.
fn witnesses(typed: &Typed) -> Option<Vec<String>> {
    Some(match typed.changed("witnesses")?.trim() {
        "" => vec!["nobody".into()],
        all if all.eq_ignore_ascii_case(EVERYONE) => vec![EVERYONE.into()],
        _ => batch::references(typed, "witnesses"),
    })
}

fn reason_fields(event: &Event) -> Vec<Field> {
    let field = |(at, roll): (usize, &Roll)| match roll.roller {
        Roller::GameMaster | Roller::Character(_) | Roller::Unseen(_) => {
            let label = format!("Reason for {}: {}", roll.notation, text::clip(&roll.outcome(), 60));
            Field::new(&format!("reason {at}"), &label, Control::Line, &roll.reason)
                .hint("The dice cannot be changed, hidden or deleted")
        }
        Roller::Seat(_) => Field::group(&roll.to_string()).hint("A player’s roll and its reason cannot be changed."),
    };
    event.rolls().iter().enumerate().map(field).collect()
}

fn scene_fields(page: &Page, scene: &Scene) -> Result<Vec<Field>> {
    let seen: Vec<EntityId> = scene.participants.iter().copied().filter(|id| !scene.unseen.contains(id)).collect();
    Ok(vec![
        Field::new("title", "Title", Control::Line, &scene.title),
        Field::new("summary", "Summary", Control::Text(6), &scene.summary),
        Field::new("time", "Time", Control::Line, &scene.time).narrow(),
        batch::name_field(page, ("location", "Place"), &[Kind::Location], scene.location)?.narrow(),
        batch::characters_field(page, "participants", "Who is there", &seen)?,
        batch::characters_field(page, "unseen", "Who is there unseen", &scene.unseen)?,
    ])
}

/// `place` is what the place's argument is called.
fn scene_arguments(typed: &Typed, place: &str) -> Value {
    json!({
        "title": typed.get("title"),
        "summary": typed.get("summary"),
        "time": typed.get("time"),
        place: batch::references(typed, "location").pop(),
        "participants": batch::references(typed, "participants"),
        "unseen": batch::references(typed, "unseen"),
    })
}

fn new_scene_sheet(page: &Page) -> Result<Sheet> {
    let last = page.reader.current_scene()?.map(|view| view.scene).unwrap_or_default();
    let mut fields = scene_fields(page, &Scene { title: String::new(), summary: String::new(), ..last })?;
    fields.push(Field::check("move", "Move them to that place", true));
    Ok(Sheet::new("New scene", page.base.clone(), fields))
}

fn new_scene(page: &Page, typed: &Typed) -> Result<Plan> {
    let mut scene = scene_arguments(typed, "locationRef");
    scene["move"] = (typed.is_on("move") && typed.is_on("location")).into();
    batch::plan(page, json!({"scene": scene}), "The scene is set.")
}

fn recap_fields(own: &Checkpoint) -> Vec<Field> {
    vec![
        Field::new("title", "Title", Control::Line, &own.title),
        Field::new("playerRecap", "Recap for the players", Control::Text(8), &own.player_recap),
        Field::new("gmNotes", "Game master’s notes", Control::Text(5), &own.gm_notes),
    ]
}

fn recap_text(typed: &Typed) -> Result<NewCheckpoint> {
    arguments::parse(
        json!({"title": typed.get("title"), "playerRecap": typed.get("playerRecap"), "gmNotes": typed.get("gmNotes")}),
    )
}

fn new_recap(page: &Page, typed: &Typed) -> Result<Plan> {
    let (world, text) = (page.visit.world, recap_text(typed)?);
    Ok(Box::new(move |campaign| {
        Ok(Saved::new("The checkpoint is made.", campaign.create_checkpoint(world, text)?.warnings))
    }))
}

fn correction<I: Id>(page: &Page, write: impl FnOnce(&Campaign, WorldId, I) -> Result<Written<()>> + 'static) -> Plan {
    let world = page.visit.world;
    let id = page.visit.id();
    Box::new(move |campaign| Ok(Saved::new("Saved.", write(campaign, world, id)?.warnings)))
}

fn deletion<I: Id>(page: &Page, write: impl FnOnce(&Campaign, WorldId, I) -> Result<Written<()>> + 'static) -> Plan {
    let world = page.visit.world;
    let id = page.visit.id();
    let next = Some(page.url(Section::Chronicle));
    Box::new(move |campaign| Ok(Saved { next, ..Saved::new("Deleted.", write(campaign, world, id)?.warnings) }))
}

fn event(page: &Page, typed: &Typed) -> Result<Plan> {
    if typed.is_on("delete") {
        let plan = batch::plan(page, json!({"changes": [{"action": "delete", "eventId": page.visit.id}]}), "Deleted.")?;
        return Ok(batch::then(plan, page.url(Section::Chronicle)));
    }
    let (summary, secret) = (typed.changed("summary"), typed.changed("secret").map(|_| typed.is_on("secret")));
    if summary.is_some_and(text::is_blank) {
        refuse!(at = "summary", "It is empty.", hint = "To remove the event, delete it.");
    }
    let witnesses = witnesses(typed);
    let count = page.reader.event(page.visit.id())?.unwrap_or_default().rolls().len();
    let reasons: Vec<_> = (0..count).map(|at| typed.changed(&format!("reason {at}"))).collect();
    if reasons.iter().all(Option::is_none) && summary.is_none() && secret.is_none() && witnesses.is_none() {
        return Ok(batch::unchanged());
    }
    let change = json!({
        "action": "update", "eventId": page.visit.id, "summary": summary, "reasons": reasons, "witnesses": witnesses,
        "secret": secret.filter(|is_on| *is_on), "reveal": (secret == Some(false)).then_some(["self"]),
    });
    batch::plan(page, json!({"changes": [change]}), "Saved.")
}

fn scene(page: &Page, typed: &Typed) -> Result<Plan> {
    if typed.is_on("delete") {
        return Ok(deletion(page, Campaign::delete_scene));
    }
    let text = arguments::parse(scene_arguments(typed, "location"))?;
    Ok(correction(page, move |campaign, world, id| campaign.correct_scene(world, id, text)))
}

fn recap(page: &Page, typed: &Typed) -> Result<Plan> {
    if typed.is_on("delete") {
        return Ok(deletion(page, Campaign::delete_recap));
    }
    let text = recap_text(typed)?;
    Ok(correction(page, move |campaign, world, id| campaign.correct_recap(world, id, text)))
}

fn chat(page: &Page, typed: &Typed) -> Result<Plan> {
    if !typed.is_on("delete") {
        let given = json!({"speaker": typed.get("speaker"), "text": typed.get("text"), "secret": typed.is_on("secret"), "witnesses": witnesses(typed)});
        let text: MessageText = arguments::parse(given)?;
        return Ok(correction(page, move |campaign, world, id| campaign.correct_message(world, id, text)));
    }
    let is_one = !typed.is_on("all");
    Ok(deletion(page, move |campaign, world, id| campaign.delete_chat(world, is_one.then_some(id))))
}

fn clock_sheet(page: &Page) -> Result<Sheet> {
    let now = page.reader.clock()?.now.map(|now| now.to_string()).unwrap_or_default();
    let fields = vec![
        Field::new("now", "It is now", Control::Line, &now).hint("Such as “day 3 14:00”").narrow(),
        Field::new("advance", "Or let pass", Control::Line, "").hint("Such as “2 hours”, or “07:00”").narrow(),
    ];
    Ok(Sheet::new("The clock", page.base.clone(), fields))
}

fn clock(page: &Page, typed: &Typed) -> Result<Plan> {
    match ["now", "advance"].map(|name| typed.changed(name).filter(|own| !own.trim().is_empty())) {
        [None, None] => Ok(batch::unchanged()),
        [now, advance] => batch::plan(page, json!({"now": now, "advance": advance}), "The clock is set."),
    }
}
