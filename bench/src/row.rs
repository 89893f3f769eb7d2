//! One measurement beside its baseline and target, and the table of them all.

use std::time::Instant;

use serde::Serialize;

use crate::Result;

#[derive(Serialize)]
pub struct Row {
    measure: String,
    value: f64,
    unit: Unit,
    baseline: Option<Baseline>,
    target: Option<Target>,
    /// None with no target, or with no baseline for it.
    holds: Option<bool>,
}

#[derive(Serialize)]
struct Baseline {
    name: String,
    value: f64,
}

#[derive(Clone, Copy, Serialize)]
pub enum Unit {
    #[serde(rename = "ms")]
    Milliseconds,
    #[serde(rename = "MB")]
    Megabytes,
    #[serde(rename = "tokens")]
    Tokens,
    #[serde(rename = "calls")]
    Calls,
}

/// The most that a value may be.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Target {
    AtMost(f64),
    TimesBaseline(f64),
    OverBaseline(f64),
}

/// The times of several runs, in milliseconds.
#[derive(Default)]
pub struct Times(Vec<f64>);

impl Row {
    pub fn new(measure: impl Into<String>, value: f64, unit: Unit) -> Row {
        Row { measure: measure.into(), value, unit, baseline: None, target: None, holds: None }
    }

    pub fn time(measure: impl Into<String>, milliseconds: f64) -> Row {
        Row::new(measure, milliseconds, Unit::Milliseconds)
    }

    pub fn memory(measure: impl Into<String>, bytes: u64) -> Row {
        Row::new(measure, megabytes(bytes), Unit::Megabytes)
    }

    /// A baseline is None where its program is not installed.
    pub fn beside(self, name: &str, value: impl Into<Option<f64>>) -> Row {
        Row { baseline: value.into().map(|value| Baseline { name: name.to_owned(), value }), ..self }
    }

    /// Give the baseline first.
    pub fn aiming(self, target: impl Into<Option<Target>>) -> Row {
        let (target, baseline) = (target.into(), self.baseline.as_ref().map(|baseline| baseline.value));
        let limit = target.and_then(|target| match target {
            Target::AtMost(limit) => Some(limit),
            Target::TimesBaseline(factor) => Some(baseline? * factor),
            Target::OverBaseline(margin) => Some(baseline? + margin),
        });
        Row { target, holds: limit.map(|limit| self.value <= limit), ..self }
    }

    fn cells(&self) -> [String; 5] {
        let baseline = self.baseline.as_ref();
        let relation = baseline.map(|baseline| match self.target {
            Some(Target::OverBaseline(_)) => format!("{:+.1} {}", self.value - baseline.value, self.unit.symbol()),
            _ => format!("{:.2}×", self.value / baseline.value),
        });
        let target = self.target.map(|target| {
            let limit = match target {
                Target::AtMost(limit) => format!("{limit} {}", self.unit.symbol()),
                Target::TimesBaseline(factor) => format!("{factor}×"),
                Target::OverBaseline(margin) => format!("+{margin} {}", self.unit.symbol()),
            };
            let verdict = self.holds.map_or("no baseline", |holds| if holds { "holds" } else { "MISSED" });
            format!("≤ {limit}: {verdict}")
        });
        [
            self.measure.clone(),
            self.unit.amount(self.value),
            baseline.map(|it| format!("{} ({})", self.unit.amount(it.value), it.name)).unwrap_or_default(),
            relation.unwrap_or_default(),
            target.unwrap_or_default(),
        ]
    }
}

impl Unit {
    fn symbol(self) -> &'static str {
        match self {
            Unit::Milliseconds => "ms",
            Unit::Megabytes => "MB",
            Unit::Tokens => "tokens",
            Unit::Calls => "calls",
        }
    }

    fn amount(self, value: f64) -> String {
        let decimals = match self {
            Unit::Tokens | Unit::Calls => 0,
            _ => [100.0, 10.0, 0.1].iter().filter(|step| value < **step).count(),
        };
        format!("{value:.decimals$} {}", self.symbol())
    }
}

impl Times {
    pub fn time<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let start = Instant::now();
        let outcome = work()?;
        self.add(start.elapsed());
        Ok(outcome)
    }

    pub fn add(&mut self, time: std::time::Duration) {
        self.0.push(time.as_secs_f64() * 1000.0);
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }

    /// None when nothing was timed.
    pub fn median_if_any(&self) -> Option<f64> {
        (!self.0.is_empty()).then(|| self.median())
    }

    pub fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.get((sorted.len() * percent).div_ceil(100).saturating_sub(1)).copied().unwrap_or(f64::NAN)
    }
}

pub fn megabytes(bytes: u64) -> f64 {
    bytes as f64 / 1e6
}

/// Aligned for a terminal, and valid Markdown.
pub fn table(rows: &[Row]) -> String {
    let mut lines = vec![["Measure", "Pillion", "Baseline", "Relation", "Target"].map(str::to_owned)];
    lines.extend(rows.iter().map(Row::cells));
    let widths: [usize; 5] =
        std::array::from_fn(|column| lines.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0));
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    let line = |cells: &[String; 5]| {
        let padded: Vec<String> = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("| {} |", padded.join(" | "))
    };
    lines.iter().map(line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_judged_against_its_baseline() {
        let row = || Row::time("find", 3.0);
        let rows = [
            row().beside("rg", 20.0).aiming(Target::TimesBaseline(0.1)),
            row().beside("direct", 1.0).aiming(Target::OverBaseline(5.0)),
            row().beside("rg", None).aiming(Target::TimesBaseline(0.1)),
        ];
        insta::assert_snapshot!(table(&rows), @r"
        | Measure | Pillion | Baseline         | Relation | Target              |
        | ------- | ------- | ---------------- | -------- | ------------------- |
        | find    | 3.00 ms | 20.0 ms (rg)     | 0.15×    | ≤ 0.1×: MISSED      |
        | find    | 3.00 ms | 1.00 ms (direct) | +2.0 ms  | ≤ +5 ms: holds      |
        | find    | 3.00 ms |                  |          | ≤ 0.1×: no baseline |
        ");
    }

    #[test]
    fn percentiles_take_the_nearest_rank() {
        let times = Times((1..=200).rev().map(f64::from).collect());
        assert_eq!([50, 99, 100].map(|percent| times.percentile(percent)), [100.0, 198.0, 200.0]);
    }
}
