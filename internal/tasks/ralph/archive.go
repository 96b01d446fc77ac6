package ralph

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// ArchiveOptions describe the feature to put away.
type ArchiveOptions struct {
	// Dir is the PRD's folder.
	Dir string
	// Branch is the previous feature's.
	Branch  string
	PRDName string
	// PRD is the file as it last was. With nil, only the progress log is archived.
	PRD []byte
	Now time.Time
}

var (
	unsafeInName = regexp.MustCompile(`[^\pL\pM\pN._-]+`)
	headerOnly   = regexp.MustCompile(`^\s*(# Ralph Progress Log\s+Started:.*\s+---\s*)?$`)
)

// Archive moves a feature's files to a new folder under archive/, as ralph.sh
// does, and starts the progress log afresh. It returns the folder, or "" if
// there was nothing to archive. Repeating it after a crash finishes the job.
func Archive(o ArchiveOptions) (folder string, err error) {
	if folder, err = o.archive(); err != nil {
		return "", fmt.Errorf("cannot archive the files of %s: %w; fix that and run the same command again", text.Name(o.Branch), err)
	}
	return folder, nil
}

// The files gather in a hidden folder that gets its name last, so an archive
// is either whole or still to be finished.
func (o ArchiveOptions) archive() (string, error) {
	log := filepath.Join(o.Dir, ProgressName)
	content, err := readLog(log)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if started, _ := os.ReadDir(o.staging()); len(started) == 0 && headerOnly.MatchString(content) {
		if o.PRD == nil {
			return "", nil
		}
		if folder := o.alreadyArchived(); folder != "" {
			return folder, o.startLog(log)
		}
	}
	if err := o.gather(log); err != nil {
		return "", err
	}
	folder, err := o.publish()
	if err != nil {
		return "", err
	}
	return folder, o.startLog(log)
}

func (o ArchiveOptions) root() string    { return filepath.Join(o.Dir, "archive") }
func (o ArchiveOptions) staging() string { return filepath.Join(o.root(), ".partial-"+o.slug()) }
func (o ArchiveOptions) prdName() string { return filepath.Base(cmp.Or(o.PRDName, "prd.json")) }

// slug is the branch as one short path element.
func (o ArchiveOptions) slug() string {
	slug := unsafeInName.ReplaceAllString(strings.TrimPrefix(o.Branch, "ralph/"), "-")
	return cmp.Or(strings.Trim(text.Head(slug, 100), "-.…"), "feature")
}

// alreadyArchived returns a folder of this branch, of any date, that holds this very PRD.
func (o ArchiveOptions) alreadyArchived() string {
	ours := regexp.MustCompile(`^\d{4}-\d\d-\d\d-` + regexp.QuoteMeta(o.slug()) + `(-\d+)?$`)
	entries, _ := os.ReadDir(o.root())
	for _, entry := range slices.Backward(entries) {
		if !ours.MatchString(entry.Name()) {
			continue
		}
		folder := filepath.Join(o.root(), entry.Name())
		if kept, err := os.ReadFile(filepath.Join(folder, o.prdName())); err == nil && bytes.Equal(kept, o.PRD) {
			return folder
		}
	}
	return ""
}

func (o ArchiveOptions) gather(log string) error {
	if err := os.MkdirAll(o.staging(), 0o755); err != nil {
		return err
	}
	if o.PRD != nil {
		if err := renameio.WriteFile(filepath.Join(o.staging(), o.prdName()), o.PRD, 0o644); err != nil {
			return err
		}
	}
	// If the log moved before a crash, one that is in its place now is newer.
	moved := filepath.Join(o.staging(), ProgressName)
	if _, err := os.Lstat(moved); errors.Is(err, fs.ErrNotExist) {
		// A link stays where it is: moved, it would point at nothing.
		target, err := filepath.EvalSymlinks(log)
		if err == nil {
			err = os.Rename(target, moved)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return syncDirs(o.staging(), o.root(), o.Dir)
}

// publish gives the gathered files the first name that is free.
func (o ArchiveOptions) publish() (string, error) {
	first := filepath.Join(o.root(), o.Now.Format(time.DateOnly)+"-"+o.slug())
	folder := first
	for n := 2; ; n++ {
		if _, err := os.Lstat(folder); err != nil {
			break
		}
		folder = fmt.Sprintf("%s-%d", first, n)
	}
	if err := os.Rename(o.staging(), folder); err != nil {
		return "", err
	}
	return folder, syncDirs(o.root())
}

// startLog writes the header unless the log has begun.
func (o ArchiveOptions) startLog(log string) error {
	if info, err := os.Stat(log); err == nil && info.Size() > 0 {
		return nil
	}
	return os.WriteFile(log, []byte(header(o.Now)), 0o644)
}

func syncDirs(paths ...string) error {
	for _, path := range paths {
		dir, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(dir.Sync(), dir.Close()); err != nil {
			return err
		}
	}
	return nil
}
