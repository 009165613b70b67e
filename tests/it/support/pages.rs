//! The viewer's pages and forms, as a browser without scripts would use them.

use std::collections::BTreeMap;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use super::Save;
use super::web::{Listener, Reply};

pub fn view(save: &Save, more: &[&str]) -> Listener {
    Listener::start(save.command(&[&["view", "--port", "0"], more].concat()), true)
}

fn unescaped(markup: &str) -> String {
    markup.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}

/// What a reader sees of some markup.
pub fn words(markup: &str) -> String {
    unescaped(&Regex::new("<[^>]*>").unwrap().replace_all(markup, ""))
}

impl Listener {
    /// `path` is whole if it starts with a slash, and else of world 1.
    pub fn get(&self, path: &str) -> Reply {
        let root = if path.starts_with('/') { String::new() } else { format!("{}worlds/1/", self.path) };
        self.request(&format!("GET {root}{path}"), &[], "")
    }

    /// The markup of a page's main part.
    #[track_caller]
    pub fn main(&self, path: &str) -> String {
        let reply = self.get(path);
        assert_eq!(reply.status, 200, "{path}: {}", words(&reply.body));
        reply.body.split_once("<main").unwrap().1.split_once('>').unwrap().1.into()
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        words(&self.main(path))
    }

    /// Every page that links lead to, previews apart.
    pub fn crawl(&self, start: &str) -> BTreeMap<String, String> {
        let (mut pages, mut open) = (BTreeMap::new(), vec![start.to_owned()]);
        let links = Regex::new(r##"<a [^>]*href="([/?][^"#]*)"##).unwrap();
        while let Some(path) = open.pop() {
            if let std::collections::btree_map::Entry::Vacant(page) = pages.entry(path.clone()) {
                let reply = self.get(&path);
                assert_eq!(reply.status, 200, "{path}");
                let base = |link: &str| if link.starts_with('?') { path.split('?').next().unwrap() } else { "" };
                let own = links.captures_iter(&reply.body).filter(|link| !link[0].contains("nofollow"));
                open.extend(own.map(|link| format!("{}{}", base(&link[1]), unescaped(&link[1]))));
                page.insert(reply.body);
            }
        }
        pages
    }

    /// The form of a page that has a button whose label starts so.
    #[track_caller]
    pub fn form(&self, path: &str, button: &str) -> Form<'_> {
        let (page, label) = (self.main(path), format!("<button>{button}"));
        let markup = page.split("<form").find(|form| form.contains(&label)).expect(button);
        let markup = markup.split("</form>").next().unwrap();
        let attribute = |tag: &str, name: &str| {
            Some(unescaped(tag.split_once(&format!(" {name}=\""))?.1.split('"').next().unwrap()))
        };
        let controls =
            Regex::new(r"(?s)<input[^>]*>|<textarea[^>]*>\n(.*?)</textarea>|<select.*?(<option[^>]* selected>)");
        let mut values = BTreeMap::new();
        for control in controls.unwrap().captures_iter(markup) {
            let value = match (control.get(1), control.get(2)) {
                (Some(text), _) => unescaped(text.as_str()),
                (_, Some(option)) => attribute(option.as_str(), "value").unwrap(),
                _ if control[0].contains("\"checkbox\"") && !control[0].contains(" checked") => String::new(),
                _ => attribute(&control[0], "value").unwrap(),
            };
            values.insert(attribute(&control[0], "name").unwrap(), value);
        }
        Form { viewer: self, action: attribute(markup, "action").unwrap(), values }
    }
}

pub struct Form<'a> {
    viewer: &'a Listener,
    pub action: String,
    pub values: BTreeMap<String, String>,
}

impl Form<'_> {
    #[track_caller]
    pub fn with(mut self, typed: &[(&str, &str)]) -> Self {
        for &(name, value) in typed {
            assert!(name == "delete" || self.values.contains_key(name), "no field {name} in {:?}", self.values.keys());
            self.values.insert(name.into(), value.into());
        }
        self
    }

    pub fn send(&self, headers: &[&str]) -> Reply {
        let pairs = self.values.iter().map(|(name, value)| {
            [name, value].map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()).join("=")
        });
        let headers = [headers, &["Content-Type: application/x-www-form-urlencoded"]].concat();
        self.viewer.request(&format!("POST {}", self.action), &headers, &pairs.collect::<Vec<_>>().join("&"))
    }

    /// The words of the page that it leads to.
    #[track_caller]
    pub fn save(&self) -> String {
        let reply = self.send(&[]);
        assert_eq!(reply.status, 303, "{}", words(&reply.body));
        self.viewer.read(reply.head.lines().find_map(|line| line.strip_prefix("location: ")).unwrap())
    }
}
