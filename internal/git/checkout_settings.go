package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// maxSettingsFile bounds what is read of a hook, which may be a program. A larger one is told by its size and time.
const maxSettingsFile = 1 << 20

// A SettingsWatch notices changes to the user's hooks, configuration and info folder.
type SettingsWatch struct {
	configs, folders []string
	known            map[string]settingsFile
}

// A settingsFile is the zero value if there is none.
type settingsFile struct {
	mode fs.FileMode
	// content is missing from a large file, which has a stamp.
	content string
	stamp   [2]int64
}

// A SettingsChange is a file that differs from what it was.
type SettingsChange struct {
	Path string
	// Keys are the settings that differ, if it is a configuration.
	Keys []string
	// Added says that there was no such file. Otherwise Saved is a copy of the old one, if one could be made.
	Added bool
	Saved string
	// Undone says that the change is taken back.
	Undone bool
}

// WatchSettings notes how the user's settings are now.
func (r *Repo) WatchSettings(ctx context.Context) *SettingsWatch {
	w := &SettingsWatch{
		configs: []string{filepath.Join(r.CommonDir, "config"), filepath.Join(r.CommonDir, "config.worktree")},
		folders: []string{filepath.Join(r.CommonDir, "hooks"), filepath.Join(r.CommonDir, "info")}}
	if global := os.Getenv("GIT_CONFIG_GLOBAL"); global != "" {
		w.configs = append(w.configs, global)
	} else if home := os.Getenv("HOME"); home != "" {
		w.configs = append(w.configs, filepath.Join(home, ".gitconfig"), filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "config"))
	}
	// A folder in the checkout is watched with the checkout, since landings may change it.
	if dir, _ := r.HooksDir(ctx); filepath.IsAbs(dir) && !slices.Contains(w.folders, dir) {
		w.folders = append(w.folders, dir)
	}
	w.known = w.read()
	return w
}

func (w *SettingsWatch) read() map[string]settingsFile {
	files := map[string]settingsFile{}
	names := slices.Clone(w.configs)
	for _, dir := range w.folders {
		entries, _ := os.ReadDir(dir) // it may be absent
		for _, entry := range entries {
			// git gc writes info/refs, and `git init` renews the samples.
			if name := entry.Name(); name != "refs" && !strings.HasSuffix(name, ".sample") && !strings.HasSuffix(name, ".lock") {
				names = append(names, filepath.Join(dir, name))
			}
		}
	}
	for _, name := range names {
		// Links are followed, as they are by whatever writes there.
		switch info, err := os.Stat(name); {
		case err != nil || !info.Mode().IsRegular():
		case info.Size() > maxSettingsFile:
			files[name] = settingsFile{mode: info.Mode(), stamp: [2]int64{info.Size(), info.ModTime().UnixNano()}}
		default:
			content, _ := os.ReadFile(name) // one that we may not read stays empty
			files[name] = settingsFile{mode: info.Mode(), content: string(content)}
		}
	}
	return files
}

// Changes returns what has changed since the last call. A hook that now names a folder in
// worktrees is certainly not the user's, and would break their commits, so it is put back.
// The old versions of the others are copied into saveDir.
func (w *SettingsWatch) Changes(ctx context.Context, worktrees, saveDir string) []SettingsChange {
	now := w.read()
	var changes []SettingsChange
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(now)), maps.Keys(w.known))))) {
		old, existed := w.known[name]
		if old == now[name] {
			continue
		}
		change := SettingsChange{Path: name, Added: !existed}
		whole := old.stamp == [2]int64{}
		if slices.Contains(w.configs, name) {
			if change.Keys = changedKeys(ctx, old.content, now[name].content); len(change.Keys) == 0 {
				continue
			}
		} else if whole && strings.Contains(now[name].content, worktrees+"/") && !strings.Contains(old.content, worktrees+"/") {
			change.Undone = putBack(name, old, existed) == nil
		}
		switch {
		case change.Undone && existed:
			now[name] = old
		case change.Undone:
			delete(now, name)
		case existed && whole:
			change.Saved = saveCopy(saveDir, name, old)
		}
		changes = append(changes, change)
	}
	w.known = now
	return changes
}

func putBack(name string, old settingsFile, existed bool) error {
	if !existed {
		return os.Remove(name)
	}
	return errors.Join(os.WriteFile(name, []byte(old.content), old.mode), os.Chmod(name, old.mode))
}

// saveCopy returns the path of a new copy of a file, or "".
func saveCopy(parent, name string, old settingsFile) string {
	dir, err := os.MkdirTemp(parent, "saved-")
	saved := filepath.Join(dir, filepath.Base(name))
	if err != nil || os.WriteFile(saved, []byte(old.content), old.mode) != nil {
		return ""
	}
	return saved
}

// changedKeys compares two configurations, less what ordinary work with branches and LFS writes.
func changedKeys(ctx context.Context, old, now string) []string {
	var values [2]map[string]string
	for i, content := range []string{old, now} {
		out, err := command{dir: string(os.PathSeparator), stdin: content, unpinned: true}.run(ctx, "config", "--file", "-", "--list", "-z")
		if err != nil {
			return []string{text.Line(err.Error())}
		}
		values[i] = map[string]string{}
		for _, record := range fields(out) {
			key, _, _ := strings.Cut(record, "\n")
			values[i][key] += record
		}
	}
	keys := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(values[0])), maps.Keys(values[1])))))
	return slices.DeleteFunc(keys, func(key string) bool {
		return values[0][key] == values[1][key] || strings.HasPrefix(key, "branch.") ||
			strings.HasPrefix(key, "lfs.") && (strings.HasSuffix(key, ".access") || strings.HasSuffix(key, ".locksverify"))
	})
}
