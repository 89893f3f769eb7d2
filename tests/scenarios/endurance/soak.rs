//! Three people, nine agents, a reviewer and a shell at work, while real servers, bridges and the daemon are killed.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use pillion_os as os;

use super::actors;
use super::model::{AGENTS, FILES, Model, Part, SERVERS, is_open_in, numbers};
use crate::harness::dice::{Dice, seed, setting};
use crate::harness::editor::Editor;
use crate::harness::{Project, eventually, kill};

const STEPS_BETWEEN_KILLS: usize = 8;
const KILLS_IN_A_SHORT_QUARTER: usize = 3;

/// An editor gives up on a daemon that keeps dying younger than 5 s.
const DAEMON_LIFETIME: Duration = Duration::from_secs(6);

#[derive(Debug)]
struct Footprint {
    resident_kib: u64,
    descriptors: usize,
    state_kib: u64,
}

/// It lasts `PILLION_SOAK_SECONDS`, or without that for a fixed number of kills.
#[test]
fn nothing_acknowledged_is_lost_while_servers_bridges_and_the_daemon_are_killed() {
    require!("gopls", "pyright-langserver", "git");
    let model = &Model::new();
    let project = &model.project;
    let editors = SERVERS.map(|server| Editor::start(project, server));
    for (own, editor) in editors.iter().enumerate() {
        (0..FILES.len()).filter(|file| is_open_in(own, *file)).for_each(|file| editor.open(FILES[file]));
    }
    let footprints = std::thread::scope(|scope| {
        (0..AGENTS).for_each(|id| drop(scope.spawn(move || actors::agent(model, id))));
        for (own, editor) in editors.iter().enumerate() {
            scope.spawn(move || actors::person(model, editor, own));
        }
        scope.spawn(|| actors::shell(model));
        scope.spawn(|| actors::hooks_and_review(model));
        let (_part, mut dice) = (Part(model), Dice::of(1000));
        // One daemon lives through the second half, so that a leak has time to show.
        [true, true, false, false].map(|kills_daemon| {
            kill_for_a_quarter(model, &mut dice, kills_daemon);
            Footprint::of(project)
        })
    });

    editors.iter().enumerate().for_each(|(own, editor)| actors::save(model, editor, own));
    let on_disk: Vec<_> = (0..FILES.len()).map(|file| numbers(file, &project.read(FILES[file]))).collect();
    assert_eq!(on_disk, *model.acknowledged.lock());
    assert_eq!(project.git(&["status", "--porcelain"]).lines().find(|line| !line.starts_with(" M")), None);
    let tally = model.tally.lock();
    println!("seed {}: {tally:#?}\nafter each quarter: {footprints:#?}", seed());
    for what in ["edits", "reverts", "saves", "reviews", "servers killed", "bridges killed", "daemons killed"] {
        assert!(tally.contains_key(what), "there were no {what}");
    }

    // A short run is over before any leak would show.
    if let (Some(seconds), [.., earlier, last]) = (setting("PILLION_SOAK_SECONDS"), footprints) {
        let allowed = |each_minute: u64| each_minute * seconds.div_ceil(4 * 60);
        assert!(last.descriptors <= earlier.descriptors + 20, "{earlier:?} grew to {last:?}");
        assert!(last.resident_kib <= earlier.resident_kib + allowed(512), "{earlier:?} grew to {last:?}");
        assert!(last.state_kib <= earlier.state_kib + allowed(2048), "{earlier:?} grew to {last:?}");
    }
    drop(editors);
    project.run(&["stop"]);
    eventually("every process of the project to end", || processes_of(project).is_empty().then_some(()));
}

fn kill_for_a_quarter(model: &Model, dice: &mut Dice, kills_daemon: bool) {
    let (start, mut daemon_born) = (Instant::now(), None::<Instant>);
    let goes_on = |kills: &usize| match setting("PILLION_SOAK_SECONDS") {
        Some(seconds) => start.elapsed() < Duration::from_secs(seconds) / 4,
        None => *kills < KILLS_IN_A_SHORT_QUARTER,
    };
    for kills in (0..).take_while(goes_on) {
        let status = model.project.status();
        let servers: Vec<u64> =
            status["servers"].as_array().unwrap().iter().filter_map(|server| server["pid"].as_u64()).collect();
        if !model.await_steps(1 + dice.below(2 * STEPS_BETWEEN_KILLS)) {
            return;
        }
        let may_kill_daemon = kills_daemon && daemon_born.is_none_or(|born| born.elapsed() > DAEMON_LIFETIME);
        // Each quarter starts with one of each kind.
        match if kills < 3 { kills } else { dice.below(3) } {
            0 if !servers.is_empty() => {
                let server = servers[dice.below(servers.len())] as u32;
                // It may have ended since, and its id be another's.
                if processes_of(&model.project).contains(&server) {
                    kill(server);
                    model.count("servers killed");
                }
            }
            // A server that keeps dying is left down until then.
            0 => ["gopls", "pyright-langserver"].iter().for_each(|name| drop(model.project.run(&["restart", name]))),
            1 if may_kill_daemon && let Some(daemon) = status["pid"].as_u64() => {
                kill(daemon as u32);
                daemon_born = Some(Instant::now());
                model.count("daemons killed");
            }
            _ => {
                let mut bridges = model.bridges.lock();
                let agent = bridges.keys().copied().nth(dice.below(bridges.len().max(1)));
                if let Some(bridge) = agent.and_then(|agent| bridges.remove(&agent)) {
                    os::kill_process(bridge);
                    model.count("bridges killed");
                }
            }
        }
    }
}

impl Footprint {
    fn of(project: &Project) -> Footprint {
        fn size(path: &Path) -> u64 {
            let inside = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| size(&entry.path()));
            inside.sum::<u64>() + fs::metadata(path).map_or(0, |metadata| metadata.len())
        }
        let daemon = eventually("a daemon", || project.status()["pid"].as_u64()) as u32;
        Footprint {
            resident_kib: os::usage(daemon).unwrap().resident_bytes >> 10,
            descriptors: fs::read_dir(format!("/proc/{daemon}/fd")).unwrap().count(),
            state_kib: size(&os::state_home(&project.home)) >> 10,
        }
    }
}

/// Every process that works in the project's root or home, which all that it starts do.
fn processes_of(project: &Project) -> Vec<u32> {
    let is_its_own = |pid: &u32| {
        let folder = fs::read_link(format!("/proc/{pid}/cwd"));
        folder.is_ok_and(|folder| folder.starts_with(&project.root) || folder.starts_with(&project.home))
    };
    let pids = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(is_its_own).collect()
}
