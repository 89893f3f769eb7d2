//! Named pipes, processes, folders and file metadata on Windows.

use std::borrow::Cow;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::fs::MetadataExt;
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};
use windows_sys::Win32::Foundation::{ERROR_PIPE_BUSY, HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Console::{GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE};
use windows_sys::Win32::System::{JobObjects as jobs, Threading as threading};

use super::FileStamp;
use crate::Environment;

pub const HOME_VARIABLE: &str = "USERPROFILE";

pub const NULL_DEVICE: &str = "NUL";

/// The longest command line that is safe to hand to the shell, in bytes. cmd.exe allows 8,191.
pub const MAX_COMMAND_LINE: usize = 8_000;

/// A host's shell is PowerShell or Git Bash, and both read this.
pub const IGNORING_FAILURE: &str = "; exit 0";

pub trait Duplex: AsyncRead + AsyncWrite + Send + Sync + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin> Duplex for T {}

pub type Stream = Box<dyn Duplex>;

/// A pipe's default access list lets only its owner and administrators write, and remote clients are rejected.
pub struct Listener {
    next: NamedPipeServer,
    address: PathBuf,
}

/// Processes that end together: on [`ProcessGroup::kill`], on drop, and when this process dies in any way.
pub struct ProcessGroup {
    job: OwnedHandle,
}

impl Listener {
    pub fn bind(address: &Path) -> io::Result<Listener> {
        let next = ServerOptions::new().first_pipe_instance(true).create(address)?;
        Ok(Listener { next, address: address.to_owned() })
    }

    pub async fn accept(&mut self) -> io::Result<Stream> {
        self.next.connect().await?;
        Ok(Box::new(std::mem::replace(&mut self.next, ServerOptions::new().create(&self.address)?)))
    }
}

impl ProcessGroup {
    pub fn new() -> io::Result<ProcessGroup> {
        // SAFETY: null asks for default security and no name.
        let job = owned(unsafe { jobs::CreateJobObjectW(std::ptr::null(), std::ptr::null()) })?;
        let mut limits = jobs::JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = jobs::JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (jobs::JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the pointer and size describe `limits`, which has the layout of that class.
        checked(unsafe {
            jobs::SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size)
        })?;
        Ok(ProcessGroup { job })
    }

    /// Call before spawning `command`, and [`ProcessGroup::adopt`] after.
    pub fn prepare(&self, command: &mut Command) {
        command.creation_flags(threading::CREATE_NO_WINDOW);
    }

    pub fn adopt(&self, pid: u32) -> io::Result<()> {
        let process = open_process(pid)?;
        // SAFETY: both handles are open.
        checked(unsafe { jobs::AssignProcessToJobObject(self.job.as_raw_handle(), process.as_raw_handle()) })
    }

    /// Asks every process to end, where the platform has a way to ask.
    pub fn terminate(&self) {
        self.kill();
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { jobs::TerminateJobObject(self.job.as_raw_handle(), 1) };
    }
}

impl FileStamp {
    pub fn of(metadata: &Metadata) -> FileStamp {
        // File times count 100 ns steps from 1601.
        let nanos = |time: u64| (time as i64 - 116_444_736_000_000_000).saturating_mul(100);
        let modified_nanos = nanos(metadata.last_write_time());
        FileStamp {
            size: metadata.len(),
            modified_nanos,
            changed_nanos: modified_nanos,
            inode: metadata.creation_time(),
        }
    }
}

pub async fn connect(address: &Path) -> io::Result<Stream> {
    loop {
        match ClientOptions::new().open(address) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY as i32) => {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            opened => return Ok(Box::new(opened?)),
        }
    }
}

pub fn socket_address(_state: &Path, key: &str) -> io::Result<PathBuf> {
    Ok(PathBuf::from(format!(r"\\.\pipe\pillion-{key}")))
}

/// Folders under the user's profile inherit its private access list.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

/// Starts a process outside this one's console and job, and returns its piped stdout.
pub fn spawn_detached(command: &mut Command) -> io::Result<ChildStdout> {
    for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
        // SAFETY: an invalid handle only makes the call fail.
        unsafe { SetHandleInformation(GetStdHandle(stream), HANDLE_FLAG_INHERIT, 0) };
    }
    let detached = threading::DETACHED_PROCESS | threading::CREATE_NEW_PROCESS_GROUP;
    // Leaving the host's job is refused where the job forbids it.
    let child = command.creation_flags(detached | threading::CREATE_BREAKAWAY_FROM_JOB).spawn();
    let mut child = child.or_else(|_| command.creation_flags(detached).spawn())?;
    child.stdout.take().ok_or_else(|| io::Error::other("stdout is not piped"))
}

