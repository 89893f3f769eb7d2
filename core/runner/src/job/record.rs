//! The durable record of jobs, so that ids stay unique and a restart forgets neither a result nor an interruption.

use std::path::Path;

use pillion_workspace::git::ObjectId;
use pillion_workspace::store::{Durability, LazyStore};
use pillion_workspace::{Error, Result, Revision};
use rusqlite::{OptionalExtension, params};

use crate::report::Report;
use crate::results::TestResult;

const KEPT_JOBS: i64 = 200;
const KEPT_RESULTS: i64 = 40;

const MIGRATIONS: &[&str] = &[
    "
    CREATE TABLE jobs (number INTEGER PRIMARY KEY AUTOINCREMENT, revision INTEGER NOT NULL, report TEXT NOT NULL);
    CREATE TABLE calls (id TEXT PRIMARY KEY, job INTEGER NOT NULL) WITHOUT ROWID;
",
    "
    -- The commit is set where the tests ran on exactly its files.
    CREATE TABLE results (job INTEGER, revision INTEGER NOT NULL, tested_commit TEXT, tests TEXT NOT NULL);
",
];

pub struct Records(LazyStore);

pub struct Record {
    pub report: Report,
    /// When the job began.
    pub revision: Revision,
}

impl Records {
    pub fn new(state: &Path) -> Records {
        Records(LazyStore::new(state.join("jobs.db"), MIGRATIONS, Durability::Process))
    }

    /// Gives the report its job's id.
    pub fn add(&self, report: &mut Report, revision: Revision) -> Result<i64> {
        let connection = self.0.lock()?;
        connection.execute("INSERT INTO jobs (revision, report) VALUES (?, '{}')", [revision.0 as i64])?;
        let number = connection.last_insert_rowid();
        connection.execute("DELETE FROM jobs WHERE number <= ?", [number - KEPT_JOBS])?;
        connection.execute("DELETE FROM calls WHERE job <= ?", [number - KEPT_JOBS])?;
        drop(connection);
        report.job = Some(format!("j{number}"));
        self.update(number, report).map(|()| number)
    }

    pub fn update(&self, number: i64, report: &Report) -> Result<()> {
        let report = serde_json::to_string(report).map_err(|error| Error::internal(error.to_string()))?;
        Ok(self.0.lock()?.execute("UPDATE jobs SET report = ? WHERE number = ?", params![report, number]).map(drop)?)
    }

    pub fn get(&self, number: i64) -> Result<Record> {
        let connection = self.0.lock()?;
        let read = |row: &rusqlite::Row| <(i64, String)>::try_from(row);
        let found =
            connection.query_row("SELECT revision, report FROM jobs WHERE number = ?", [number], read).optional()?;
        if let Some((revision, Ok(report))) = found.map(|(revision, report)| (revision, serde_json::from_str(&report)))
        {
            return Ok(Record { report, revision: Revision(revision as u64) });
        }
        let latest: Option<i64> = connection.query_row("SELECT max(number) FROM jobs", [], |row| row.get(0))?;
        let advice = latest.map_or("None has run here.".to_owned(), |latest| format!("The latest is j{latest}."));
        Err(Error::not_found(format!("there is no job j{number}. {advice}")))
    }

    /// `job` is None for a run on a copy.
    pub fn add_results(
        &self,
        job: Option<i64>,
        revision: Revision,
        commit: Option<ObjectId>,
        tests: &[TestResult],
    ) -> Result<()> {
        let (connection, tests) = (self.0.lock()?, serde_json::json!(tests).to_string());
        connection.execute(
            "INSERT INTO results VALUES (?, ?, ?, ?)",
            params![job, revision, commit.map(String::from), tests],
        )?;
        Ok(connection
            .execute("DELETE FROM results WHERE rowid <= last_insert_rowid() - ?", [KEPT_RESULTS])
            .map(drop)?)
    }

    pub fn results_of(&self, job: i64) -> Result<Vec<TestResult>> {
        self.results("job = ?", job)
    }

    /// The latest first.
    pub fn results_at(&self, commit: ObjectId) -> Result<Vec<TestResult>> {
        self.results("tested_commit = ?", commit.to_string())
    }

    fn results(&self, filter: &str, value: impl rusqlite::ToSql) -> Result<Vec<TestResult>> {
        let connection = self.0.lock()?;
        let mut query = connection.prepare(&format!("SELECT tests FROM results WHERE {filter} ORDER BY rowid DESC"))?;
        let runs = query.query_map([value], |row| row.get(0))?.collect::<rusqlite::Result<Vec<String>>>()?;
        Ok(runs.iter().flat_map(|run| serde_json::from_str::<Vec<TestResult>>(run).unwrap_or_default()).collect())
    }

    pub fn add_call(&self, id: &str, job: i64) -> Result<()> {
        Ok(self.0.lock()?.execute("REPLACE INTO calls VALUES (?, ?)", params![id, job]).map(drop)?)
    }

    pub fn job_of_call(&self, id: &str) -> Result<Option<i64>> {
        Ok(self.0.lock()?.query_row("SELECT job FROM calls WHERE id = ?", [id], |row| row.get(0)).optional()?)
    }
}
