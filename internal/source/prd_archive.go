package source

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/ralph-fanout/ralph-fanout/internal/tasks/prd"
	"github.com/ralph-fanout/ralph-fanout/internal/tasks/ralph"
)

// A history is the folder in which we remember one PRD from run to run, since
// the user has overwritten the file by the time that it is due for the archive.
type history string

const (
	keptPRD = "prd.json"
	// keptLastBranch is what ralph.sh's .last-branch said when we last ran.
	keptLastBranch = "last-branch"
)

func (h history) read(name string) []byte {
	content, _ := os.ReadFile(filepath.Join(string(h), name)) // absent before the first run
	return content
}

func (h history) write(name string, content []byte) error {
	if prd.Holds(filepath.Join(string(h), name), content) || len(content) == 0 && len(h.read(name)) == 0 {
		return nil
	}
	return errors.Join(os.MkdirAll(string(h), 0o755), renameio.WriteFile(filepath.Join(string(h), name), content, 0o600))
}

func (h history) keep(content []byte) error { return h.write(keptPRD, content) }

// Begin puts the previous feature's files away, if the PRD has moved on to another.
func (p *prdSource) Begin() (note string, err error) {
	o := ralph.ArchiveOptions{Dir: filepath.Dir(p.file()), PRDName: filepath.Base(p.spec.Path), Now: time.Now()}
	lastBranch, kept := ralph.LastBranch(o.Dir), p.history.read(keptPRD)
	if branch, err := prd.Branch(kept); err == nil {
		o.Branch, o.PRD = branch, kept
	}
	if lastBranch != "" && lastBranch != o.Branch && lastBranch != string(p.history.read(keptLastBranch)) {
		o.Branch, o.PRD = lastBranch, nil // ralph.sh has run since we did
	}
	if o.Branch != "" && p.spec.Feature != "" && o.Branch != p.spec.Feature {
		folder, err := ralph.Archive(o)
		if err != nil {
			return "", fmt.Errorf("archive the files of %s: %w", o.Branch, err)
		}
		if folder != "" {
			note = fmt.Sprintf("Archived the files of %s in %s.", o.Branch, strings.TrimPrefix(folder, p.root+"/"))
		}
	}
	return note, errors.Join(p.history.keep(p.content), p.history.write(keptLastBranch, []byte(lastBranch)))
}
