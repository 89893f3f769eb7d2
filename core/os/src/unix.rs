//! Sockets, processes, folders and file metadata on Linux and macOS.

use std::borrow::Cow;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use rustix::process::{Pid, Signal};
use tokio::net::{UnixListener, UnixStream};

use super::FileStamp;
use crate::Environment;

pub const HOME_VARIABLE: &str = "HOME";

pub const NULL_DEVICE: &str = "/dev/null";

/// The longest command line that is safe to hand to the shell, in bytes. Linux allows 128 KiB for one argument.
pub const MAX_COMMAND_LINE: usize = 100_000;

/// Ends a line for a host's shell that must succeed, even where its program is missing.
pub const IGNORING_FAILURE: &str = " 2>/dev/null || true";

/// `sun_path` holds 104 bytes on macOS and 108 on Linux.
const MAX_SOCKET_PATH: usize = 100;

pub type Stream = UnixStream;

pub struct Listener {
    socket: UnixListener,
    address: PathBuf,
}

/// Processes that end together: on [`ProcessGroup::kill`], on drop, and when this process dies in any way.
pub struct ProcessGroup {
    /// Leads the group, and kills it when the pipe from this process closes.
    guard: Child,
}

impl Listener {
    /// The caller holds the daemon's lock, so a socket that is still there is a dead daemon's.
    pub fn bind(address: &Path) -> io::Result<Listener> {
        let _ = fs::remove_file(address);
        let socket = UnixListener::bind(address)?;
        fs::set_permissions(address, fs::Permissions::from_mode(0o600))?;
        Ok(Listener { socket, address: address.to_owned() })
    }

    pub async fn accept(&mut self) -> io::Result<Stream> {
        loop {
            let (stream, _) = self.socket.accept().await?;
            if stream.peer_cred().is_ok_and(|peer| peer.uid() == own_user()) {
                return Ok(stream);
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.address);
    }
}

impl ProcessGroup {
    pub fn new() -> io::Result<ProcessGroup> {
        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"]).env_clear().current_dir("/");
        guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        Ok(ProcessGroup { guard: guard.spawn()? })
    }

    /// Call before spawning `command`, and [`ProcessGroup::adopt`] after.
    pub fn prepare(&self, command: &mut Command) {
        command.process_group(self.guard.id() as i32);
    }

    pub fn adopt(&self, _pid: u32) -> io::Result<()> {
        Ok(())
    }

    /// Asks every process to end, where the platform has a way to ask.
    pub fn terminate(&self) {
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.guard), Signal::TERM);
    }

    pub fn kill(&self) {
        let _ = rustix::process::kill_process_group(Pid::from_child(&self.guard), Signal::KILL);
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
        let _ = self.guard.wait();
    }
}

impl FileStamp {
    pub fn of(metadata: &Metadata) -> FileStamp {
        let nanos = |seconds: i64, nanos: i64| seconds.saturating_mul(1_000_000_000).saturating_add(nanos);
        FileStamp {
            size: metadata.len(),
            modified_nanos: nanos(metadata.mtime(), metadata.mtime_nsec()),
            changed_nanos: nanos(metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
        }
    }
}

pub async fn connect(address: &Path) -> io::Result<Stream> {
    UnixStream::connect(address).await
}

/// The socket lives beside the state, or in a private folder under /tmp when that path is too long for a socket.
pub fn socket_address(state: &Path, key: &str) -> io::Result<PathBuf> {
    let beside = state.join("socket");
    if beside.as_os_str().len() <= MAX_SOCKET_PATH {
        return Ok(beside);
    }
    let folder = PathBuf::from(format!("/tmp/pillion-{}", own_user()));
    create_private_folder(&folder)?;
    Ok(folder.join(key))
}

/// Creates a folder that only this user can enter, and refuses one that belongs to someone else.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let metadata = fs::symlink_metadata(folder)?;
    if metadata.uid() != own_user() {
        return Err(io::Error::other(format!("{} belongs to another user", folder.display())));
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
    }
    Ok(())
}

/// Starts a process outside this one's session and process tree, and returns its piped stdout.
pub fn spawn_detached(command: &mut Command) -> io::Result<ChildStdout> {
    // SAFETY: between fork and exec the closure makes only async-signal-safe calls.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            // A pipe that the host leaked to this client would otherwise stay open for the daemon's whole life.
            for descriptor in 3..1024 {
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            match libc::fork() {
                -1 => Err(io::Error::last_os_error()),
                0 => Ok(()),
                _ => libc::_exit(0),
            }
        });
    }
    let mut child = command.spawn()?;
    let stdout = child.stdout.take().ok_or_else(|| io::Error::other("stdout is not piped"))?;
    child.wait()?;
    Ok(stdout)
}

