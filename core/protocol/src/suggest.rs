//! Finds what someone probably meant when a name does not exist.

/// Up to `limit` candidates that resemble `wanted`, closest first.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>, limit: usize) -> Vec<&'a str> {
    let wanted: String = wanted.chars().take(128).flat_map(char::to_lowercase).collect();
    let mut scored: Vec<(f64, &str)> = candidates
        .into_iter()
        .map(|candidate| (resemblance(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|(score, _)| *score >= 0.5)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup_by_key(|(_, candidate)| *candidate);
    scored.into_iter().take(limit).map(|(_, candidate)| candidate).collect()
}

fn resemblance(wanted: &str, candidate: &str) -> f64 {
    let (short, long) = if wanted.len() < candidate.len() { (wanted, candidate) } else { (candidate, wanted) };
    let share = short.len() as f64 / long.len().max(1) as f64;
    if short.len() >= 3 && long.contains(short) {
        0.5 + share / 2.0
    } else if share < 0.5 {
        0.0
    } else {
        1.0 - strsim::osa_distance(wanted, candidate) as f64 / long.chars().count().max(1) as f64
    }
}