pub fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

/// Stdout without the line buffer, which would split each message into two writes.
pub fn unbuffered_stdout() -> io::Result<File> {
    io::stdout().as_handle().try_clone_to_owned().map(File::from)
}

pub fn kill_process(pid: u32) {
    if let Ok(process) = open_process(pid) {
        // SAFETY: the handle is open.
        unsafe { threading::TerminateProcess(process.as_raw_handle(), 1) };
    }
}

/// Completes when the system or the user asks this process to end.
pub async fn termination_request() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}

/// Makes the calling thread yield the processor to editors and servers.
pub fn lower_thread_priority() {
    // SAFETY: the current thread's pseudo-handle is always valid.
    unsafe { threading::SetThreadPriority(threading::GetCurrentThread(), threading::THREAD_PRIORITY_BELOW_NORMAL) };
}

/// A command that runs one line in the platform's shell.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd.exe");
    command.args(["/d", "/v:off", "/s", "/c"]).raw_arg(format!("\"{line}\""));
    command
}

/// `text` as one word of a [`shell`] line. None if the shell cannot carry it.
pub fn shell_quote(text: &str) -> Option<String> {
    let trailing_backslashes = &text[text.trim_end_matches('\\').len()..];
    (!text.contains(['"', '%', '\r', '\n', '\0'])).then(|| format!("\"{text}{trailing_backslashes}\""))
}

pub fn variable_name(name: &str) -> Cow<'_, str> {
    Cow::Owned(name.to_uppercase())
}

pub fn folded_path(path: &str) -> Cow<'_, str> {
    Cow::Owned(path.to_lowercase())
}

/// Without the `\\?\` that marks a long path, which the standard library adds again where it is needed.
pub fn unmarked(path: PathBuf) -> PathBuf {
    let plain = path.to_str().and_then(|it| it.strip_prefix(r"\\?\")).filter(|it| it.get(1..3) == Some(r":\"));
    plain.map_or_else(|| path.clone(), PathBuf::from)
}

/// Windows takes some names for a device or for a file's stream, and drops a dot or a space at the end.
pub fn is_file_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_port = matches!(stem.as_bytes(), [b'C', b'O', b'M', b'1'..=b'9'] | [b'L', b'P', b'T', b'1'..=b'9']);
    let is_device = is_port || ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str());
    !is_device && !name.ends_with(['.', ' ']) && !name.contains(['<', '>', ':', '"', '|', '?', '*'])
}

pub fn state_home(home: &Path) -> PathBuf {
    home.join("AppData").join("Local")
}

pub fn configuration_home(environment: &Environment) -> Option<PathBuf> {
    environment.get("APPDATA").map(PathBuf::from).or_else(|| Some(environment.home()?.join("AppData").join("Roaming")))
}

/// The settings folder of a program that follows XDG on macOS too, given its name there and on Windows.
pub fn program_settings(environment: &Environment, _name: &str, on_windows: &str) -> Option<PathBuf> {
    Some(configuration_home(environment)?.join(on_windows))
}

pub fn zed_settings(environment: &Environment) -> Option<PathBuf> {
    program_settings(environment, "", "Zed")
}

/// The folder of a Python virtualenv that holds its programs.
pub fn virtualenv_programs(virtualenv: &Path) -> PathBuf {
    virtualenv.join("Scripts")
}

pub fn file_mode(metadata: &Metadata) -> u32 {
    if metadata.permissions().readonly() { 0o444 } else { 0o644 }
}

pub fn set_file_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}

/// Whether renaming `replacement` over `file` loses nothing. Here it could lose a link, an access list or a stream.
pub fn keeps_identity(_file: &Path, _old: &Metadata, _replacement: &Metadata) -> bool {
    false
}

/// Making a link takes a privilege, and its target does not say whether it was a junction or a folder's link.
pub const CAN_RESTORE_LINKS: bool = false;

pub fn create_symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_file(target, link)
}

/// NTFS journals a folder's entries itself.
pub fn sync_folder(_folder: &Path) -> io::Result<()> {
    Ok(())
}

fn open_process(pid: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the call takes no pointer.
    owned(unsafe { threading::OpenProcess(threading::PROCESS_SET_QUOTA | threading::PROCESS_TERMINATE, 0, pid) })
}

fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    checked(i32::from(!handle.is_null()))?;
    // SAFETY: the handle was just opened, and nothing else owns it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn checked(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
