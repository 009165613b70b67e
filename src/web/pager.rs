//! Long lists, a page at a time.

use maud::{Markup, html};

use super::visit::Visit;

pub const PAGE_SIZE: usize = 50;

#[derive(Clone, Copy)]
pub struct Pager {
    number: usize,
    last: usize,
    pub size: usize,
}

impl Pager {
    /// A page beyond the last is the last.
    pub fn new(visit: &Visit, total: usize, size: usize) -> Self {
        let last = total.div_ceil(size).max(1);
        Self { number: visit.number("page").unwrap_or(1).clamp(1, last as u64) as usize, last, size }
    }

    pub fn is_first(self) -> bool {
        self.number == 1
    }

    pub fn offset(self) -> usize {
        (self.number - 1) * self.size
    }

    /// `query` is what the links keep, ending in `&` unless it is empty.
    pub fn links(self, query: &str) -> Markup {
        let Self { number, last, .. } = self;
        html! {
            @if last > 1 {
                nav.pager aria-label="Pages" {
                    @if number > 2 { a href={ "?" (query) "page=1" } { "First" } }
                    @if number > 1 { a rel="prev" href={ "?" (query) "page=" (number - 1) } { "← Previous" } }
                    span { "Page " (number) " of " (last) }
                    @if number < last { a rel="next" href={ "?" (query) "page=" (number + 1) } { "Next →" } }
                    @if number + 1 < last { a href={ "?" (query) "page=" (last) } { "Last" } }
                    @if last > 3 {
                        form {
                            @for (name, value) in form_urlencoded::parse(query.as_bytes()) { input type="hidden" name=(name) value=(value); }
                            input name="page" inputmode="numeric" aria-label="Page number" value=(number);
                            button { "Go" }
                        }
                    }
                }
            }
        }
    }
}
