//! Stored text as Markdown that can run nothing and load nothing, and that reads as its writer meant it.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{
    Alignment, CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, TextMergeStream,
};

use super::page::Page;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::EntityId;

/// People and models write less strictly than CommonMark reads.
pub fn as_meant(source: &str) -> String {
    let (mut meant, mut is_in_list, mut is_in_code) = (String::with_capacity(source.len() + 8), false, false);
    for line in source.lines() {
        let is_fence = line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
        is_in_code ^= is_fence;
        if is_in_code || is_fence {
            meant.extend([line, "\n"]);
            continue;
        }
        let (is_item, is_indented) =
            (pattern!(r"^\s*(?:[-*+]|[0-9]+[.)])\s").is_match(line), line.starts_with([' ', '\t']));
        if is_in_list && !is_item && !is_indented {
            meant.push('\n');
        }
        is_in_list = is_item || is_in_list && is_indented;
        // "[Tom]: dead" is no link's definition, and "2*3 and 4*5" no emphasis.
        let signs = pattern!(r"`[^`]*`|^([\s>]*(?:[-*+] )?)(\[[^\]]+\]:\s*(?:[^\sh]|h[^t]|$))|([0-9)])(\*[0-9(])");
        meant.push_str(&signs.replace_all(line, |found: &regex::Captures| {
            match (found.get(1).or(found.get(3)), found.get(2).or(found.get(4))) {
                (Some(before), Some(sign)) => format!("{}\\{}", before.as_str(), sign.as_str()),
                _ => found[0].to_owned(),
            }
        }));
        meant.push('\n');
    }
    meant
}

pub fn parser(meant: &str) -> TextMergeStream<'_, Parser<'_>> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_WIKILINKS;
    TextMergeStream::new(Parser::new_ext(meant, options))
}

fn raw(markup: impl Into<String>) -> Event<'static> {
    Event::InlineHtml(markup.into().into())
}

/// `None` for what is left out.
fn made_safe(event: Event<'_>) -> Option<Event<'_>> {
    // Below the page's own two levels.
    let lower = |level: HeadingLevel| HeadingLevel::try_from((level as usize + 1).max(3)).unwrap_or(HeadingLevel::H6);
    Some(match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        // An image leaves its description.
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => return None,
        Event::Start(Tag::Heading { level, .. }) => {
            Event::Start(Tag::Heading { level: lower(level), id: None, classes: Vec::new(), attrs: Vec::new() })
        }
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lower(level))),
        // Alignment would be an inline style, which the content security policy forbids.
        Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![Alignment::None; columns.len()])),
        // An indented passage is a letter far more often than a program.
        Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => raw("<pre class=\"letter\"><code>"),
        // People and models mean their line breaks, often as paragraphs.
        Event::SoftBreak => raw("\n<span class=\"break\"></span>"),
        Event::TaskListMarker(true) => raw("<span role=\"img\" aria-label=\"Done:\">☑</span> "),
        Event::TaskListMarker(false) => raw("<span role=\"img\" aria-label=\"To do:\">☐</span> "),
        other => other,
    })
}

impl Page<'_> {
    /// Each entity once. `linked` has those that are already.
    fn with_names_linked(&self, plain: &str, linked: &mut Vec<EntityId>) -> Result<Markup> {
        let (mut parts, mut written) = (Vec::new(), 0);
        for mention in self.mentions.in_text(plain)? {
            if mention.is_written_as_name && mention.span.start >= written && !linked.contains(&mention.entity) {
                linked.push(mention.entity);
                parts.push(html! { (plain[written..mention.span.start]) a href=(self.entity_url(mention.entity)) { (plain[mention.span.clone()]) } });
                written = mention.span.end;
            }
        }
        Ok(html! { @for part in parts { (part) } (plain[written..]) })
    }

    /// With the names in it as links, apart from that of `subject`. A name or wikilink that is not in view is plain text.
    pub fn prose(&self, source: &str, subject: Option<EntityId>) -> Result<Markup> {
        let (meant, mut linked) = (as_meant(source), Vec::from_iter(subject));
        let (mut events, mut closers, mut is_in_code) = (Vec::new(), Vec::new(), false);
        for event in parser(&meant) {
            match event {
                Event::Start(Tag::Link { link_type: LinkType::WikiLink { .. }, dest_url, .. }) => {
                    let name = dest_url.split('#').next().unwrap_or_default().trim_end_matches('\\').trim();
                    let target = self.reader.named(name)?.first().map(|entity| entity.id);
                    linked.extend(target);
                    events.extend(target.map(|id| raw(format!("<a href=\"{}\">", self.entity_url(id)))));
                    closers.push(target.map(|_| raw("</a>")));
                }
                Event::Start(Tag::Link { link_type, ref dest_url, .. }) => {
                    let is_safe = link_type == LinkType::Email
                        || ["http://", "https://", "mailto:"].iter().any(|scheme| dest_url.starts_with(scheme));
                    closers.push(is_safe.then_some(Event::End(TagEnd::Link)));
                    events.extend(is_safe.then_some(event));
                }
                Event::End(TagEnd::Link) => events.extend(closers.pop().flatten()),
                Event::Text(text) if closers.is_empty() && !is_in_code => {
                    events.push(raw(self.with_names_linked(&text, &mut linked)?.into_string()));
                }
                // The keyboard must reach what can scroll.
                Event::Start(Tag::Table(_)) => events.extend(
                    [Some(raw("<div class=\"table\" tabindex=\"0\">")), made_safe(event)].into_iter().flatten(),
                ),
                Event::End(TagEnd::Table) => events.extend([event, raw("</div>")]),
                other => {
                    is_in_code = matches!(other, Event::Start(Tag::CodeBlock(_)))
                        || is_in_code && other != Event::End(TagEnd::CodeBlock);
                    events.extend(made_safe(other));
                }
            }
        }
        let mut inner = String::new();
        pulldown_cmark::html::push_html(&mut inner, events.into_iter());
        Ok(html! { div.prose dir="auto" { (PreEscaped(inner)) } })
    }
}
