//! The adventure's flags.

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Adventure")]
pub struct Settings {
    /// The model to ask the client for; a hint that it may ignore
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The length of a turn's narration
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=20_000))]
    pub narrative_max_tokens: u32,
    /// The length of the summary
    #[arg(long, value_name = "N", default_value_t = 1_000, value_parser = clap::value_parser!(u32).range(1..=20_000))]
    pub summarize_max_tokens: u32,
    /// Past this many turns, the older half is summarised
    #[arg(long, value_name = "TURNS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1_000))]
    pub summarize_threshold: u32,
    /// The fewest turns without a check, at the start and after each check
    #[arg(long, value_name = "TURNS", default_value_t = 1)]
    pub grace_period_min: u32,
    /// The most turns that the grace period lasts
    #[arg(long, value_name = "TURNS", default_value_t = 3)]
    pub grace_period_max: u32,
    /// The chance that a turn after the grace period sets a check
    #[arg(long, value_name = "0..1", default_value_t = 0.25, value_parser = probability)]
    pub skill_check_frequency: f64,
    /// How long to wait for the client's model
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=3_600))]
    pub sampling_timeout: u64,
}

fn probability(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or_else(|| "it must be a number from 0 to 1".into())
}
