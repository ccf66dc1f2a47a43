//! Locks on folders, which put no file into them. The system drops a lock when its run dies.

use std::fs::File;
use std::path::Path;

/// Held until it is dropped. Each constructor gives `None` on a file system that has no locks.
pub struct FolderLock {
    _file: File,
}

#[derive(Clone, Copy)]
enum Request {
    Exclusive,
    TryExclusive,
    TryShared,
}

impl FolderLock {
    /// Waits until nobody else holds one.
    pub fn exclusive(folder: &Path) -> Option<Self> {
        Self::take(folder, Request::Exclusive)
    }

    /// `None` if anybody holds one, this run included.
    pub fn try_exclusive(folder: &Path) -> Option<Self> {
        Self::take(folder, Request::TryExclusive)
    }

    /// `None` if anybody holds an exclusive one, this run included.
    pub fn try_shared(folder: &Path) -> Option<Self> {
        Self::take(folder, Request::TryShared)
    }

    fn take(folder: &Path, request: Request) -> Option<Self> {
        lock(folder, request).map(|file| Self { _file: file })
    }
}

#[cfg(not(windows))]
fn lock(folder: &Path, request: Request) -> Option<File> {
    let file = File::open(folder).ok()?;
    let is_held = match request {
        Request::Exclusive => file.lock().is_ok(),
        Request::TryExclusive => file.try_lock().is_ok(),
        Request::TryShared => file.try_lock_shared().is_ok(),
    };
    is_held.then_some(file)
}

/// Windows cannot lock a folder, but it can lock any byte of a file, even past its end.
/// So each user has one empty file, in which the hash of a folder's path picks the byte.
#[cfg(windows)]
fn lock(folder: &Path, request: Request) -> Option<File> {
    use std::os::windows::io::AsRawHandle;

    use shaderport_manifest::lock::fingerprint;
    use windows_sys::Win32::Storage::FileSystem::{
        LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx,
    };
    use windows_sys::Win32::System::IO::OVERLAPPED;

    // Shells disagree on the temporary folder, but not on this one.
    let home = std::env::var_os("LOCALAPPDATA").map_or_else(std::env::temp_dir, Into::into);
    let mut options = File::options();
    let file = (options.write(true).create(true).truncate(false))
        .open(home.join("shaderport.lock"))
        .ok()?;
    let path = folder.canonicalize().ok()?.to_string_lossy().to_lowercase();
    // Fifteen digits keep the offset positive.
    let offset = u64::from_str_radix(&fingerprint(path.as_bytes())[..15], 16).ok()?;
    let mut at = OVERLAPPED::default();
    at.Anonymous.Anonymous.Offset = offset as u32;
    at.Anonymous.Anonymous.OffsetHigh = (offset >> 32) as u32;
    let flags = match request {
        Request::Exclusive => LOCKFILE_EXCLUSIVE_LOCK,
        Request::TryExclusive => LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY,
        Request::TryShared => LOCKFILE_FAIL_IMMEDIATELY,
    };
    // SAFETY: the file is open and synchronous, so nothing uses `at` after the call.
    let is_held = unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut at) } != 0;
    is_held.then_some(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_holds_its_own_folder_and_leaves_no_file_in_it() {
        let [folder, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let _held = FolderLock::exclusive(folder.path()).unwrap();
        assert!(FolderLock::try_shared(&folder.path().join(".")).is_none());
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);

        let _shared = [(); 2].map(|()| FolderLock::try_shared(other.path()).unwrap());
        assert!(FolderLock::try_exclusive(other.path()).is_none());
    }
}
