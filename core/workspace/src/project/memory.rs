//! The `memory` settings.

use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct MemorySettings {
    pub l1_token_budget: usize,
    pub high_water_ratio: f64,
    pub low_water_ratio: f64,
    pub eviction_grace_ms: u64,
    pub max_scratch_bytes: usize,
    pub max_swap_bytes: u64,
    pub swap_journal_keep: usize,
    pub prefetch_enabled: bool,
    pub prefetch_max_hops: usize,
    pub prefetch_decay: f64,
    pub prefetch_budget_tokens: usize,
    pub prefetch_depth: usize,
    pub prefetch_eager: bool,
    pub prefetch_adaptive: bool,
    pub purge_target_ratio: f64,
    /// Larger files are not parsed.
    pub max_file_bytes: u64,
    pub ignored_directories: Vec<String>,
    // Orven's files hold these, and Pillion needs no setting for them.
    #[serde(rename = "daemonEnabled")]
    _daemon_enabled: IgnoredAny,
    #[serde(rename = "sweepIntervalMs")]
    _sweep_interval_ms: IgnoredAny,
    #[serde(rename = "reindexEnabled")]
    _reindex_enabled: IgnoredAny,
    #[serde(rename = "reindexIntervalMs")]
    _reindex_interval_ms: IgnoredAny,
    #[serde(rename = "swapCompactionEnabled")]
    _swap_compaction_enabled: IgnoredAny,
}

impl MemorySettings {
    /// The first setting whose value makes no sense, and why.
    pub(super) fn fault(&self) -> Option<(&'static str, String)> {
        let ratios = [
            ("highWaterRatio", self.high_water_ratio),
            ("lowWaterRatio", self.low_water_ratio),
            ("prefetchDecay", self.prefetch_decay),
            ("purgeTargetRatio", self.purge_target_ratio),
        ];
        if let Some((name, ratio)) = ratios.into_iter().find(|(_, ratio)| !(0.0..=1.0).contains(ratio)) {
            return Some((name, format!("{name} is {ratio}, but must lie between 0 and 1")));
        }
        let (low, high) = (self.low_water_ratio, self.high_water_ratio);
        let culprit = if low == MemorySettings::default().low_water_ratio { "highWaterRatio" } else { "lowWaterRatio" };
        (low > high).then(|| (culprit, format!("lowWaterRatio ({low}) is above highWaterRatio ({high})")))
    }
}

impl Default for MemorySettings {
    fn default() -> MemorySettings {
        MemorySettings {
            l1_token_budget: 12_000,
            high_water_ratio: 0.85,
            low_water_ratio: 0.6,
            eviction_grace_ms: 30_000,
            max_scratch_bytes: 32_768,
            max_swap_bytes: 8_388_608,
            swap_journal_keep: 24,
            prefetch_enabled: true,
            prefetch_max_hops: 2,
            prefetch_decay: 0.5,
            prefetch_budget_tokens: 1_500,
            prefetch_depth: 6,
            prefetch_eager: false,
            prefetch_adaptive: true,
            purge_target_ratio: 0.8,
            max_file_bytes: 1_500_000,
            ignored_directories: Vec::new(),
            _daemon_enabled: IgnoredAny,
            _sweep_interval_ms: IgnoredAny,
            _reindex_enabled: IgnoredAny,
            _reindex_interval_ms: IgnoredAny,
            _swap_compaction_enabled: IgnoredAny,
        }
    }
}
