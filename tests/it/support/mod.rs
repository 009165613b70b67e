mod client;
pub mod endpoint;
pub mod oauth;
pub mod pages;
pub mod seats;
#[cfg(feature = "embeddings")]
pub mod tiny_model;
pub mod web;

pub use client::*;
pub use serde_json::{Value, json};

/// A server with one empty world.
pub fn world() -> Client {
    Save::new().serve().with_world()
}

/// The seeds of a property test. `SEEDS` in the environment asks for more than the quick few.
pub fn seeds(few: u64) -> std::ops::RangeInclusive<u64> {
    1..=std::env::var("SEEDS").map_or(few, |count| count.parse().unwrap())
}

pub fn fixture(name: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub fn create(kind: &str, name: &str, fields: Value) -> Value {
    merged(json!({"action": "create", "kind": kind, "name": name}), fields)
}

pub fn update(name: &str, fields: Value) -> Value {
    merged(json!({"action": "update", "entityRef": format!("@{name}")}), fields)
}

pub fn off_stage(name: &str, fields: Value) -> Value {
    update(name, merged(json!({"offStage": true}), fields))
}

pub fn merge(from: &str, into: &str) -> Value {
    json!({"action": "merge", "entityRef": format!("@{from}"), "toRef": format!("@{into}")})
}

pub fn delete(name: &str) -> Value {
    json!({"action": "delete", "entityRef": format!("@{name}")})
}

pub fn link(from: &str, relation: &str, to: &str, fields: Value) -> Value {
    merged(
        json!({"action": "link", "entityRef": format!("@{from}"), "toRef": format!("@{to}"), "relation": relation}),
        fields,
    )
}

/// One field of each row. A list that is not there has no rows.
pub fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().into_iter().flatten().map(|row| row[key].clone()).collect()
}

impl Client {
    /// The names that a search finds.
    #[track_caller]
    pub fn names(&mut self, arguments: Value) -> Value {
        column(&self.ask("search_entities", arguments), "name")
    }

    /// An entity's page in the game master's view.
    #[track_caller]
    pub fn page(&mut self, name: &str) -> Value {
        self.ask("get_entity", json!({"ref": name, "includeSecrets": true}))
    }

    #[track_caller]
    pub fn entity(&mut self, name: &str) -> Value {
        self.page(name)["entity"].take()
    }

    /// An entity's row in the players' view.
    #[track_caller]
    pub fn seen(&mut self, name: &str) -> Value {
        self.ask("get_entity", json!({"ref": name}))["entity"].take()
    }

    #[track_caller]
    pub fn write(&mut self, batch: Value) -> Value {
        self.ask("apply_world_changes", batch)
    }

    #[track_caller]
    pub fn record(&mut self, summary: &str) -> Value {
        self.ask("apply_world_changes", json!({"summary": summary}))
    }

    /// Every public event's summary, newest first.
    pub fn all_events(&mut self) -> Vec<String> {
        let (mut summaries, mut before) = (Vec::new(), json!(0));
        while !before.is_null() {
            let mut page = self.ask("get_recent_events", json!({"limit": 100, "beforeId": before}));
            let events = page["events"].as_array().unwrap();
            summaries.extend(events.iter().map(|event| event["summary"].as_str().unwrap().to_owned()));
            before = page["nextBeforeId"].take();
        }
        summaries
    }

    #[track_caller]
    pub fn refuse_changes(&mut self, changes: Value) -> String {
        self.refusal("apply_world_changes", json!({"changes": changes}))
    }
}

impl Save {
    /// A save that holds a copy of a file in `tests/fixtures`.
    pub fn of_fixture(name: &str) -> Self {
        let save = Self::new();
        save.put("save/save.redb", std::fs::read(fixture(name)).unwrap());
        save
    }

    pub fn bytes(&self) -> Vec<u8> {
        std::fs::read(self.file()).unwrap()
    }

    /// The names in a folder of the scratch folder, in order.
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.scratch().join(folder)).into_iter().flatten();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Opens the file with redb itself, beside any servers.
    pub fn database(&self) -> redb::Database {
        redb::Builder::new().set_concurrency_mode(redb::ConcurrencyMode::MultiWriter).open(self.file()).unwrap()
    }

    pub fn set_header(&self, key: &str, value: u64) {
        let transaction = self.database().begin_write().unwrap();
        transaction.open_table(redb::TableDefinition::<&str, u64>::new("header")).unwrap().insert(key, value).unwrap();
        transaction.commit().unwrap();
    }

    /// Writes a file in the scratch folder.
    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.scratch().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn get(&self, name: &str) -> String {
        std::fs::read_to_string(self.scratch().join(name)).unwrap()
    }

    /// The bytes of every file in a folder, one after another, with their paths.
    pub fn all_bytes(&self, folder: &str) -> String {
        let files = walkdir::WalkDir::new(self.scratch().join(folder))
            .into_iter()
            .map(Result::unwrap)
            .filter(|entry| entry.file_type().is_file());
        files
            .map(|file| {
                format!("{}\n{}", file.path().display(), String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()))
            })
            .collect()
    }
}

