//! What each profile's tool list and instructions cost a model.

use serde_json::json;

use crate::client::Agent;
use crate::row::{Row, Target, Unit};
use crate::scratch::Scratch;
use crate::{Result, count_tokens};

pub fn measure(scratch: &Scratch) -> Result<Vec<Row>> {
    let row = |(profile, limit): (&str, f64)| {
        let mut agent = Agent::with_profile(scratch, profile)?;
        let tools = agent.client.request("tools/list", json!({}))?.result()?["tools"].to_string();
        let tokens = count_tokens(&format!("{}\n{tools}", agent.instructions));
        Ok(Row::new(format!("Tool list, {profile}"), tokens as f64, Unit::Tokens).aiming(Target::AtMost(limit)))
    };
    [("core", 1800.0), ("beside", 1100.0), ("all", 6000.0)].into_iter().map(row).collect()
}
