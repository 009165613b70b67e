/// A regular expression that is compiled once, on first use.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a literal pattern"));
        &*PATTERN
    }};
}

pub(crate) use pattern;
