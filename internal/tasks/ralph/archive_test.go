package ralph

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const freshLog = "# Ralph Progress Log\nStarted: Wed Mar  4 12:00:00 UTC 2026\n---\n"

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

type files = map[string]string

func put(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func filesIn(t *testing.T, dir string) files {
	t.Helper()
	found := files{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		found[path] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestArchive(t *testing.T) {
	const x, partial = "archive/2026-03-04-x/", "archive/.partial-x/"
	whole := files{x + "prd.json": "P", x + "progress.txt": "L", "progress.txt": freshLog}
	for name, c := range map[string]struct {
		before, after files
		prd           []byte
		folder        string
	}{
		"both":              {files{"progress.txt": "L"}, whole, []byte("P"), x},
		"crash before move": {files{"progress.txt": "L", partial + "prd.json": "P"}, whole, []byte("P"), x},
		"crash after move":  {files{partial + "progress.txt": "L", partial + "prd.json": "P"}, whole, []byte("P"), x},
		"crash before log":  {files{x + "progress.txt": "L", x + "prd.json": "P"}, whole, []byte("P"), x},
		"crash yesterday": {files{"archive/2026-03-03-x/prd.json": "P"},
			files{"archive/2026-03-03-x/prd.json": "P", "progress.txt": freshLog}, []byte("P"), "archive/2026-03-03-x"},
		"written since the crash": {files{partial + "progress.txt": "L", "progress.txt": "new"},
			files{x + "progress.txt": "L", "progress.txt": "new"}, nil, x},
		"only the log": {files{"progress.txt": "L"}, files{x + "progress.txt": "L", "progress.txt": freshLog}, nil, x},
		"name taken": {files{x + "progress.txt": "older", "progress.txt": "L"},
			files{x + "progress.txt": "older", "archive/2026-03-04-x-2/progress.txt": "L", "progress.txt": freshLog}, nil, "archive/2026-03-04-x-2"},
		"no log":     {files{}, files{}, nil, ""},
		"unused log": {files{"progress.txt": freshLog}, files{"progress.txt": freshLog}, nil, ""},
	} {
		dir := t.TempDir()
		for path, content := range c.before {
			put(t, filepath.Join(dir, path), content)
		}
		o := ArchiveOptions{Dir: dir, Branch: "ralph/x", PRDName: "prd.json", PRD: c.prd, Now: noon}
		if c.folder != "" {
			c.folder = filepath.Join(dir, c.folder)
		}
		if folder, err := Archive(o); err != nil || folder != c.folder || !maps.Equal(filesIn(t, dir), c.after) {
			t.Errorf("%s: got %q, %v, %q", name, folder, err, filesIn(t, dir))
		}
		if c.after["progress.txt"] != freshLog {
			continue
		}
		if _, err := Archive(o); err != nil || !maps.Equal(filesIn(t, dir), c.after) {
			t.Errorf("%s, repeated: got %v, %q", name, err, filesIn(t, dir))
		}
	}
}

func TestArchiveOddBranches(t *testing.T) {
	for branch, want := range map[string]string{
		"feat/a b": "feat-a-b", "../../x": "x", "ralph/": "feature", "ralph/告警": "告警", strings.Repeat("é", 300): strings.Repeat("é", 50),
	} {
		dir := t.TempDir()
		folder, err := Archive(ArchiveOptions{Dir: dir, Branch: branch, PRD: []byte("P"), Now: noon})
		if err != nil || folder != filepath.Join(dir, "archive", "2026-03-04-"+want) {
			t.Errorf("%q: got %q, %v", branch, folder, err)
		}
	}
}

func TestArchiveLinkedLog(t *testing.T) {
	dir := t.TempDir()
	put(t, filepath.Join(dir, "real.txt"), "L")
	if err := os.Symlink("real.txt", filepath.Join(dir, ProgressName)); err != nil {
		t.Fatal(err)
	}
	_, err := Archive(ArchiveOptions{Dir: dir, Branch: "x", Now: noon})
	want := files{"archive/2026-03-04-x/progress.txt": "L", "real.txt": freshLog, "progress.txt": freshLog}
	if got := filesIn(t, dir); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %q", err, got)
	}
}

func TestLastBranch(t *testing.T) {
	dir := t.TempDir()
	if got := LastBranch(dir); got != "" {
		t.Errorf("without the file: %q", got)
	}
	put(t, filepath.Join(dir, ".last-branch"), "ralph/a\r\n")
	if got := LastBranch(dir); got != "ralph/a" {
		t.Errorf("got %q", got)
	}
}
