package check

import (
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
)

var folderName = regexp.MustCompile(`^ralph-[0-9a-f]{12}$`)

// markInUse marks dir as in use until the file is unlocked, or this process dies.
func markInUse(dir string) (*os.File, error) {
	path := filepath.Join(dir, ownerFile)
	if err := os.WriteFile(path, nil, 0o400); err != nil {
		return nil, err
	}
	return lock(path, unix.LOCK_SH)
}

// removeAllAbandoned removes from temp the folders of this user's scripts whose process was killed.
func removeAllAbandoned(temp string) {
	entries, _ := os.ReadDir(temp) // what stays only takes up room
	for _, entry := range entries {
		if !entry.IsDir() || !folderName.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() {
			removeAbandoned(filepath.Join(temp, entry.Name()))
		}
	}
}

func removeAbandoned(dir string) {
	// Until the script is there, its owner may not have the lock yet.
	if _, err := os.Lstat(filepath.Join(dir, scriptFile)); err != nil {
		return
	}
	for _, name := range []string{ownerFile, busyFile} {
		file, err := lock(filepath.Join(dir, name), unix.LOCK_EX|unix.LOCK_NB)
		if err != nil {
			return
		}
		defer unlock(file)
	}
	_ = git.RemoveAll(dir) // the next run tries again
}
