//! Hiding, revealing and telling many entities or events at once.

use maud::html;
use serde_json::{Value, json};

use super::batch;
use crate::base::error::{Result, refuse};
use crate::campaign::{Filter, List};
use crate::model::{EntityId, Kind};
use crate::web::form::{Editor, Field, Plan, Sheet, Typed};
use crate::web::page::{Page, Section};
use crate::web::pager::Pager;
use crate::web::pieces::shown_name;
use crate::web::snippet::gist;

pub const EDIT: Editor = Editor { sheet, plan };

const ROWS: usize = 200;
const DEEDS: [(&str, &str); 5] = [
    ("hide", "Hide them from the players"),
    ("reveal", "Reveal them to the players"),
    ("tell", "Let these characters know of them too"),
    ("only", "Let only these characters know of them"),
    ("notes", "Move their whole descriptions into the notes"),
];

struct Row {
    /// Of an entity, or of an event.
    id: u64,
    label: String,
    secret: bool,
    known_by: Vec<EntityId>,
}

/// `None` for events.
fn kind_of(page: &Page) -> Option<Kind> {
    let asked = page.visit.text("kind");
    Kind::parse(asked).or((asked != "event").then_some(Kind::Character))
}

fn rows(page: &Page) -> Result<(Vec<Row>, Pager)> {
    let reader = page.reader;
    let Some(kind) = kind_of(page) else {
        let pager = Pager::new(page.visit, reader.count_events(None)?, ROWS);
        let events = reader.page_of_events(pager.offset(), ROWS)?;
        let events = events.into_iter().filter(|event| event.secret || event.rolls().is_empty());
        return Ok((
            events
                .map(|event| Row {
                    id: event.id.0,
                    label: gist(&event.summary()),
                    secret: event.secret,
                    known_by: event.known_by().into(),
                })
                .collect(),
            pager,
        ));
    };
    let pager = Pager::new(page.visit, reader.count(&[List::All], Filter::kind(kind))?, ROWS);
    let entities = reader.page(&[List::All], Filter::kind(kind), pager.offset(), ROWS)?.into_iter();
    Ok((
        entities
            .map(|entity| Row {
                id: entity.id.0,
                label: shown_name(&entity.name),
                secret: entity.secret,
                known_by: entity.known_by,
            })
            .collect(),
        pager,
    ))
}

fn sheet(page: &Page) -> Result<Sheet> {
    let ((rows, pager), kind) = (rows(page)?, kind_of(page));
    let (name, deeds) = kind.map_or(("event", &DEEDS[..4]), |kind| (kind.as_str(), &DEEDS[..]));
    let mut fields = vec![
        Field::choice("deed", "With the ticked rows", deeds, "hide").narrow(),
        batch::characters_field(page, "characters", "These characters", &[])?.narrow(),
        Field::group(kind.map_or("Events", |kind| Section::Entities(kind).title())),
        Field::check("all", "Every row on this page", false),
    ];
    let mut guard = String::new();
    for row in &rows {
        let knowers: Vec<String> =
            page.reader.entities(row.known_by.iter().copied())?.into_iter().map(|character| character.name).collect();
        let state = match (row.secret, knowers.is_empty()) {
            (false, _) => "public".into(),
            (true, true) => "secret".into(),
            (true, false) => format!("secret, known by {}", knowers.join(", ")),
        };
        guard.extend([&state, "\n"]);
        fields.push(Field::check(&format!("row {}", row.id), &row.label, false).hint(&state));
    }
    let intro = html! {
        nav.actions aria-label="Kinds" {
            @for kind in Section::KINDS { a.action href={ "?kind=" (kind) } { (Section::Entities(kind).title()) } " " }
            a.action href="?kind=event" { "Events" }
        }
        (pager.links(&format!("kind={name}&")))
    };
    let back = format!("{}/desk/rows?kind={name}&page={}", page.base, pager.offset() / ROWS + 1);
    Ok(Sheet { intro, guard, submit: "Apply", ..Sheet::new("Hide, reveal or tell", back, fields) })
}

fn plan(page: &Page, typed: &Typed) -> Result<Plan> {
    let (characters, is_event, mut changes) =
        (batch::references(typed, "characters"), kind_of(page).is_none(), Vec::<Value>::new());
    if typed.get("deed") == "tell" && characters.is_empty() {
        refuse!("Name the characters who are to know.");
    }
    for row in rows(page)?.0.into_iter().filter(|row| typed.is_on("all") || typed.is_on(&format!("row {}", row.id))) {
        let mut change = match typed.get("deed") {
            "hide" => json!({"secret": true}),
            "reveal" if is_event => json!({"reveal": ["all"]}),
            "reveal" => json!({"secret": false}),
            // Of a public entity, it would tell the hidden values.
            "tell" if !row.secret && !is_event => continue,
            "tell" => json!({"tell": characters}),
            "only" => json!({"secret": true, "knownBy": characters}),
            "notes" if !is_event => {
                let mut entity = page.reader.entity(EntityId(row.id))?.unwrap_or_default();
                crate::model::text::push_paragraph(&mut entity.gm_notes, &entity.description);
                json!({"description": "", "gmNotes": entity.gm_notes})
            }
            _ => refuse!("Choose what to do with the rows."),
        };
        (change["action"], change[if is_event { "eventId" } else { "entityId" }]) = ("update".into(), row.id.into());
        changes.push(change);
    }
    if changes.is_empty() {
        let sort = if typed.get("deed") == "tell" { "secret row" } else { "row" };
        refuse!("Tick at least one {sort}.");
    }
    batch::plan(page, json!({"changes": changes}), "Done.")
}
