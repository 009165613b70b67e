//! Refusals and warnings are written for a model. A person gets them without the names of tools and arguments.

use crate::base::pattern::pattern;
use crate::model::text;

/// What the desk's forms call the arguments that a cause may start with.
const LABELS: [(&str, &str); 4] =
    [("knownBy", "“Known by”"), ("gmNotes", "notes"), ("playerRecap", "The recap"), ("summary is", "The text is")];

pub fn for_a_person(message: &str) -> String {
    let mut message =
        pattern!(r" \(#\d+\)|^changes\[\d+\]: | without secret: true").replace_all(message, "").into_owned();
    for (argument, label) in LABELS {
        message = message.replace(argument, label);
    }
    let is_for_a_model = |sentence: &str| {
        let unquoted = pattern!(r#""[^"@#]+""#).replace_all(sentence, "\"\"");
        pattern!(r#"\b[a-z]+(?:[A-Z_.][A-Za-z]{2})|: true|: \[|"[@#]|\b(?:seems|tell|recall) "#).is_match(&unquoted)
    };
    let sentences = text::sentences(&message, 2_000).into_iter().map(|span| message[span].trim());
    let mut kept: Vec<&str> = sentences
        .enumerate()
        .filter(|(at, sentence)| *at == 0 || !is_for_a_model(sentence))
        .map(|(_, own)| own)
        .collect();
    if message.contains("offStage: true") {
        kept.push("Tick one of the boxes under “Off stage”.");
    }
    kept.join(" ")
}

#[test]
fn advice_on_arguments_goes_and_the_cause_stays() {
    assert_eq!(for_a_person("No location \"Quai\". search_entities finds names."), "No location \"Quai\".");
    assert_eq!(
        for_a_person("No location \"Quai\". Did you mean \"Quay\" (#1)?"),
        "No location \"Quai\". Did you mean \"Quay\"?"
    );
}