/// This program's path; after an upgrade replaced the file, the new release's.
pub fn own_program() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    match path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(Path::new) {
        Some(replaced) if replaced.exists() => Ok(replaced.to_owned()),
        Some(_) => Ok(PathBuf::from("/proc/self/exe")),
        None => Ok(path),
    }
}

/// Stdout without the line buffer, which would split each message into two writes.
pub fn unbuffered_stdout() -> io::Result<File> {
    io::stdout().as_fd().try_clone_to_owned().map(File::from)
}

pub fn kill_process(pid: u32) {
    if let Some(pid) = Pid::from_raw(pid as i32) {
        let _ = rustix::process::kill_process(pid, Signal::KILL);
    }
}

/// Completes when the system or the user asks this process to end.
pub async fn termination_request() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    tokio::select! { _ = terminate.recv() => Ok(()), _ = interrupt.recv() => Ok(()) }
}

/// Makes the calling thread yield the processor to editors and servers.
pub fn lower_thread_priority() {
    // SAFETY: the call takes no pointer.
    #[cfg(target_os = "macos")]
    unsafe {
        libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0);
    }
    // On Linux, niceness belongs to the thread.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}

/// A command that runs one line in the platform's shell.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line);
    command
}

/// `text` as one word of a [`shell`] line. None if the shell cannot carry it.
pub fn shell_quote(text: &str) -> Option<String> {
    if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./:,+@".contains(&byte)) {
        return Some(text.to_owned());
    }
    (!text.contains('\0')).then(|| format!("'{}'", text.replace('\'', r"'\''")))
}

pub fn variable_name(name: &str) -> Cow<'_, str> {
    Cow::Borrowed(name)
}

/// A path as Python's `os.path.normcase` spells it.
pub fn folded_path(path: &str) -> Cow<'_, str> {
    Cow::Borrowed(path)
}

pub fn unmarked(path: PathBuf) -> PathBuf {
    path
}

pub fn is_file_name(_name: &str) -> bool {
    true
}

pub fn state_home(home: &Path) -> PathBuf {
    home.join(if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" })
}

pub fn configuration_home(environment: &Environment) -> Option<PathBuf> {
    if cfg!(target_os = "macos") {
        return Some(state_home(&environment.home()?));
    }
    environment.get("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| Some(environment.home()?.join(".config")))
}

/// The settings folder of a program that follows XDG on macOS too, given its name there and on Windows.
pub fn program_settings(environment: &Environment, name: &str, _on_windows: &str) -> Option<PathBuf> {
    let folder = environment.get("XDG_CONFIG_HOME").map(PathBuf::from);
    Some(folder.or_else(|| Some(environment.home()?.join(".config")))?.join(name))
}

/// Zed follows XDG only on Linux.
pub fn zed_settings(environment: &Environment) -> Option<PathBuf> {
    match cfg!(target_os = "macos") {
        true => Some(environment.home()?.join(".config/zed")),
        false => program_settings(environment, "zed", ""),
    }
}

/// The folder of a Python virtualenv that holds its programs.
pub fn virtualenv_programs(virtualenv: &Path) -> PathBuf {
    virtualenv.join("bin")
}

pub fn file_mode(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7777
}

pub fn set_file_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(mode))
}

/// Whether renaming `replacement` over `file` loses nothing: no other name, owner, or extended attribute.
pub fn keeps_identity(file: &Path, old: &Metadata, replacement: &Metadata) -> bool {
    // The system gives every new file these.
    let is_automatic = |name: &[u8]| matches!(name, b"" | b"security.selinux" | b"com.apple.provenance");
    let mut names = [0; 1024];
    let has_no_attributes = match rustix::fs::listxattr(file, &mut names) {
        Ok(length) => names[..length].split(|byte| *byte == 0).all(is_automatic),
        Err(error) => error == rustix::io::Errno::NOTSUP,
    };
    old.nlink() == 1 && (old.uid(), old.gid()) == (replacement.uid(), replacement.gid()) && has_no_attributes
}

pub const CAN_RESTORE_LINKS: bool = true;

pub fn create_symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Makes the creation, renaming and removal of a folder's entries durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

fn own_user() -> u32 {
    rustix::process::geteuid().as_raw()
}
