//! make, which passes without running anything when a folder has the target's name and the target is not `.PHONY`.

use pillion_workspace::pattern;

use super::Findings;

pub(super) fn read(lines: &[&str], findings: &mut Findings) {
    let idle = pattern!(r"^g?make: (?:[`'].*' is up to date|Nothing to be done for [`'].*')\.$");
    if matches!(lines, [only] if idle.is_match(only)) {
        findings.none_found();
    }
}
