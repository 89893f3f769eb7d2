//! The servers of one workspace: one for each job, kept while somebody uses it.

mod ignored;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use pillion_syntax::Language;
use pillion_workspace::{Error, Result, Workspace};
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use crate::editor_provider::Host;
use crate::instance::supervisor::{self, Order};
use crate::instance::{Instance, State, provider};
use crate::launch::{Identity, Launch};
use crate::link::{EditorConnection, Offer};
use crate::message::Message;
use crate::multiplexer::is_declared;
use crate::observer::Observer;
use crate::pool::ignored::IgnoredFeed;

pub struct Pool {
    workspace: Weak<Workspace>,
    this: Weak<Pool>,
    observer_for: ObserverFactory,
    runtime: Handle,
    ignored: OnceLock<Arc<IgnoredFeed>>,
    instances: Mutex<Vec<Arc<Instance>>>,
    /// `None` once the pool has shut down.
    supervisors: Mutex<Option<JoinSet<()>>>,
}

type ObserverFactory = fn(&Launch) -> Arc<dyn Observer>;

/// How long a server stays warm after its last editor and its last request.
const LINGER: Duration = Duration::from_secs(30 * 60);

impl Pool {
    /// All but the retired ones, oldest first.
    pub fn instances(&self) -> Vec<Arc<Instance>> {
        let mut instances = self.instances.lock();
        instances.retain(|instance| instance.state() != State::Retired);
        instances.clone()
    }

    /// Starts a server for an agent and returns at once, or gives the one that already does this job.
    pub fn start(&self, launch: Launch) -> Result<Arc<Instance>> {
        self.find_or_start(launch, &[], None)
    }

    /// None until a server has started.
    pub fn ignored(&self) -> Option<&IgnoredFeed> {
        self.ignored.get().map(Arc::as_ref)
    }

    pub fn runtime(&self) -> &Handle {
        &self.runtime
    }

    pub(crate) fn new(workspace: Weak<Workspace>, observer_for: ObserverFactory) -> Arc<Pool> {
        let supervisors = Mutex::new(Some(JoinSet::new()));
        let (runtime, ignored, instances) = (Handle::current(), OnceLock::new(), Mutex::default());
        let pool = Arc::new_cyclic(|this| Pool {
            workspace,
            this: this.clone(),
            observer_for,
            runtime,
            ignored,
            instances,
            supervisors,
        });
        let weak = Arc::downgrade(&pool);
        tokio::spawn(async move {
            while let Some(instances) = weak.upgrade().map(|pool| pool.instances()) {
                instances.into_iter().filter(|instance| instance.idle_for() > LINGER).for_each(|idle| idle.retire());
                tokio::time::sleep(LINGER / 10).await;
            }
        });
        pool
    }

    pub(crate) fn join(
        &self,
        launch: Launch,
        folders: &[PathBuf],
        link: &Arc<EditorConnection>,
        initialize: &Message,
    ) -> Result<Arc<Instance>> {
        self.find_or_start(launch, folders, Some((link, initialize)))
    }

    /// Adds an editor's own providers as a server. None when the pool has shut down.
    pub(crate) fn host(&self, link: &Arc<EditorConnection>, root: PathBuf, offer: Offer) -> Option<Arc<Instance>> {
        let proven = offer.proven.iter().filter_map(|extension| Some(Language::named(extension)?.lsp_id(extension)));
        let (proven, command): (Vec<&str>, _) = (proven.collect(), vec![offer.name.clone()]);
        let host = Arc::new(Host::new(link.clone(), offer));
        let is_replaced = |launch: &Launch| {
            launch.languages.iter().any(|served| proven.contains(&served.as_str()))
                && host.folders().iter().any(|folder| launch.root.starts_with(folder))
        };
        self.instances().iter().filter(|other| is_replaced(other.launch())).for_each(|replaced| replaced.retire());

        let launch = Launch { command, root, host: Some(host.clone()), ..Launch::default() };
        let (instance, orders) =
            Instance::new((self.observer_for)(&launch), launch, Identity::default(), true, self.runtime.clone());
        let mut instances = self.instances.lock();
        self.supervisors.lock().as_mut()?.spawn_on(provider::supervise(instance.clone(), host, orders), &self.runtime);
        instances.push(instance.clone());
        Some(instance)
    }

    /// Retires the agents' servers whose job an editor's server now does. A linter does not replace one.
    pub(crate) fn retire_replaced_by(&self, editors: &Instance, language_id: &str) {
        if editors.initialize_result().is_some_and(|result| is_declared(&result["capabilities"]["referencesProvider"]))
        {
            let is_replaced = |other: &Arc<Instance>| {
                let launch = other.launch();
                launch.languages.iter().any(|served| served == language_id)
                    && launch.root.starts_with(&editors.launch().root)
            };
            self.instances().into_iter().filter(is_replaced).for_each(|replaced| replaced.retire());
        }
    }

    /// Returns when every server's process is gone.
    pub(crate) async fn shut_down(&self) {
        let supervisors = self.supervisors.lock().take();
        self.instances().iter().for_each(|instance| instance.give(Order::Retire));
        if let Some(mut supervisors) = supervisors {
            while supervisors.join_next().await.is_some() {}
        }
    }

    fn find_or_start(
        &self,
        launch: Launch,
        folders: &[PathBuf],
        editor: Option<(&Arc<EditorConnection>, &Message)>,
    ) -> Result<Arc<Instance>> {
        let identity = launch.identity(folders)?;
        if let Some(workspace) = self.workspace.upgrade() {
            self.ignored.get_or_init(|| IgnoredFeed::start(&workspace, self.this.clone()));
        }
        let admits = |instance: &Instance| match editor {
            Some((link, initialize)) => instance.join(link, initialize),
            None => instance.state() != State::Retired,
        };
        let mut instances = self.instances.lock();
        if let Some(running) = instances.iter().find(|instance| instance.identity == identity && admits(instance)) {
            return Ok(running.clone());
        }
        let mut supervisors = self.supervisors.lock();
        let supervisors = supervisors.as_mut().ok_or_else(|| Error::unavailable("Pillion is shutting down"))?;
        while supervisors.try_join_next().is_some() {}
        let (instance, orders) =
            Instance::new((self.observer_for)(&launch), launch, identity, editor.is_some(), self.runtime.clone());
        // The editor is in before the process starts, so that the server is initialized with its options.
        admits(&instance);
        supervisors.spawn_on(supervisor::supervise(instance.clone(), orders, self.workspace.clone()), &self.runtime);
        instances.push(instance.clone());
        Ok(instance)
    }
}