#[track_caller]
pub fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:.2000}");
    }
}

#[track_caller]
pub fn assert_lacks(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(!text.contains(part), "{part:?} is in {text:.2000}");
    }
}

/// The first write of [`furnish`], and of format 1's fixture.
pub fn first_batch() -> Value {
    let changes = json!([
        create("location", "Port", json!({"description": "Salt and tar."})),
        create("location", "The Eel", json!({"parentRef": "@Port", "tags": ["inn"]})),
        create("location", "Hush Cellar", json!({"parentRef": "@The Eel", "secret": true})),
        create(
            "character",
            "Mara",
            json!({
                "description": "Keeps the inn.", "status": "tired", "role": "innkeeper", "aliases": ["Red Mara"], "locationRef": "@The Eel",
                "gmNotes": "hush: the queen", "attributes": {"hp": 7, "gold": 0.5, "mood": "grim"},
            })
        ),
        create("character", "Osric", json!({"locationRef": "@Hush Cellar"})),
        create("character", "Hush Spy", json!({"secret": true, "knownBy": ["@Mara"], "locationRef": "@The Eel"})),
        create("item", "Silver dagger", json!({"holderRef": "@Mara"})),
        create("plot", "The debt", json!({"pinned": true})),
        create("note", "Old rumour", json!({"active": false})),
        link("Mara", "owes money to", "Osric", json!({})),
        link("Osric", "hush loves", "Mara", json!({"secret": true, "knownBy": ["@Osric"]})),
    ]);
    let scene = json!({"title": "Last orders", "summary": "Rain.", "locationRef": "@The Eel", "participants": ["@Mara", "@Hush Spy"], "time": "dusk"});
    json!({"changes": changes, "scene": scene, "summary": "The bell rang.", "gmSummary": "hush: Mara hid the coin.", "eventKnownBy": ["@Mara"], "requestId": "first"})
}

/// A world with every kind of record. Each secret text has "hush" in it.
pub fn furnish(client: &mut Client) {
    client.ask("apply_world_changes", first_batch());
    client.ask(
        "create_checkpoint",
        json!({"title": "Night one", "playerRecap": "A royal coin turned up.", "gmNotes": "hush: it is hers"}),
    );
    client.ask("dungeon_master", json!({"action": "I climb the mast", "nextCheckDifficulty": 12}));
    let token = client.ask("roll_d20", json!({}))["encryptedData"].take();
    client.ask("dungeon_master", json!({"action": "I jump", "previousNarrative": "Gulls scatter.", "encryptedData": token, "nextCheckDifficulty": 9}));
}

pub fn furnished() -> Client {
    let mut client = world();
    furnish(&mut client);
    client
}

/// A harbour on day 1 at 08:00, with Ilse in the scene.
pub fn harbour() -> Client {
    let mut client = world();
    let hp = json!([{"name": "hp", "value": 20, "min": 0, "max": 22}]);
    let changes = json!([
        create("location", "Quay", json!({})),
        create("location", "Cellar", json!({})),
        create("plot", "The ritual", json!({})),
        create("character", "Bram", json!({"status": "Rowing", "locationRef": "@Quay"})),
        create("character", "Ilse", json!({"locationRef": "@Quay", "attributes": hp})),
        create("item", "Sack", json!({"holderRef": "@Bram"})),
        create("item", "Pearl", json!({"holderRef": "@Sack"})),
    ]);
    let scene =
        json!({"title": "Dawn", "summary": "Fog.", "locationRef": "@Quay", "participants": ["@Ilse"], "time": "early"});
    client.write(json!({"changes": changes, "scene": scene, "now": "day 1 08:00"}));
    client
}

/// Imports files as the folder `notes` with `--public`, and serves the save.
pub fn imported(save: &Save, files: &[(&str, &str)], flags: &[&str]) -> Client {
    imported_closed(save, files, &[if flags.contains(&"--secret") { &[][..] } else { &["--public"] }, flags].concat())
}

pub fn imported_closed(save: &Save, files: &[(&str, &str)], flags: &[&str]) -> Client {
    files.iter().for_each(|(name, text)| save.put(&format!("notes/{name}"), text));
    save.run(&[&["import", "notes"], flags].concat());
    save.serve()
}

pub fn players_export(save: &Save) -> String {
    save.run(&["export", "1", "--player", "--out", "players.json", "--force"]);
    save.get("players.json")
}
